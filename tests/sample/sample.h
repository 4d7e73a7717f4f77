/* Synthetic inputs. They use integers only, so they are the same bytes everywhere. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <stdbool.h>
#include <stdint.h>

#define PICTURE_NAMES "gradient|noise|repeat|solid|screenshot|blob|blocks|document|plaid|poster"

/* The finalizer of SplitMix64: random bits for any counter. */
static inline uint64_t scramble(uint64_t value)
{
    value = (value + 1) * 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* Both write to standard output. A picture of width 0 gets the size that goes with its kind. */
bool artifact_write(uint64_t size, uint64_t seed);
bool picture_write(int kind, int width, int height, uint64_t seed);

#endif
