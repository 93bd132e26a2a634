/* Reading each mark's fit and signal, and joining them by name. */
#include <math.h>

#include "libcommon/cli/note.h"
#include "libcommon/results/fit_table.h"
#include "model/fit/response.h"
#include "tools/marksplit/marksplit.h"

/* The names of the first mark that every mark so far has too. */
typedef struct {
    const char *what;
    xm_names names;
    size_t most; /* that any mark has */
    const char *first_file;
} shared_names;

static int intersect(shared_names *shared, const xm_names *names, const char *file, xm_error *err)
{
    const xm_names *earlier = shared->first_file ? &shared->names : names;
    xm_names kept = {0};
    for (size_t i = 0; i < earlier->count; i++) {
        if (xm_names_find(names, earlier->name[i]) != XM_NONE)
            xm_names_add(&kept, earlier->name[i]);
    }
    if (!shared->first_file)
        shared->first_file = file;
    if (kept.count == 0)
        xm_names_mismatch(shared->what, shared->first_file, earlier, file, names, err);
    xm_names_free(&shared->names);
    shared->names = kept;
    shared->most = XM_MAX(shared->most, names->count);
    return kept.count ? 0 : -1;
}

typedef struct {
    const options *opt;
    xm_fit_table *fit; /* per mark */
    xm_table *signal;
    shared_names samples, signatures, rows;
} loader;

static int check_fit(const xm_fit_table *fit, const xm_fit_table *first, xm_error *err)
{
    if (!xm_fit_table_has_errors(fit))
        return xm_fail(err, "%s: has no standard errors; fit with another method", fit->file);
    if (fit->method != first->method || fit->response != first->response ||
        (fit->response == XM_RESPONSE_BASELINE && strcmp(fit->baseline, first->baseline) != 0))
        return xm_fail(err,
                       "%s: differs from %s in --method, --baseline or --as-is; fit every mark "
                       "alike",
                       fit->file, first->file);
    return 0;
}

static int check_signal(const options *opt, const xm_fit_table *fit, const xm_table *signal,
                        xm_error *err)
{
    const xm_names *samples = &fit->sheet.samples.names;
    for (size_t s = 0; s < samples->count; s++) {
        if (xm_names_find(&signal->columns, samples->name[s]) == XM_NONE)
            return xm_fail(err, "%s: lacks the sample '%s' of %s; give the table that was fitted",
                           signal->file, samples->name[s], fit->file);
    }
    if (!opt->force && xm_table_scale(signal) == XM_VALUES_WHOLE_COUNTS)
        return xm_fail(err,
                       "%s: the values look like counts; give the log signal that was fitted, or "
                       "use --force",
                       signal->file);
    return 0;
}

static int read_mark(loader *in, size_t mark, xm_error *err)
{
    xm_fit_table *fit = &in->fit[mark];
    xm_table *signal = &in->signal[mark];
    if (xm_fit_table_read(in->opt->fit[mark], fit, err) < 0 || check_fit(fit, in->fit, err) < 0 ||
        xm_table_read(in->opt->expression[mark], signal, err) < 0 ||
        check_signal(in->opt, fit, signal, err) < 0 ||
        intersect(&in->samples, &fit->sheet.samples.names, fit->file, err) < 0 ||
        intersect(&in->signatures, &fit->signatures.names, fit->file, err) < 0)
        return -1;
    return intersect(&in->rows, &signal->rows, signal->file, err);
}

static void pick_cells(const double *values, size_t width, const size_t *row, size_t rows,
                       const size_t *column, size_t columns, double *out)
{
    for (size_t i = 0; i < rows; i++) {
        for (size_t s = 0; s < columns; s++)
            *out++ = values[row[i] * width + column[s]];
    }
}

static void join_fits(loader *in, joined_marks *out)
{
    size_t signatures = in->signatures.names.count;
    size_t samples = in->samples.names.count;
    size_t cells = signatures * samples;
    out->whole = (xm_estimates){xm_alloc(in->opt->marks.count * cells, sizeof(double)),
                                xm_alloc(in->opt->marks.count * cells, sizeof(double))};
    for (size_t mark = 0; mark < in->opt->marks.count; mark++) {
        xm_fit_table *fit = &in->fit[mark];
        size_t width = fit->sheet.samples.names.count;
        size_t *row = xm_names_match(&in->signatures.names, &fit->signatures.names, NULL);
        size_t *column = xm_names_match(&in->samples.names, &fit->sheet.samples.names, NULL);
        double *activity = out->whole.activity + mark * cells;
        pick_cells(fit->activity, width, row, signatures, column, samples, activity);
        pick_cells(fit->se, width, row, signatures, column, samples, out->whole.se + mark * cells);
        if (mark == 0) {
            out->signatures = xm_labels_select(&fit->signatures, row, signatures);
            out->sheet = fit->sheet;
            fit->sheet = (xm_sheet){0};
            xm_sheet_select(&out->sheet, column, samples);
        }
        /* Otherwise each mark's activities would be changes from the mean of other samples. */
        if (fit->response == XM_RESPONSE_MEAN && width > samples)
            xm_subtract_reference(activity, signatures, &out->sheet, XM_RESPONSE_MEAN, XM_NONE);
        free(row);
        free(column);
    }
}

static void drop_incomplete_rows(joined_marks *data, size_t marks)
{
    size_t samples = data->sheet.samples.names.count;
    bool *incomplete = xm_alloc(data->rows, sizeof *incomplete);
    for (size_t line = 0; line < marks * data->rows; line++) {
        for (size_t s = 0; s < samples; s++)
            incomplete[line % data->rows] |= isnan(data->signal[line * samples + s]);
    }
    size_t kept = 0;
    for (size_t line = 0; line < marks * data->rows; line++) {
        if (!incomplete[line % data->rows])
            memmove(data->signal + kept++ * samples, data->signal + line * samples,
                    samples * sizeof(double));
    }
    size_t complete = 0;
    for (size_t row = 0; row < data->rows; row++)
        complete += !incomplete[row];
    data->rows = complete;
    free(incomplete);
}

static void join_signals(const loader *in, joined_marks *out)
{
    size_t samples = in->samples.names.count;
    out->rows = in->rows.names.count;
    out->signal = xm_alloc(in->opt->marks.count * out->rows, samples * sizeof(double));
    for (size_t mark = 0; mark < in->opt->marks.count; mark++) {
        const xm_table *table = &in->signal[mark];
        size_t *row = xm_names_match(&in->rows.names, &table->rows, NULL);
        size_t *column = xm_names_match(&in->samples.names, &table->columns, NULL);
        pick_cells(table->values, table->columns.count, row, out->rows, column, samples,
                   out->signal + mark * out->rows * samples);
        free(row);
        free(column);
    }
    drop_incomplete_rows(out, in->opt->marks.count);
}

static int centre_signals(const loader *in, joined_marks *data, xm_error *err)
{
    size_t samples = in->samples.names.count;
    size_t cells = data->rows * samples;
    if (data->rows == 0)
        return xm_fail(err, "every shared row has a missing value in some mark");
    for (size_t mark = 0; mark < in->opt->marks.count; mark++) {
        double *signal = data->signal + mark * cells;
        if (!in->opt->levels && in->fit->response != XM_RESPONSE_AS_IS)
            xm_subtract_reference(signal, data->rows, &data->sheet, XM_RESPONSE_MEAN, XM_NONE);
        xm_centre_columns(signal, data->rows, samples, NULL);
        double squares = 0;
        for (size_t cell = 0; cell < cells; cell++)
            squares += signal[cell] * signal[cell];
        if (!(squares > 0 && isfinite(squares)))
            return xm_fail(err,
                           "%s: has no usable variation in the %zu rows and %zu samples that all "
                           "marks share",
                           in->signal[mark].file, data->rows, samples);
    }
    return 0;
}

static void report(const loader *in, size_t rows)
{
    xm_note("the %zu marks share %zu of %zu signatures, and %zu complete rows of %zu",
            in->opt->marks.count, in->signatures.names.count, in->signatures.most, rows,
            in->rows.most);
    if (in->samples.names.count < in->samples.most)
        xm_warn("only %zu of %zu samples have the same name in every mark; the rest are left out",
                in->samples.names.count, in->samples.most);
}

int load_marks(const options *opt, joined_marks *out, xm_error *err)
{
    size_t marks = opt->marks.count;
    loader in = {.opt = opt,
                 .fit = xm_alloc(marks, sizeof(xm_fit_table)),
                 .signal = xm_alloc(marks, sizeof(xm_table)),
                 .samples.what = "sample name",
                 .signatures.what = "signature name",
                 .rows.what = "row name"};
    int status = 0;
    for (size_t mark = 0; mark < marks && status == 0; mark++)
        status = read_mark(&in, mark, err);
    if (status == 0) {
        join_fits(&in, out);
        join_signals(&in, out);
        report(&in, out->rows);
        status = centre_signals(&in, out, err);
    }
    for (size_t mark = 0; mark < marks; mark++) {
        xm_fit_table_free(&in.fit[mark]);
        xm_table_free(&in.signal[mark]);
    }
    free(in.fit);
    free(in.signal);
    xm_names_free(&in.samples.names);
    xm_names_free(&in.signatures.names);
    xm_names_free(&in.rows.names);
    return status;
}

void free_marks(joined_marks *data)
{
    xm_sheet_free(&data->sheet);
    xm_labels_free(&data->signatures);
    free(data->whole.activity);
    free(data->whole.se);
    free(data->signal);
}
