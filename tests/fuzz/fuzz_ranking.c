#include "libcommon/results/ranking.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    xm_error err;
    xm_ranking ranking = {0};
    if (xm_ranking_read(fuzz_file(bytes, size), &ranking, &err) == 0) {
        size_t last = ranking.entries.names.count - 1;
        if (xm_ranking_write("/dev/null", &ranking, &last, 1, &err) < 0)
            abort();
    }
    xm_ranking_free(&ranking);
    return 0;
}
