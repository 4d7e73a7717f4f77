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

/* Takes a size, or a percentage such as 1.5%. */
bool limit_parse(struct limit *limit, const char *text);

/* Elsewhere 100kB is 100,000 bytes, so a limit that is written so gets a notice. */
void limit_notice_units(const struct limit *limit, const char *flag);

/* Fails, naming `what`, if the growth is past the limit. */
bool limit_check(const struct limit *limit, const char *what, uint64_t old, uint64_t new);

#endif
