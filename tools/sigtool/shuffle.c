/* shuffle: a control that has lost the link between rows and entries. */
#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"
#include "libcommon/base/random.h"
#include "tools/sigtool/commands.h"

typedef struct {
    int64_t seed;
    bool each_column;
} options;

typedef struct {
    xm_sigmatrix *matrix;
    uint64_t seed;
    const size_t *target; /* NULL when each column draws its own rows */
} shuffling;

/* Draws only as many rows as there are entries, as the start of a Fisher-Yates shuffle. */
static xm_sparse scatter(const xm_sparse *column, size_t rows, xm_random random, uint32_t *deck)
{
    for (size_t row = 0; row < rows; row++)
        deck[row] = (uint32_t)row;
    for (size_t i = 0; i < column->count; i++) {
        size_t drawn = i + xm_random_below(&random, rows - i);
        uint32_t row = deck[drawn];
        deck[drawn] = deck[i];
        deck[i] = row;
    }
    return xm_sparse_from_entries(deck, column->values, column->count, rows);
}

static void shuffle_columns(void *context, size_t from, size_t to)
{
    const shuffling *job = context;
    size_t rows = job->matrix->rows.names.count;
    uint32_t *deck = xm_resize(NULL, rows, sizeof *deck);
    for (size_t index = from; index < to; index++) {
        xm_sparse *column = &job->matrix->column[index];
        xm_sparse moved = job->target
                              ? xm_sparse_move(column, job->target, rows)
                              : scatter(column, rows, xm_random_stream(job->seed, index), deck);
        xm_sparse_free(column);
        *column = moved;
    }
    free(deck);
}

static int write_shuffled(const void *context, xm_sigmatrix *matrix, const char *output,
                          xm_error *err)
{
    const options *opt = context;
    xm_random random = xm_random_stream((uint64_t)opt->seed, 0);
    size_t *target = xm_random_permutation(&random, matrix->rows.names.count);
    shuffling job = {matrix, (uint64_t)opt->seed, opt->each_column ? NULL : target};
    xm_parallel_ranges(matrix->columns.names.count, 64, shuffle_columns, &job);
    free(target);
    return write_matrix(output, matrix, err);
}

int shuffle_main(int argc, char **argv)
{
    options opt = {.seed = XM_DEFAULT_SEED};
    xm_sig_options reading = {0};
    const xm_option table[] = {
        {"each-column", NULL,
         "Shuffle each signature by itself, which also undoes their "
         "correlations",
         .flag = &opt.each_column},
        XM_SEED_OPTION(&opt.seed),
        XM_SIG_OPTIONS(&reading),
        {0},
    };
    const xm_command command = {
        .name = "sigtool shuffle",
        .operands = "[MATRIX]",
        .summary = "Deal the rows' entries out to the row names at random, as a negative control.",
        .example = "sigtool shuffle remap.mtx.gz --seed 7 -o control.mtx.gz",
        .max_inputs = 1,
        .options = table,
    };
    return run_on_matrix(xm_cli_parse(&command, argc, argv), &reading, write_shuffled, &opt);
}
