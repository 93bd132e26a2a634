#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "libcommon/base/number.h"
#include "libcommon/io/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    xm_error err;
    xm_text *text = xm_text_open(fuzz_file(bytes, size), &err);
    for (char *line; text && xm_text_line(text, &line, &err) > 0;) {
        double value;
        char printed[XM_NUMBER_BYTES];
        if (xm_number_parse(line, &value) &&
            (value != strtod(line, NULL) || xm_number_print(value, printed) == 0))
            abort();
    }
    xm_text_close(text);
    return 0;
}
