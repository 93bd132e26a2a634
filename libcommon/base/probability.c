#include "libcommon/base/probability.h"

#include <math.h>

#define LEAST_PLAIN_LOG (-20.0)
#define LEAST_WHOLE_DOUBLE 1e-300

void xm_buffer_probability(xm_buffer *buffer, double log_p)
{
    if (!isfinite(log_p) || log_p > LEAST_PLAIN_LOG || log_p < -1e15) {
        xm_buffer_number(buffer, exp(log_p));
        return;
    }
    double exponent = floor(log_p / M_LN10 + 1e-10);
    xm_buffer_number(buffer, fmax(1, exp(log_p - exponent * M_LN10)));
    xm_buffer_string(buffer, exponent > -10 ? "e-0" : "e-");
    xm_buffer_integer(buffer, (int64_t)-exponent);
}

double xm_probability_log(const char *text, double value)
{
    const char *exponent = strpbrk(text, "eE");
    if (!(value < LEAST_WHOLE_DOUBLE) || !exponent)
        return log(value);
    char *digits = xm_strndup(text, (size_t)(exponent - text));
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    double log_p = log(strtod(digits, NULL)) + strtod(exponent + 1, NULL) * M_LN10;
    free(digits);
    return log_p;
}
