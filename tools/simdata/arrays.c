/* An Affymetrix chip with a probe set per promoter, and a text CEL file per sample. */
#include <math.h>

#include "model/simulate/response.h"
#include "tools/simdata/experiment.h"

/* Each pair is a perfect match, then a mismatch, which sees only the background. */
enum { PAIRS = 4, CELLS_PER_SET = 2 * PAIRS, CELLS_PER_STEP = 4096 };

#define CHIP "SimChip"

static size_t chip_side(const experiment *sim)
{
    return (size_t)ceil(sqrt((double)(sim->plan.promoters * CELLS_PER_SET)));
}

static void print_unit(const void *context, size_t row, xm_buffer *text)
{
    size_t side = chip_side(context);
    size_t unit = row + 1;
    xm_buffer_printf(text,
                     "\n[Unit%zu]\nName=NONE\nDirection=2\nNumAtoms=%d\nNumCells=%d\n"
                     "UnitNumber=%zu\nUnitType=3\nNumberBlocks=1\n\n"
                     "[Unit%zu_Block1]\nName=%zu_at\nBlockNumber=1\nNumAtoms=%d\nNumCells=%d\n"
                     "StartPosition=0\nStopPosition=%d\nCellHeader=X\tY\tPROBE\tFEAT\tQUAL\tEXPOS\t"
                     "POS\tCBASE\tPBASE\tTBASE\tATOM\tINDEX\tCODONIND\tCODON\tREGIONTYPE\tREGION\n",
                     unit, PAIRS, CELLS_PER_SET, unit, unit, unit, PAIRS, CELLS_PER_SET, PAIRS - 1);
    for (size_t i = 0; i < CELLS_PER_SET; i++) {
        size_t cell = row * CELLS_PER_SET + i;
        size_t pair = i / 2;
        char target = "ACGT"[pair];
        const char *probe_bases = i % 2 ? "ACGT" : "TGCA";
        xm_buffer_printf(
            text,
            "Cell%zu=%zu\t%zu\tN\tcontrol\t%zu_at\t%zu\t13\t%c\t%c\t%c\t%zu\t%zu\t-1\t-1\t99\t\n",
            i + 1, cell % side, cell / side, unit, pair, target, probe_bases[pair], target, pair,
            cell);
    }
}

static void print_probe_set(const void *context, size_t row, xm_buffer *text)
{
    const experiment *sim = context;
    xm_buffer_printf(text, "%zu_at\t%s\n", row + 1, sim->counts.rows.name[row]);
}

static void print_cel_header(const experiment *sim, size_t sample, xm_buffer *text)
{
    size_t side = chip_side(sim);
    xm_buffer_printf(text,
                     "[CEL]\nVersion=3\n\n[HEADER]\nCols=%zu\nRows=%zu\nTotalX=%zu\nTotalY=%zu\n"
                     "GridCornerUL=0 0\nGridCornerUR=1 0\nGridCornerLR=1 1\nGridCornerLL=0 1\n"
                     "DatHeader=[0..65535]  %s: \x14  \x14 " CHIP ".1sq \x14  \x14 6\n"
                     "Algorithm=Simulated\nAlgorithmParameters=CellMargin:2\n\n"
                     "[INTENSITY]\nNumberCells=%zu\nCellHeader=X\tY\tMEAN\tSTDV\tNPIXELS\n",
                     side, side, side, side, sim->counts.columns.name[sample], side * side);
}

typedef struct {
    const experiment *sim;
    size_t sample, side;
} scan;

static void print_cell(const void *context, size_t cell, xm_buffer *text)
{
    const scan *array = context;
    const experiment *sim = array->sim;
    size_t row = cell / CELLS_PER_SET;
    bool matches = row < sim->plan.promoters && cell % 2 == 0;
    double count = matches ? xm_table_row(&sim->counts, row)[array->sample] : 0;
    xm_buffer_printf(text, "%3zu\t%3zu\t%.1f\t10.0\t 16\n", cell % array->side, cell / array->side,
                     xm_sim_intensity(&sim->plan, cell, array->sample, count));
}

static int write_cel(const experiment *sim, const void *context, size_t sample, const char *path,
                     xm_error *err)
{
    (void)context;
    xm_output *out = xm_output_open(path, err);
    if (!out)
        return -1;
    print_cel_header(sim, sample, xm_output_buffer(out));
    size_t side = chip_side(sim);
    xm_output_items(out, side * side, CELLS_PER_STEP, print_cell, &(scan){sim, sample, side});
    xm_buffer_string(xm_output_buffer(out),
                     "\n[MASKS]\nNumberCells=0\nCellHeader=X\tY\n"
                     "\n[OUTLIERS]\nNumberCells=0\nCellHeader=X\tY\n"
                     "\n[MODIFIED]\nNumberCells=0\nCellHeader=X\tY\tORIGMEAN\n");
    return xm_output_close(out, err);
}

int write_array(const experiment *sim, xm_error *err)
{
    size_t sets = sim->plan.promoters;
    char *header = xm_format("[CDF]\nVersion=GC3.0\n\n[Chip]\nName=" CHIP "\nRows=%zu\nCols=%zu\n"
                             "NumberOfUnits=%zu\nMaxUnit=%zu\nNumQCUnits=0\nChipReference=\n",
                             chip_side(sim), chip_side(sim), sets, sets);
    listing chip = {CHIP ".cdf", .header = header, .count = sets, .step = 128, .print = print_unit};
    listing dictionary = {"probesets.tsv", .header = "probeset\tpromoter\n", .count = sets,
                          .print = print_probe_set};
    int status = write_listing(sim, chip, err);
    free(header);
    if (status < 0 || write_listing(sim, dictionary, err) < 0)
        return -1;
    return write_sample_files(sim, "array", "CEL", write_cel, NULL, err);
}
