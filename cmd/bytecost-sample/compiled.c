/* A small model of f16 matrices, and what a compiler for an accelerator might make of it. */
#include <stdio.h>

#include "base/error.h"
#include "cli/process.h"
#include "sample.h"

enum { TILE = 32, LONGEST_HEADER = 1024 };

static const struct matrix {
    const char *name;
    unsigned rows, columns;
} matrices[] = {
    {"embed.weight", 1000, 256},        {"embed.scale", 1, 4096},
    {"layers.0.attn.weight", 768, 256}, {"layers.0.mlp.weight", 1024, 256},
    {"layers.1.attn.weight", 768, 256}, {"layers.1.mlp.weight", 1024, 256},
    {"head.weight", 10, 256},
};

/* Zero outside the matrix. */
static uint16_t weight_at(const struct matrix *matrix, uint64_t row, uint64_t column, uint64_t seed)
{
    uint64_t counter = splitmix64(seed ^ hash_bytes(matrix->name, strlen(matrix->name))) +
                       2 * (row * matrix->columns + column);

    return row < matrix->rows && column < matrix->columns ? draw_weight(&counter) : 0;
}

static bool write_header(void)
{
    char header[LONGEST_HEADER];
    size_t size = sizeof(uint64_t);
    unsigned offset = 0;

    for (const struct matrix *matrix = matrices; matrix < matrices + LENGTH(matrices); matrix++) {
        unsigned end = offset + 2 * matrix->rows * matrix->columns;

        size += (size_t)snprintf(
            header + size, sizeof header - size,
            "%c\"%s\":{\"dtype\":\"F16\",\"shape\":[%u,%u],\"data_offsets\":[%u,%u]}",
            offset ? ',' : '{', matrix->name, matrix->rows, matrix->columns, offset, end);
        offset = end;
    }
    header[size++] = '}';
    while (size % sizeof(uint64_t))
        header[size++] = ' ';
    store_le(header, sizeof(uint64_t), size - sizeof(uint64_t));
    return sink_write(standard_output, header, size);
}

bool model_write(uint64_t seed)
{
    bool good = write_header();

    for (const struct matrix *matrix = matrices; matrix < matrices + LENGTH(matrices); matrix++)
        for (unsigned at = 0; good && at < matrix->rows * matrix->columns; at++) {
            uint8_t value[2];

            store_le16(value, weight_at(matrix, at / matrix->columns, at % matrix->columns, seed));
            good = sink_write(standard_output, value, sizeof value);
        }
    return good;
}

/* Within a tile, the values of two rows alternate. */
static bool write_tile(const struct matrix *matrix, unsigned top, unsigned left, uint64_t seed)
{
    uint8_t tile[2 * TILE * TILE];

    for (unsigned at = 0; at < TILE * TILE; at++)
        store_le16(tile + 2 * at, weight_at(matrix, top + at / (2 * TILE) * 2 + at % 2,
                                            left + at / 2 % TILE, seed));
    return sink_write(standard_output, tile, sizeof tile);
}

bool compiled_write(uint64_t seed)
{
    bool good = artifact_write(96 << 10, seed); /* which starts with more descriptors than that */

    for (const struct matrix *matrix = matrices; matrix < matrices + LENGTH(matrices); matrix++)
        for (unsigned top = 0; top < matrix->rows; top += TILE)
            for (unsigned left = 0; good && left < matrix->columns; left += TILE)
                good = write_tile(matrix, top, left, seed);
    return good;
}
