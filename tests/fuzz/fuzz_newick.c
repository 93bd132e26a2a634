#include "libcommon/base/memory.h"
#include "model/sites/phylogeny.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    xm_error err;
    xm_tree tree = {0};
    if (xm_tree_read(fuzz_file(bytes, size), &tree, &err) == 0) {
        const size_t leaf[XM_MAX_SPECIES] = {0, 1, 2, 3, 4, 5, 6, 7};
        const uint8_t column[XM_MAX_SPECIES] = {0, 1, 2, 3, 0, 1, 2, 3};
        xm_phylogeny kept =
            xm_phylogeny_make(&tree, leaf, XM_MIN(tree.leaves.count, XM_MAX_SPECIES));
        double probability =
            xm_column_mean_probability(&kept, column, (double[]){0.25, 0.25, 0.25, 0.25});
        if (!(probability > 0 && probability <= 1))
            abort();
    }
    xm_tree_free(&tree);
    return 0;
}
