#include "libcommon/genome/bed.h"

#include <string.h>

#include "libcommon/base/limits.h"
#include "libcommon/base/number.h"

static bool starts_with_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    return strncmp(text, word, length) == 0 && (text[length] == ' ' || text[length] == '\0');
}

bool xm_bed_is_void(const xm_fields *fields)
{
    const char *first = xm_field(fields, 0);
    return xm_fields_are_void(fields) || starts_with_word(first, "track") ||
           starts_with_word(first, "browser");
}

bool xm_bed_is_heading(const xm_fields *fields)
{
    double value;
    return !xm_number_parse(xm_field(fields, 1), &value) &&
           !xm_number_parse(xm_field(fields, 2), &value) &&
           !strpbrk(xm_field(fields, 2), "0123456789");
}

int xm_bed_span(const xm_fields *fields, const char *file, size_t line, xm_interval *interval,
                xm_error *err)
{
    if (fields->count < 3 || *fields->field[0] == '\0')
        return xm_fail_at(err, file, line, "expected BED columns: chromosome, start and end");
    int64_t *bound[] = {&interval->start, &interval->end};
    for (size_t i = 0; i < 2; i++) {
        const char *text = fields->field[i + 1];
        if (!xm_integer_parse(text, bound[i]) || *bound[i] < 0 || *bound[i] > XM_MAX_POSITION)
            return xm_fail_at(err, file, line,
                              "the %s '%.40s' is not a whole number from 0 to 2^40; correct it",
                              i ? "end" : "start", text);
    }
    if (interval->end < interval->start)
        return xm_fail_at(err, file, line, "the end lies before the start; swap them");
    return 0;
}

static bool is_stranded(const char *text)
{
    return strcmp(text, "+") == 0 || strcmp(text, "-") == 0;
}

int xm_bed_strand(const xm_fields *fields, const char *file, size_t line, xm_interval *interval,
                  xm_error *err)
{
    const char *strand = xm_field(fields, 5);
    interval->strand = (char)(is_stranded(strand) ? *strand : '.');
    if (is_stranded(strand))
        return 0;
    if (is_stranded(xm_field(fields, 4)) || is_stranded(xm_field(fields, 3)))
        return xm_fail_at(err, file, line,
                          "the strand comes before column 6; add the missing %s column",
                          is_stranded(xm_field(fields, 4)) ? "score" : "name and score");
    if (*strand && strcmp(strand, ".") != 0 && strcmp(strand, "*") != 0)
        return xm_fail_at(err, file, line, "the strand '%.40s' in column 6 is not +, - or .",
                          strand);
    return 0;
}
