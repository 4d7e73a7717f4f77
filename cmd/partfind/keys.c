#include "keys.h"

#include "base/error.h"

const struct value_type value_types[] = {
    [TYPE_F32] = {"f32", .width = 4, .key_length = FLOAT_KEY, .floats = &float_types[FLOAT_F32]},
    [TYPE_F16] = {"f16", .width = 2, .key_length = FLOAT_KEY, .floats = &float_types[FLOAT_F16]},
    [TYPE_BF16] = {"bf16", .width = 2, .key_length = FLOAT_KEY, .floats = &float_types[FLOAT_BF16]},
    [TYPE_I8] = {"i8", .width = 1, .key_length = INTEGER_KEY},
    [TYPE_U8] = {"u8", .width = 1, .key_length = INTEGER_KEY},
};

const struct value_type *value_type_named(const char *name)
{
    for (size_t i = 0; i < TYPES; i++)
        if (strcmp(name, value_types[i].name) == 0)
            return &value_types[i];
    return NULL;
}

void symbols_of(size_t width, const uint8_t *values, size_t count, uint16_t *symbols)
{
    if (width == 4) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            uint32_t value = load_le32(values + 4 * i);
            uint16_t hash = (uint16_t)(value * (uint32_t)(HASH_GOLDEN >> 32) >> 16);

            symbols[i] = hash | (!hash & (value != 0));
        }
    } else if (width == 2) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            symbols[i] = load_le16(values + 2 * i);
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            symbols[i] = values[i];
    }
}

size_t symbols_count_zeros(const uint16_t *symbols, size_t count)
{
    uint32_t zeros = 0;

#pragma omp simd reduction(+ : zeros)
    for (size_t i = 0; i < count; i++)
        zeros += !symbols[i];
    return zeros;
}

bool symbols_read(const struct stored *stored, uint64_t offset, size_t count, size_t width,
                  uint16_t *symbols)
{
    _Alignas(CACHE_LINE) uint8_t values[SYMBOLS_STEP * sizeof(float)];

    if (!source_read_all(stored->source, stored->offset + offset, values, count * width))
        return false;
    symbols_of(width, values, count, symbols);
    return true;
}
