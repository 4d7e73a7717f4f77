/* Samples between their form in memory and their stored form. */
#ifndef IMAGE_SAMPLES_H
#define IMAGE_SAMPLES_H

#include "image/image.h"

/* Fails if a sample is over the maxval. */
bool samples_load(uint16_t *samples, const uint8_t *stored, size_t count,
                  const struct shape *shape);

/* Returns the number of bytes. */
size_t samples_store(uint8_t *stored, const uint16_t *samples, size_t count,
                     const struct shape *shape);

/* samples_load straight from the reader's block. `what` names the input if it is truncated. */
bool samples_read(struct reader *reader, uint16_t *samples, size_t count, const struct shape *shape,
                  const char *what);

#endif
