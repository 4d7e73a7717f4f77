/* How large the values of a block are, by row and by column. A level is four times the logarithm of
 * a magnitude to base 2, as the exponent and top two mantissa bits of a float nearly are. A value's
 * expected level is the sum of a base, its row's and its column's. */
#ifndef WPK_CODINGS_SCALES_H
#define WPK_CODINGS_SCALES_H

#include "base/error.h"
#include "base/machine.h"
#include "wpk/rans/rans.h"

enum { SHORTEST_ROW = 32, LONGEST_ROW = 1 << 16, MOST_ROWS = (4 << 20) / SHORTEST_ROW };

struct scales {
    size_t row, row_count;
    uint16_t base; /* the sum is modulo 2^16 */
    bool has_rows, has_columns;
    uint8_t rows[MOST_ROWS], columns[LONGEST_ROW];
    int16_t found[MOST_ROWS]; /* these two are for fitting */
    float sums[LONGEST_ROW];
};

/* Keeps only the scales that pay for themselves, and appends them. `row` may be 0. */
bool scales_write(struct scales *scales, const uint16_t *levels, size_t count, size_t row,
                  struct buffer *out);

/* Fails without a cause. */
bool scales_read(struct scales *scales, struct rans_decoder *decoder, struct span *coded,
                 size_t count);

/* The expected levels of some values. */
KERNEL_BODY void scales_fill(const struct scales *scales, size_t first, size_t count,
                             uint16_t *levels)
{
    for (size_t row = first / scales->row, column = first % scales->row, size; count;
         count -= size, levels += size, row++, column = 0) {
        uint16_t own = (uint16_t)(scales->base + scales->rows[row]);
        const uint8_t *columns = scales->columns + column;

        size = MIN(count, scales->row - column);
#pragma omp simd
        for (size_t i = 0; i < size; i++)
            levels[i] = (uint16_t)(own + columns[i]);
    }
}

#endif
