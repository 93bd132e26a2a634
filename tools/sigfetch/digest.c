#include "tools/sigfetch/digest.h"

#include <nettle/base16.h>
#include <string.h>
#include <unistd.h>

digest digest_start(bool with_md5)
{
    digest sum = {.with_md5 = with_md5};
    sha256_init(&sum.sha256);
    md5_init(&sum.md5);
    return sum;
}

void digest_add(digest *sum, const void *bytes, size_t length)
{
    sum->bytes += (int64_t)length;
    sha256_update(&sum->sha256, length, bytes);
    if (sum->with_md5)
        md5_update(&sum->md5, length, bytes);
}

bool digest_add_file(digest *sum, int fd)
{
    char bytes[1 << 16];
    ssize_t got;
    for (off_t at = 0; (got = pread(fd, bytes, sizeof bytes, at)) > 0; at += got)
        digest_add(sum, bytes, (size_t)got);
    return got == 0;
}

static checksum in_hex(const uint8_t *bytes, size_t length)
{
    checksum text = {0};
    base16_encode_update(text.hex, length, bytes);
    return text;
}

checksum digest_sha256(digest sum)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_digest(&sum.sha256, sizeof bytes, bytes);
    return in_hex(bytes, sizeof bytes);
}

checksum digest_of_kind(digest sum)
{
    if (!sum.with_md5)
        return digest_sha256(sum);
    uint8_t bytes[MD5_DIGEST_SIZE];
    md5_digest(&sum.md5, sizeof bytes, bytes);
    return in_hex(bytes, sizeof bytes);
}

bool is_checksum(const char *text)
{
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    return text[digits] == '\0' && (digits == MD5_DIGITS || digits == SHA256_DIGITS);
}
