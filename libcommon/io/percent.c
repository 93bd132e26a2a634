#include "libcommon/io/percent.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void xm_percent_decode(char *text)
{
    char *out = strchrnul(text, '%');
    for (const char *at = out; *at; at++) {
        if (*at != '%' || !isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2])) {
            *out++ = *at;
            continue;
        }
        long byte = strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
        *out++ = (char)(byte < ' ' ? ' ' : byte);
        at += 2;
    }
    *out = '\0';
}
