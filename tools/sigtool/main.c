/* sigtool: inspect, select, join, merge, shuffle and convert signature matrices. */
#include "libcommon/base/buffer.h"
#include "tools/sigtool/commands.h"

static const struct {
    const char *name;
    subcommand *run;
    const char *help;
} commands[] = {
    {"info", info_main, "Size, values and fields"},
    {"columns", columns_main, "A table of the signatures"},
    {"rows", rows_main, "A table of the rows"},
    {"coverage", coverage_main, "Per row, how many regulators, studies or other groups have it"},
    {"select", select_main, "Keep rows and columns by name, field or coverage"},
    {"annotate", annotate_main, "Add or correct fields from a table"},
    {"join", join_main, "Put matrices side by side"},
    {"union", union_main, "Unite shards, pooling signatures of one name"},
    {"merge", merge_main, "One signature per value of a field"},
    {"cluster", cluster_main, "Merge redundant signatures"},
    {"genes", genes_main, "One row per gene"},
    {"shuffle", shuffle_main, "A random control"},
    {"convert", convert_main, "Write Matrix Market, a dense table, GMT or an edge list"},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < XM_COUNT(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    }
    static xm_buffer summary;
    xm_buffer_string(&summary, "Inspect, select, join, merge, shuffle and convert signature "
                               "matrices.\n\nCommands, each with its own --help:");
    for (size_t i = 0; i < XM_COUNT(commands); i++)
        xm_buffer_printf(&summary, "\n  %-10s%s", commands[i].name, commands[i].help);
    const xm_command command = {
        .operands = "COMMAND [MATRIX...]",
        .summary = xm_buffer_text(&summary),
        .example = "sigtool select remap.mtx.gz --where biotype=K-562 | sigtool merge -o k562.mtx",
        .max_inputs = SIZE_MAX,
    };
    bool named = argc > 1 && *argv[1] != '-';
    xm_cli_parse(&command, named ? 1 : argc, argv);
    if (named)
        xm_cli_usage_error("there is no command '%s'", argv[1]);
    xm_cli_usage_error("name a command first, such as 'sigtool info MATRIX'");
}
