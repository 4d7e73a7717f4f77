/* JSON within a container. */
#ifndef PARTS_ENCODING_JSON_H
#define PARTS_ENCODING_JSON_H

#include <jansson.h>

#include "parts/container.h"

/* Parses a stretch, which `what` names. Failure is left in the container. */
json_t *json_at(struct container *container, uint64_t offset, uint64_t size, const char *what);

#endif
