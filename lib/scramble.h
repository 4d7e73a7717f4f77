/* Repeatable random numbers. */
#ifndef SCRAMBLE_H
#define SCRAMBLE_H

#include <stdint.h>

/* The finalizer of SplitMix64: random bits for any counter. */
static inline uint64_t scramble(uint64_t value)
{
    value = (value + 1) * 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

#endif
