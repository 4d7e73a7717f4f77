/* The size of a raw deflate stream. */
#ifndef CODEC_DEFLATE_H
#define CODEC_DEFLATE_H

#include "reader.h"

bool deflate_size(struct reader *reader, int level, uint64_t *packed);

#endif
