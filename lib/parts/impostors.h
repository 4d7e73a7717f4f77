/* What users get by mistake where they expected a container. */
#ifndef PARTS_IMPOSTORS_H
#define PARTS_IMPOSTORS_H

#include "buffer.h"

/* Fails, naming it, if these are the first bytes of a Git LFS pointer or an HTML page. */
bool impostor_check(struct span head);

/* The command that unpacks a compressed stream which starts so, or NULL. */
const char *impostor_unpacker(struct span head);

#endif
