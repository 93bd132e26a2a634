/* Percent-encoding, as in URLs, GFF3 and FANTOM5's sample names. */
#ifndef XM_PERCENT_H
#define XM_PERCENT_H

/* Decodes in place. '+' and a malformed escape stay as they are. An encoded control character
 * becomes a blank, so that the text can be written as TSV. */
void xm_percent_decode(char *text);

#endif
