/* Numbers as people write them, in options and in tables. Nothing here looks at the locale. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* A whole number keeps its exact magnitude beside the double, which is only good to 2^53. */
struct number {
    double value;       /* NAN if missing */
    uint64_t magnitude; /* if whole */
    bool whole;
    int decimals; /* as written */
};

/* Reads a table cell. A comma groups thousands; with `decimal_comma` it may also be the decimal
 * mark, and a spelling that could be either is refused. NA and its kin give a missing number. */
bool number_parse(const char *text, bool decimal_comma, struct number *number);
bool number_is_missing(const char *text);

/* Whether it was written like 4.096. Nobody means that many bytes, but a spreadsheet may write 4096
 * so. */
bool number_may_be_thousands(struct number number);

/* Reads 4096, 0x1000, 4k, 4KiB or 1.5G, up to 2^63 - 1. */
bool number_parse_size(const char *text, uint64_t *size);

struct number number_of_size(uint64_t size);
struct number number_add(struct number a, struct number b);
struct number number_subtract(struct number a, struct number b);
struct number number_negate(struct number number);

/* Negative, zero or positive, as strcmp. Neither may be missing. */
int number_compare(struct number a, struct number b);

#endif
