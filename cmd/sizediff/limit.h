/* How much something may grow. Zeroed, there is no limit. */
#ifndef SIZEDIFF_LIMIT_H
#define SIZEDIFF_LIMIT_H

#include "base/number.h"

struct limit {
    const char *text;
    bool relative;
    struct number percent;
    uint64_t size;
};

/* As number_parse_size, but kB, MB, GB and TB are powers of 1,000, as to other size gates. */
bool limit_parse_size(const char *text, uint64_t *size);

/* Takes such a size, or a percentage such as 1.5%. */
bool limit_parse(struct limit *limit, const char *text);

/* Fails, naming `what`, if the growth is past the limit. */
bool limit_check(const struct limit *limit, const char *what, uint64_t old, uint64_t new);

#endif
