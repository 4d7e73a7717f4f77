/* What the `dtype` and `shape` columns say. */
#ifndef BASE_DTYPE_H
#define BASE_DTYPE_H

#include <stdint.h>

/* The bits in a value of f16, bf16, i8, u4, c64, f8_e4m3, bool and their kin, in either byte order;
 * 0 for any other type, such as a block-quantized one, and for NULL. */
unsigned dtype_bits(const char *dtype);

/* The number of values in "64x3x3" or "scalar"; UINT64_MAX for any other text, and for NULL. */
uint64_t shape_values(const char *shape);

/* The same for all but the first dimension, if there are two or more. */
uint64_t shape_row(const char *shape);

#endif
