#include "libcommon/base/accession.h"

#include <stdbool.h>
#include <string.h>

enum { FEWEST_DIGITS = 6 };

size_t xm_id_stem_length(const char *id)
{
    size_t length = strlen(id);
    bool is_refseq = length > 2 && (id[0] == 'N' || id[0] == 'X') && id[2] == '_';
    if (!is_refseq && strncmp(id, "ENS", 3) != 0)
        return length;
    size_t letters = strcspn(id, "0123456789");
    size_t digits = strspn(id + letters, "0123456789");
    char next = id[letters + digits];
    return digits >= FEWEST_DIGITS && (next == '.' || next == '_') ? letters + digits : length;
}
