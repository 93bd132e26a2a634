#include "model/fit/response.h"

#include <math.h>

#include "libcommon/base/memory.h"

static const double ROUNDING = 1e-13;

void xm_subtract_reference(double *values, size_t rows, const xm_sheet *sheet, xm_response response,
                           size_t baseline)
{
    size_t samples = sheet->samples.names.count;
    for (size_t row = 0; row < rows && response != XM_RESPONSE_AS_IS; row++) {
        double *line = values + row * samples;
        double sum = 0;
        double count = 0;
        for (size_t sample = 0; sample < samples; sample++) {
            if (response == XM_RESPONSE_MEAN || sheet->group[sample] == baseline) {
                sum += line[sample];
                count++;
            }
        }
        double mean = sum / count;
        for (size_t sample = 0; sample < samples; sample++) {
            double change = line[sample] - mean;
            line[sample] = fabs(change) > ROUNDING * fabs(mean) ? change : 0;
        }
    }
}

void xm_centre_columns(double *values, size_t rows, size_t columns, double *means)
{
    double *mean = xm_alloc(columns, sizeof *mean);
    double *spread = xm_alloc(columns, sizeof *spread);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            mean[column] += values[row * columns + column];
            spread[column] += fabs(values[row * columns + column] - values[column]);
        }
    }
    for (size_t column = 0; column < columns; column++) {
        spread[column] -= 1e3 * ROUNDING * fabs(mean[column]);
        mean[column] /= (double)rows;
        if (means)
            means[column] = mean[column];
    }
    for (size_t row = 0; row < rows; row++) {
        double *line = values + row * columns;
        for (size_t column = 0; column < columns; column++)
            line[column] = spread[column] > 0 ? line[column] - mean[column] : 0;
    }
    free(mean);
    free(spread);
}

double *xm_row_means(const double *values, size_t rows, size_t columns)
{
    double *mean = xm_alloc(rows, sizeof *mean);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++)
            mean[row] += values[row * columns + column];
        mean[row] /= (double)columns;
    }
    return mean;
}

double *xm_pick_columns(const double *values, size_t rows, size_t columns, const size_t *picks,
                        size_t count)
{
    double *picked = xm_alloc(rows, count * sizeof *picked);
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < count; i++)
            picked[row * count + i] = values[row * columns + picks[i]];
    }
    return picked;
}
