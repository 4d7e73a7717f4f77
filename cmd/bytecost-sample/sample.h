/* Synthetic inputs. They use integers only, so they are the same bytes everywhere. */
#ifndef BYTECOST_SAMPLE_SAMPLE_H
#define BYTECOST_SAMPLE_SAMPLE_H

#include <stdbool.h>

#include "base/hash.h"

#define PICTURE_NAMES "gradient|noise|repeat|solid|screenshot|blob|blocks|document|plaid|poster"

/* The bits of an fp16. It advances the state by 2. */
uint16_t draw_weight(uint64_t *state);

/* These write to standard output. A picture of width 0 gets the size that goes with its kind. */
bool artifact_write(uint64_t size, uint64_t seed);
bool model_write(uint64_t seed);
bool compiled_write(uint64_t seed);
bool picture_write(int kind, int width, int height, uint64_t seed);

#endif
