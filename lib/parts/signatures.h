/* Recognizing files that are not containers, so that a message can say what they are. */
#ifndef PARTS_SIGNATURES_H
#define PARTS_SIGNATURES_H

#include "base/buffer.h"

/* Fails, naming it, if these are the first bytes of a Git LFS pointer or an HTML page. */
bool refuse_lfs_or_html(struct span head);

/* What to call a file of a well-known format that we do not open, or NULL. */
const char *signature_title(struct span head);

#endif
