#include "wpk/codings/scales.h"

#include "base/byteorder.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/varint.h"

enum { HAS_ROWS = 1, HAS_COLUMNS = 2, USUAL_ROW = 256, PARTS = 16 };

/* Levels are moved to where sums of floats neither overflow nor turn subnormal. */
enum { HIGHEST_LEVEL = 860, LEVEL_OFFSET = 64, LEVEL_OF_ONE = 4 * 127, MIDDLE = 128 };

KERNEL_BODY float magnitude_of(uint16_t level)
{
    return float_of_bits(((uint32_t)MIN(level, HIGHEST_LEVEL) + LEVEL_OFFSET) << 21);
}

/* Rounded down. The mantissas are those of the fourth roots of 2. */
static int level_of(float magnitude)
{
    uint32_t bits = bits_of_float(magnitude), mantissa = bits & 0x7fffff;

    return (int)(bits >> 23) * 4 + (mantissa >= 0x1837f0) + (mantissa >= 0x3504f3) +
           (mantissa >= 0x5744fd);
}

/* Returns the row's mean, and adds each value's ratio to it to its column. The order of the sums is
 * fixed, so that vectors of any width agree. */
KERNEL_BODY float add_row(const uint16_t *levels, size_t count, float *columns)
{
    float parts[PARTS] = {0}, sum = 0;
    size_t i = 0;

    for (; i + PARTS <= count; i += PARTS)
#pragma omp simd
        for (size_t j = 0; j < PARTS; j++)
            parts[j] += magnitude_of(levels[i + j]);
    for (; i < count; i++)
        sum += magnitude_of(levels[i]);
    for (i = 0; i < PARTS; i++)
        sum += parts[i];
    float inverse = (float)count / sum;
#pragma omp simd
    for (size_t j = 0; j < count; j++)
        columns[j] += magnitude_of(levels[j]) * inverse;
    return sum / (float)count;
}

FOR_AVX2 static float add_row_avx2(const uint16_t *levels, size_t count, float *columns)
{
    return add_row(levels, count, columns);
}

/* A scale that is off by d nats costs about d^2 nats per value, and a level is 0.17 nats. Storing a
 * scale costs some three bits, and they bring more tables. Sets the levels to their mean if not. */
static bool pays(uint8_t *levels, size_t count, size_t values, uint16_t *base)
{
    double sum = 0, squares = 0;

    for (size_t i = 0; i < count; i++) {
        sum += levels[i];
        squares += levels[i] * levels[i];
    }
    double mean = sum / (double)count, variance = squares / (double)count - mean * mean;
    if (0.035 * (variance - 0.08) * (double)values > 3 * (double)count + 1500)
        return true;
    *base = (uint16_t)(*base + (int)(mean + 0.5));
    memset(levels, 0, count);
    return false;
}

/* The level that a tenth of the rows reach. The highest would follow a single infinity. */
static int high_level(const int16_t *levels, size_t count)
{
    uint32_t rows_at[HIGHEST_LEVEL + LEVEL_OFFSET + 8] = {0};
    size_t level = LENGTH(rows_at) - 1, nonzero = 0;

    for (size_t i = 0; i < count; i++) {
        rows_at[MIN((size_t)levels[i], level)]++;
        nonzero += levels[i] > LEVEL_OFFSET;
    }
    for (size_t above = rows_at[level]; above <= (nonzero + 6) / 10 && above < count;)
        above += rows_at[--level];
    return (int)level;
}

static void fit(struct scales *scales, const uint16_t *levels, size_t count, bool real_rows)
{
    int16_t *found = scales->found;
    size_t row = scales->row;
    memset(scales->sums, 0, row * sizeof *scales->sums);
    for (size_t i = 0; i < scales->row_count; i++) {
        const uint16_t *own = levels + i * row;
        size_t size = MIN(row, count - i * row);

        found[i] = (int16_t)level_of(machine_has_avx2() ? add_row_avx2(own, size, scales->sums)
                                                        : add_row(own, size, scales->sums));
    }
    int high = high_level(found, scales->row_count);
    for (size_t i = 0; i < scales->row_count; i++)
        scales->rows[i] = (uint8_t)MIN(MAX(found[i] - high + MIDDLE / 2, 0), 255);
    for (size_t i = 0; i < row; i++) {
        int level =
            level_of(scales->sums[i] / (float)scales->row_count * 1.09f) - LEVEL_OF_ONE + MIDDLE;

        scales->columns[i] =
            (uint8_t)(real_rows && scales->row_count >= 8 ? MIN(MAX(level, MIDDLE / 2), 255)
                                                          : MIDDLE);
    }
    scales->base = (uint16_t)(high - MIDDLE / 2 - MIDDLE - LEVEL_OFFSET);
    scales->has_rows = pays(scales->rows, scales->row_count, count, &scales->base);
    scales->has_columns = pays(scales->columns, row, count, &scales->base);
}

bool scales_write(struct scales *scales, const uint16_t *levels, size_t count, size_t row,
                  struct buffer *out)
{
    bool real_rows = row && row <= LONGEST_ROW && row < count;

    scales->row = !real_rows ? USUAL_ROW : row < SHORTEST_ROW ? USUAL_ROW / row * row : row;
    scales->row_count = (count + scales->row - 1) / scales->row;
    fit(scales, levels, count, real_rows);
    return varint_append(out, 4 * scales->row + (size_t)scales->has_rows * HAS_ROWS +
                                  (size_t)scales->has_columns * HAS_COLUMNS) &&
           varint_append(out, scales->base) &&
           (!scales->has_rows || rans_encode_bytes(out, scales->rows, scales->row_count)) &&
           (!scales->has_columns || rans_encode_bytes(out, scales->columns, scales->row));
}

bool scales_read(struct scales *scales, struct rans_decoder *decoder, struct span *coded,
                 size_t count)
{
    uint64_t shape, base;

    if (!varint_take(coded, &shape) || !varint_take(coded, &base) || shape / 4 < SHORTEST_ROW ||
        shape / 4 > LONGEST_ROW)
        return false;
    scales->row = (size_t)shape / 4;
    scales->row_count = (count + scales->row - 1) / scales->row;
    scales->base = (uint16_t)base;
    scales->has_rows = shape & HAS_ROWS;
    scales->has_columns = shape & HAS_COLUMNS;
    memset(scales->rows, 0, scales->row_count);
    memset(scales->columns, 0, scales->row);
    return (!scales->has_rows ||
            rans_decode_bytes(decoder, coded, scales->rows, scales->row_count)) &&
           (!scales->has_columns ||
            rans_decode_bytes(decoder, coded, scales->columns, scales->row));
}
