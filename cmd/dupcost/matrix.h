/* Hashes by which a matrix finds its transpose, taken as its bytes stream by.
 *
 * The matrix is cut into tiles, each tile is hashed with its place as the seed, and the 128-bit
 * hashes are added up. A sum does not depend on the order of the tiles, so a matrix that is taller
 * than wide can be hashed as its transpose would be, with only one row of tiles in memory. */
#ifndef DUPCOST_MATRIX_H
#define DUPCOST_MATRIX_H

#include "cli/input.h"

struct matrix_key {
    uint64_t rows, columns, width;
    uint64_t hash[2];
};

/* Starts zeroed. */
struct matrix {
    bool present;
    struct matrix_key own, transposed; /* a matrix's `transposed` is the `own` of its transpose */

    uint64_t tile_rows, tile_columns;
    uint64_t row, column; /* where the pending bytes start */
    struct buffer pending;
};

/* Sets `present` if the range's bytes are a matrix: two dimensions above 1, with no holes. */
void matrix_begin(struct matrix *matrix, const struct input *input);
bool matrix_add(struct matrix *matrix, struct span bytes);

#endif
