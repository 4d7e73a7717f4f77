/* Turning a part's name into that of its kind. */
#ifndef SUMBY_REWRITE_H
#define SUMBY_REWRITE_H

#include <regex.h>

#include "base/buffer.h"

#define OTHER "(other)"

struct rewrite {
    bool fold, matching;
    int depth; /* 0 for all */
    regex_t pattern;
    struct buffer text;
};

bool rewrite_set_pattern(struct rewrite *rewrite, const char *pattern);

/* Folds, cuts and matches, in that order. The result is valid until the next call. */
char *rewrite_name(struct rewrite *rewrite, const char *name);
void rewrite_free(struct rewrite *rewrite);

#endif
