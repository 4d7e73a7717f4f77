#include "matrix.h"

#include "base/dtype.h"
#include "base/error.h"
#include "stats/digest.h"
#include "stats/dims.h"
#include "stats/transpose.h"

enum { TILE_SIDE = 64, TILE_VALUES = TILE_SIDE * TILE_SIDE, WIDEST = 32, MOST_PENDING = 8 << 20 };

/* The two long dimensions, in the order in which they are stored. */
static bool find_sides(const struct input *input, uint64_t sides[2])
{
    const char *cell = input_cell(input, "strides");
    struct dims shape, strides;
    size_t count = 0, places[2];

    if (!dims_parse(input_cell(input, "shape"), &shape) ||
        (cell && (!dims_parse(cell, &strides) || strides.rank != shape.rank)))
        return false;
    for (size_t i = 0; i < shape.rank; i++) {
        if (!shape.sizes[i] || (shape.sizes[i] > 1 && count == 2))
            return false;
        if (shape.sizes[i] > 1)
            places[count++] = i;
    }
    if (count < 2)
        return false;
    bool by_columns = cell && strides.sizes[places[0]] < strides.sizes[places[1]];
    sides[0] = shape.sizes[places[by_columns]];
    sides[1] = shape.sizes[places[!by_columns]];
    return true;
}

/* A matrix with very long rows gets flat tiles, and its transpose narrow ones. */
static void choose_tiles(struct matrix *matrix)
{
    const struct matrix_key *key = &matrix->own;
    uint64_t shorter = MIN(key->rows, key->columns), longer = MAX(key->rows, key->columns);
    uint64_t across = MIN(MIN(shorter, TILE_SIDE), MAX(MOST_PENDING / key->width / longer, 1));

    across = shorter == longer ? TILE_SIDE : across;
    matrix->tile_rows = key->rows == shorter ? across : TILE_VALUES / across;
    matrix->tile_columns = key->rows == shorter ? TILE_VALUES / across : across;
}

void matrix_begin(struct matrix *matrix, const struct input *input)
{
    unsigned bits = dtype_bits(input_cell(input, "dtype"));
    uint64_t sides[2], width = bits / 8, bytes = input->end - input->offset;

    *matrix = (struct matrix){.pending = matrix->pending};
    matrix->pending.size = 0;
    if (!bits || bits % 8 || !input_is_plain(input) || !find_sides(input, sides) || bytes % width ||
        shape_values(input_cell(input, "shape")) != bytes / width)
        return;
    matrix->present = true;
    matrix->own = (struct matrix_key){.rows = sides[0], .columns = sides[1], .width = width};
    matrix->transposed = (struct matrix_key){.rows = sides[1], .columns = sides[0], .width = width};
    choose_tiles(matrix);
}

static void add_hash(struct matrix_key *key, XXH128_hash_t hash)
{
    key->hash[0] += hash.low64;
    key->hash[1] += hash.high64;
}

/* Only a square needs both hashes: of any other pair, one is wide and the other tall. */
static void hash_tile(struct matrix *matrix, struct matrix_view tile, uint64_t column)
{
    static _Alignas(CACHE_LINE) uint8_t packed[TILE_VALUES * WIDEST];
    uint64_t row = matrix->row, rows = matrix->own.rows, columns = matrix->own.columns;
    size_t length = tile.columns * tile.width, size = tile.rows * length;

    if (rows <= columns) {
        for (size_t i = 0; i < tile.rows; i++)
            memcpy(packed + i * length, tile.bytes + i * tile.pitch, length);
        XXH128_hash_t hash = XXH3_128bits_withSeed(packed, size, row * columns + column);
        add_hash(&matrix->own, hash);
        if (rows < columns)
            add_hash(&matrix->transposed, hash);
    }
    if (rows >= columns) {
        matrix_transpose(tile, packed, tile.rows * tile.width);
        XXH128_hash_t hash = XXH3_128bits_withSeed(packed, size, column * rows + row);
        add_hash(&matrix->transposed, hash);
        if (rows > columns)
            add_hash(&matrix->own, hash);
    }
}

/* What has to be in memory at once: a row of tiles, or one tile if that is a single row high. */
static struct matrix_view next_band(const struct matrix *matrix)
{
    uint64_t left = matrix->own.columns - matrix->column;
    struct matrix_view band = {
        .rows = (size_t)MIN(matrix->tile_rows, matrix->own.rows - matrix->row),
        .columns = (size_t)(matrix->tile_rows == 1 ? MIN(matrix->tile_columns, left) : left),
        .width = (size_t)matrix->own.width,
    };

    band.pitch = band.columns * band.width;
    return band;
}

static void hash_band(struct matrix *matrix, struct matrix_view band)
{
    for (size_t at = 0; at < band.columns; at += (size_t)matrix->tile_columns) {
        struct matrix_view tile = band;

        tile.bytes += at * band.width;
        tile.columns = (size_t)MIN(matrix->tile_columns, band.columns - at);
        hash_tile(matrix, tile, matrix->column + at);
    }
    matrix->column = (matrix->column + band.columns) % matrix->own.columns;
    matrix->row += matrix->column ? 0 : band.rows;
}

bool matrix_add(struct matrix *matrix, struct span bytes)
{
    struct buffer *pending = &matrix->pending;

    while (matrix->present && bytes.size) {
        struct matrix_view band = next_band(matrix);
        size_t size = band.rows * band.pitch, taken = MIN(size - pending->size, bytes.size);

        if (taken < size && !buffer_append(pending, bytes.bytes, taken))
            return false;
        if (taken == size || pending->size == size) {
            band.bytes = taken == size ? bytes.bytes : pending->data;
            hash_band(matrix, band);
            pending->size = 0;
        }
        span_skip(&bytes, taken);
    }
    return true;
}
