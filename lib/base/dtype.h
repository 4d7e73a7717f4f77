/* The names in the `dtype` column. */
#ifndef BASE_DTYPE_H
#define BASE_DTYPE_H

/* The bits in a value of f16, bf16, i8, u4, c64, f8_e4m3, bool and their kin, in either byte order;
 * 0 for any other type, such as a block-quantized one, and for NULL. */
unsigned dtype_bits(const char *dtype);

#endif
