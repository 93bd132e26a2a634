/* A weighted sum over a few rows of heavy-tailed values is far from normal: one outlier among five
 * targets gives a huge z. These turn its standardised value into a z that is nearly normal. */
#ifndef XM_HEAVY_TAILS_H
#define XM_HEAVY_TAILS_H

/* Takes the sum as a difference of two Poisson counts with this excess kurtosis. */
double xm_z_given_kurtosis(double z, double kurtosis);

/* Takes the sum as a Poisson count with this skewness. Only the upper tail is corrected. */
double xm_z_given_skewness(double z, double skewness);

#endif
