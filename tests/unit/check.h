/* cmocka, and what its checks lack. */
#ifndef XM_TESTS_CHECK_H
#define XM_TESTS_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's own assert_float_equal rounds to float and passes NaN. */
#define assert_close(actual, expected, tolerance) \
    check_close(actual, expected, tolerance, __FILE__, __LINE__)

static inline void check_close(double actual, double expected, double tolerance, const char *file,
                               int line)
{
    if (!(fabs(actual - expected) <= tolerance)) {
        print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
        _fail(file, line);
    }
}

#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
