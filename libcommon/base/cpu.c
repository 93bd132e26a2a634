#include "libcommon/base/cpu.h"

#include <stdlib.h>
#include <string.h>

static xm_cpu level;

__attribute__((constructor)) static void detect_level(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    const char *cap = getenv("XMARA_SIMD");
    if ((cap && strcmp(cap, "baseline") == 0) || !__builtin_cpu_supports("avx2") ||
        !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return;
    level = XM_CPU_AVX2;
    if ((cap && strcmp(cap, "avx2") == 0) || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512vpopcntdq"))
        return;
    level = XM_CPU_AVX512;
#endif
}

xm_cpu xm_cpu_level(void)
{
    return level;
}
