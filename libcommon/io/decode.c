#include "libcommon/io/decode.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "libcommon/base/memory.h"

enum { MAGIC_BYTES = 8, WIDE_BYTES = 16 << 10 };

typedef struct {
    xm_input *in;
    bool is_utf16;
    iconv_t converter;
    char wide[WIDE_BYTES]; /* read, but not yet converted */
    size_t wide_length;
    char ready[2 * WIDE_BYTES]; /* UTF-8, not yet handed on */
    size_t ready_from, ready_to;
} decoder;

static const char *foreign_format(const char *start)
{
    static const struct {
        const char *magic;
        size_t length;
        const char *advice;
    } formats[] = {
        {"PK\3\4", 4,
         "a ZIP archive or .xlsx workbook; unzip it, or save the sheet as CSV or tab-separated "
         "text"},
        {"\xd0\xcf\x11\xe0", 4, "an .xls workbook; save the sheet as CSV or tab-separated text"},
        {"\x89HDF", 4, "an HDF5 or .h5ad file; export it in Python with to_df().T.to_csv()"},
        {"X\n\0\0", 4, "an .rds file; export it in R with write.csv(readRDS(file), \"table.csv\")"},
        {"RDX2\n", 5, "an .RData file; load() it in R and export it with write.csv()"},
        {"RDX3\n", 5, "an .RData file; load() it in R and export it with write.csv()"},
        {"\3757zXZ", 5, "compressed with xz; pass it as <(xz -dc FILE)"},
        {"BZh91AY&", 8, "compressed with bzip2; pass it as <(bzip2 -dc FILE)"},
        {"\x28\xb5\x2f\xfd", 4, "compressed with zstd; pass it as <(zstd -dc FILE)"},
        {"\x1f\x8b", 2, "compressed twice; unpack it once with gunzip"},
        {"BAM\1", 4, "a BAM file, where text is needed; count its reads with bam2promsig"},
        {"\xeb\xf2\x89\x87", 4, "a bigBed file; convert it with UCSC's bigBedToBed"},
    };
    for (size_t i = 0; i < XM_COUNT(formats); i++) {
        if (memcmp(start, formats[i].magic, formats[i].length) == 0)
            return formats[i].advice;
    }
    return NULL;
}

static int convert_more(decoder *text, xm_error *err)
{
    ssize_t got = xm_input_read(text->in, text->wide + text->wide_length,
                                WIDE_BYTES - text->wide_length, err);
    if (got < 0)
        return -1;
    char *from = text->wide;
    char *to = text->ready;
    size_t left = text->wide_length + (size_t)got;
    size_t room = sizeof text->ready;
    if (iconv(text->converter, &from, &left, &to, &room) == (size_t)-1 &&
        (errno != EINVAL || got == 0))
        return xm_fail(err, "%s: the UTF-16 text is damaged or cut short; save it again as UTF-8",
                       xm_input_name(text->in));
    memmove(text->wide, from, left);
    text->wide_length = left;
    text->ready_from = 0;
    text->ready_to = (size_t)(to - text->ready);
    return 0;
}

static ssize_t read_decoded(void *state, void *bytes, size_t capacity, xm_error *err)
{
    decoder *text = state;
    if (text->ready_from == text->ready_to) {
        if (!text->is_utf16)
            return xm_input_read(text->in, bytes, capacity, err);
        if (convert_more(text, err) < 0)
            return -1;
    }
    size_t count = XM_MIN(capacity, text->ready_to - text->ready_from);
    memcpy(bytes, text->ready + text->ready_from, count);
    text->ready_from += count;
    return (ssize_t)count;
}

static void close_decoder(void *state)
{
    decoder *text = state;
    if (text->is_utf16)
        iconv_close(text->converter);
    xm_input_close(text->in);
    free(text);
}

static int recognise(decoder *text, xm_error *err)
{
    const char *name = xm_input_name(text->in);
    const char *start = text->ready;
    ssize_t got = xm_input_read(text->in, text->ready, MAGIC_BYTES, err);
    if (got < 0)
        return -1;
    const char *advice = got == MAGIC_BYTES ? foreign_format(start) : NULL;
    if (advice)
        return xm_fail(err, "%s: this is %s", name, advice);

    if (memcmp(start, "\xff\xfe", 2) != 0 && memcmp(start, "\xfe\xff", 2) != 0) {
        text->ready_from = memcmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        text->ready_to = (size_t)got;
        return 0;
    }
    text->converter = iconv_open("UTF-8", "UTF-16");
    text->is_utf16 = (intptr_t)text->converter != -1;
    if (!text->is_utf16)
        return xm_fail(err, "%s: this system cannot read UTF-16; save the file as UTF-8", name);
    text->wide_length = (size_t)got;
    memcpy(text->wide, start, text->wide_length);
    return 0;
}

xm_input *xm_decode_text(xm_input *in, xm_error *err)
{
    decoder *text = xm_alloc(1, sizeof *text);
    text->in = in;
    if (recognise(text, err) < 0) {
        close_decoder(text);
        return NULL;
    }
    return xm_input_from(xm_input_name(in), (xm_source){read_decoded, close_decoder, text, true});
}
