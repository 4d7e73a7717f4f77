/* Transposing a matrix of values of any width. */
#ifndef STATS_TRANSPOSE_H
#define STATS_TRANSPOSE_H

#include <stddef.h>
#include <stdint.h>

struct matrix_view {
    const uint8_t *bytes;
    size_t rows, columns;
    size_t width, pitch; /* the bytes of a value, and from one row to the next */
};

/* Writes column i of the matrix at `to + i * pitch`. */
void matrix_transpose(struct matrix_view from, uint8_t *to, size_t pitch);

#endif
