#include "tools/peaks2sig/sources.h"

#include <errno.h>
#include <unistd.h>

#include "libcommon/base/number.h"
#include "libcommon/cli/note.h"
#include "libcommon/io/path.h"
#include "libcommon/signatures/corrections.h"
#include "libcommon/table/records.h"

#define PATH_HEADERS "path|file"
#define NAME_HEADERS "name|signature"

int sources_add(peak_sources *sources, const char *path, const char *name, xm_error *err)
{
    size_t file = sources->files.names.count;
    if (!xm_names_add_new(&sources->files.names, path))
        return xm_fail(err, "%s: is given twice; give each peak file once", path);
    XM_RESERVE(sources->name, sources->capacity, file + 1);
    sources->name[file] = name && *name ? xm_strdup(name) : NULL;
    return 0;
}

static int add_row(peak_sources *sources, const xm_records *in, xm_error *err)
{
    const xm_fields *header = &in->header;
    size_t path_column = header->count ? xm_fields_find(header, PATH_HEADERS) : 0;
    size_t name_column = header->count ? xm_fields_find(header, NAME_HEADERS) : 1;
    if (*xm_field(&in->row, path_column) == '\0')
        return xm_records_fail(in, err, "the row has no path; complete or remove it");
    char *path = xm_path_listed(xm_field(&in->row, path_column), xm_text_name(in->text));
    int status = sources_add(sources, path, xm_field(&in->row, name_column), err);
    if (status < 0)
        status = xm_records_fail(in, err, "'%s' is listed twice; keep one row", path);
    free(path);

    xm_labels *files = &sources->files;
    for (size_t column = 0; status == 0 && column < header->count; column++) {
        const char *field = xm_experiment_field(header->field[column]);
        const char *value = xm_field(&in->row, column);
        if (column != path_column && column != name_column && *field && !xm_is_missing(value))
            xm_labels_set(files, files->names.count - 1, xm_labels_add_field(files, field), value);
    }
    return status;
}

static bool has_header(const xm_preview *preview)
{
    const xm_preview_row *header = xm_preview_header(preview, PATH_HEADERS);
    return header && xm_fields_find(&header->fields, PATH_HEADERS) != XM_NONE;
}

int sources_read_list(peak_sources *sources, const char *path, xm_error *err)
{
    size_t before = sources->files.names.count;
    xm_records in;
    int status = xm_records_open(&in, path, err);
    if (status == 0 && has_header(&in.preview))
        status = xm_records_header(&in, PATH_HEADERS, err);
    if (in.header.filled < 2)
        in.preview.dialect = (xm_dialect){.separator = '\t'}; /* paths may hold any other */
    while (status == 0 && (status = xm_records_next(&in, err)) > 0)
        status = add_row(sources, &in, err);
    if (status == 0 && sources->files.names.count == before)
        status = xm_fail(err, "%s: lists no peak files", xm_text_name(in.text));
    xm_records_close(&in);
    return status;
}

int sources_check(const peak_sources *sources, xm_error *err)
{
    const xm_names *paths = &sources->files.names;
    size_t missing = 0;
    for (size_t file = 0; file < paths->count; file++) {
        const char *path = paths->name[file];
        if (strcmp(path, "-") == 0 || access(path, R_OK) == 0)
            continue;
        int cause = errno;
        if (missing++ > 0)
            xm_note_error(err);
        xm_error_set(err, path, 0, "cannot open: %s", strerror(cause));
    }
    return missing > 0 ? -1 : 0;
}

/* Standard input and <(...) have no name worth keeping. */
static bool is_nameless(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 ||
           strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/self/fd/", 14) == 0;
}

char *sources_signature_name(const peak_sources *sources, size_t file)
{
    const char *path = sources->files.names.name[file];
    char *name = sources->name[file]               ? xm_strdup(sources->name[file])
                 : !is_nameless(path)              ? xm_path_stem(path)
                 : sources->files.names.count == 1 ? xm_strdup("peaks")
                                                   : xm_format("peaks%zu", file + 1);
    for (char *at = name; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    return name;
}

void sources_free(peak_sources *sources)
{
    for (size_t file = 0; file < sources->files.names.count; file++)
        free(sources->name[file]);
    free(sources->name);
    xm_labels_free(&sources->files);
}
