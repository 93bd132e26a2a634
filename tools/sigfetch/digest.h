/* Checksums of a stream of bytes. */
#ifndef SIGFETCH_DIGEST_H
#define SIGFETCH_DIGEST_H

#include <nettle/md5.h>
#include <nettle/sha2.h>
#include <stdbool.h>
#include <stdint.h>

enum { MD5_DIGITS = 2 * MD5_DIGEST_SIZE, SHA256_DIGITS = 2 * SHA256_DIGEST_SIZE };

typedef struct {
    int64_t bytes;
    struct sha256_ctx sha256;
    struct md5_ctx md5;
    bool with_md5;
} digest;

typedef struct {
    char hex[SHA256_DIGITS + 1];
} checksum;

digest digest_start(bool with_md5);
void digest_add(digest *sum, const void *bytes, size_t length);
/* Adds a whole file. False, with errno, when it cannot be read. */
bool digest_add_file(digest *sum, int fd);

/* Of the bytes so far. */
checksum digest_sha256(digest sum);
/* The MD5 if the digest has one, and otherwise the SHA-256. */
checksum digest_of_kind(digest sum);

/* True for an MD5 or SHA-256 in hex. */
bool is_checksum(const char *text);

#endif
