#include "wpk/codings/steps.h"

enum { STEP_TABLES = 16 };

bool is_byte_weight(const struct number_type *type)
{
    return strcmp(type->name, "i8") == 0 || strcmp(type->name, "u8") == 0;
}

KERNEL_BODY void fill_tables(const struct scales *scales, size_t first, size_t count,
                             uint8_t *tables)
{
    _Alignas(CACHE_LINE) uint16_t expected[STRIP_VALUES];

    scales_fill(scales, first, count, expected);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        int16_t level = (int16_t)expected[i];

        level = (int16_t)MAX(level, 0);
        level = (int16_t)MIN(level, 2 * STEP_TABLES - 1);
        tables[i] = (uint8_t)level / 2;
    }
}

FOR_AVX2 static void fill_tables_avx2(const struct scales *scales, size_t first, size_t count,
                                      uint8_t *tables)
{
    fill_tables(scales, first, count, tables);
}

static void choose_tables(const struct scales *scales, size_t first, size_t count, uint8_t *tables)
{
    (machine_has_avx2() ? fill_tables_avx2 : fill_tables)(scales, first, count, tables);
}

bool steps_write(struct workspace *space, const uint8_t *symbols, uint16_t *levels, size_t count,
                 size_t row, struct buffer *out)
{
    uint8_t tables[STRIP_VALUES];

    if (!scales_write(&space->scales, levels, count, row, out))
        return false;
    for (size_t first = 0; first < count; first += STRIP_VALUES) {
        size_t size = MIN(STRIP_VALUES, count - first);

        choose_tables(&space->scales, first, size, tables);
#pragma omp simd
        for (size_t i = 0; i < size; i++)
            levels[first + i] = (uint16_t)(tables[i] << 8 | symbols[first + i]);
    }
    return rans_encode(out, levels, count, STEP_TABLES);
}

bool steps_open(struct workspace *space, struct span *coded, size_t count)
{
    return scales_read(&space->scales, &space->decoder, coded, count) &&
           rans_open(&space->decoder, coded, count, STEP_TABLES);
}

void steps_read(struct workspace *space, size_t first, size_t count, uint8_t *symbols)
{
    _Alignas(CACHE_LINE) uint8_t tables[STRIP_VALUES];
    bool varies = space->scales.has_rows || space->scales.has_columns;

    choose_tables(&space->scales, first, varies ? count : 1, tables);
    if (varies)
        rans_decode(&space->decoder, tables, symbols, count);
    else
        rans_decode_with_table(&space->decoder, tables[0], symbols, count);
}

/* Unsigned weights lie around their mean, of which a few thousand tell enough. */
uint8_t steps_zero(const struct block *block)
{
    size_t sum = 0, count = 0;

    for (size_t i = 0; block->type->name[0] == 'u' && i < block->count;
         i += block->count / 8192 * 2 + 1, count++)
        sum += block->bytes[i];
    return (uint8_t)(count ? (sum + count / 2) / count : 0);
}

KERNEL_BODY void find_levels(const uint8_t *bytes, size_t count, uint8_t zero, uint16_t *levels)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        int32_t step = (uint8_t)(bytes[i] - zero + 128) - 128;

        levels[i] = level_of_step(step < 0 ? 1 - step : 1 + step);
    }
}

FOR_AVX2 static void find_levels_avx2(const uint8_t *bytes, size_t count, uint8_t zero,
                                      uint16_t *levels)
{
    find_levels(bytes, count, zero, levels);
}

static bool encode(struct workspace *space, const struct block *block, struct buffer *out)
{
    uint16_t *keys = workspace_keys(space, block->count);

    if (!keys)
        return false;
    (machine_has_avx2() ? find_levels_avx2 : find_levels)(block->bytes, block->count,
                                                          steps_zero(block), keys);
    return steps_write(space, block->bytes, keys, block->count, block->row, out);
}

static bool decode(struct workspace *space, struct span coded, const struct block *block)
{
    if (!steps_open(space, &coded, block->count))
        return false;
    for (size_t first = 0; first < block->count; first += STRIP_VALUES)
        steps_read(space, first, MIN(STRIP_VALUES, block->count - first), block->bytes + first);
    return rans_close(&space->decoder) && !coded.size;
}

const struct coding coding_steps = {is_byte_weight, encode, decode};
