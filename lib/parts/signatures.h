/* Recognizing files that are not containers, so that a message can say what they are. */
#ifndef PARTS_SIGNATURES_H
#define PARTS_SIGNATURES_H

#include "base/buffer.h"

/* Fails, naming it, if these are the first bytes of a Git LFS pointer or an HTML page. */
bool refuse_lfs_or_html(struct span head);

/* The command that unpacks a compressed stream which starts so, or NULL. */
const char *signature_unpacker(struct span head);

#endif
