/* Recognizing files that we do not open, so that a row or a message can say what they are. */
#ifndef PARTS_SIGNATURES_H
#define PARTS_SIGNATURES_H

#include "base/buffer.h"

/* Fails, naming it, if these are the first bytes of a Git LFS pointer or an HTML page. */
bool refuse_lfs_or_html(struct span head);

/* A well-known format that we do not open. */
struct signature {
    const char *name, *title;
    const char *magic; /* at the offset `at`; or NULL, and then `matches` tells */
    size_t at;
    bool (*matches)(struct span head);
};

/* NULL if the first bytes are of none of them. */
const struct signature *signature_find(struct span head);

#endif
