#include "tools/sigfetch/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "libcommon/table/records.h"

enum { SET, FILE_NAME, URL, DATE, BYTES, SHA256 };

int manifest_add(const char *manifest, const char *set, const download *file, xm_error *err)
{
    char date[32];
    strftime(date, sizeof date, "%FT%TZ", gmtime(&(time_t){time(NULL)}));
    int fd = open(manifest, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd >= 0)
        flock(fd, LOCK_EX);
    bool written =
        fd >= 0 &&
        dprintf(fd, "%s%s\t%s\t%s\t%s\t%lld\t%s\n",
                lseek(fd, 0, SEEK_END) > 0 ? "" : "name\tfile\turl\tdate\tbytes\tsha256\n", set,
                file->part ? basename(file->path) : "-", file->shown, date,
                (long long)file->received.bytes, digest_sha256(file->received).hex) > 0;
    if (fd >= 0 && close(fd) < 0)
        written = false;
    return written ? 0 : xm_fail(err, "%s: cannot write: %s", manifest, strerror(errno));
}

/* The host is not compared, so that a set can be completed from a mirror. */
static checksum recorded_checksum(const char *manifest, const char *set, const char *path,
                                  const download *wanted)
{
    checksum recorded = {0};
    xm_error ignored;
    xm_records in = {.text = xm_text_open(manifest, &ignored), .preview.dialect.separator = '\t'};
    while (in.text && xm_records_next(&in, &ignored) > 0) {
        if (strcmp(xm_field(&in.row, FILE_NAME), basename(path)) != 0)
            continue;
        bool same_source = strcmp(xm_field(&in.row, SET), set) == 0 &&
                           strcmp(basename(xm_field(&in.row, URL)), basename(wanted->shown)) == 0;
        snprintf(recorded.hex, sizeof recorded.hex, "%s",
                 same_source ? xm_field(&in.row, SHA256) : "");
    }
    xm_records_close(&in);
    return recorded;
}

bool manifest_vouches(const char *manifest, const char *set, const char *path,
                      const download *wanted)
{
    checksum recorded = recorded_checksum(manifest, set, path, wanted);
    int fd = *recorded.hex ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    digest found = digest_start(strlen(wanted->checksum) == MD5_DIGITS);
    bool readable = digest_add_file(&found, fd);
    close(fd);
    return readable && strcmp(digest_sha256(found).hex, recorded.hex) == 0 &&
           (wanted->bytes < 0 || wanted->bytes == found.bytes) &&
           (*wanted->checksum == '\0' ||
            strcasecmp(digest_of_kind(found).hex, wanted->checksum) == 0);
}
