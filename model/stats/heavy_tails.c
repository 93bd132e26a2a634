#include "model/stats/heavy_tails.h"

#include <math.h>

/* Below this, the formulas lose more to rounding than they correct. */
#define LEAST_DEPARTURE 1e-3

/* The saddlepoint approximation r* (Barndorff-Nielsen 1986). With the cumulant generating function
 * (cosh(t) - 1) / kurtosis, the saddlepoint is asinh(z sqrt(kurtosis)). */
double xm_z_given_kurtosis(double z, double kurtosis)
{
    double x = fabs(z) * sqrt(fmax(kurtosis, 0));
    if (x < LEAST_DEPARTURE || x > 1e100)
        return z;
    double curvature = sqrt(1 + x * x);
    double saddle = log1p(x + x * x / (curvature + 1));
    double root = sqrt(2 * (x * saddle - x * x / (curvature + 1)) / kurtosis);
    double wald = saddle * sqrt(curvature / kurtosis);
    /* Near 0 the second term would grow without bound with the kurtosis. */
    return copysign(root + log(wald / root) / fmax(root, 1), z);
}

/* The root of the Poisson deviance. */
double xm_z_given_skewness(double z, double skewness)
{
    double excess = z * skewness;
    if (z < 0 || excess < LEAST_DEPARTURE)
        return z;
    return sqrt(2 * ((1 + excess) * log1p(excess) - excess)) / skewness;
}
