#include "stats/transpose.h"

#include <string.h>

#include "base/error.h"
#include "base/machine.h"

/* Both sides of a tile stay in the level 1 cache. */
enum { TILE = 32, VECTOR = 16 };

KERNEL_BODY void transpose_plain(const uint8_t *from, size_t from_pitch, size_t rows,
                                 size_t columns, size_t width, uint8_t *to, size_t pitch)
{
    for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < rows; row++)
            memcpy(to + column * pitch + row * width, from + row * from_pitch + column * width,
                   width);
}

#if X86_KERNELS
#include <emmintrin.h>

KERNEL_BODY __m128i interleave(__m128i a, __m128i b, size_t width, bool high)
{
    return width == 1   ? high ? _mm_unpackhi_epi8(a, b) : _mm_unpacklo_epi8(a, b)
             : width == 2 ? high ? _mm_unpackhi_epi16(a, b) : _mm_unpacklo_epi16(a, b)
             : width == 4 ? high ? _mm_unpackhi_epi32(a, b) : _mm_unpacklo_epi32(a, b)
             : high ? _mm_unpackhi_epi64(a, b)
                        : _mm_unpacklo_epi64(a, b);
}

/* A square of one vector per row. log2(side) perfect shuffles of its values transpose it. */
KERNEL_BODY void transpose_square(const uint8_t *from, size_t from_pitch, size_t width, uint8_t *to,
                                  size_t pitch)
{
    const size_t side = VECTOR / width, rounds = (size_t)__builtin_ctz((unsigned)side);
    __m128i rows[2][VECTOR];

#pragma GCC unroll 16
    for (size_t i = 0; i < side; i++)
        rows[0][i] = _mm_loadu_si128((const void *)(from + i * from_pitch));
#pragma GCC unroll 4
    for (size_t round = 0; round < rounds; round++)
#pragma GCC unroll 16
        for (size_t i = 0; i < side; i++)
            rows[~round & 1][i] =
                interleave(rows[round & 1][i / 2], rows[round & 1][(i + side) / 2], width, i & 1);
#pragma GCC unroll 16
    for (size_t i = 0; i < side; i++)
        _mm_storeu_si128((void *)(to + i * pitch), rows[rounds & 1][i]);
}
#else
KERNEL_BODY void transpose_square(const uint8_t *from, size_t from_pitch, size_t width, uint8_t *to,
                                  size_t pitch)
{
    transpose_plain(from, from_pitch, VECTOR / width, VECTOR / width, width, to, pitch);
}
#endif

KERNEL_BODY void transpose_tile(const uint8_t *from, size_t from_pitch, size_t width, uint8_t *to,
                                size_t pitch)
{
    for (size_t column = 0; column < TILE; column += VECTOR / width)
        for (size_t row = 0; row < TILE; row += VECTOR / width)
            transpose_square(from + row * from_pitch + column * width, from_pitch, width,
                             to + column * pitch + row * width, pitch);
}

KERNEL_BODY void transpose(struct matrix_view from, size_t width, bool vectors, uint8_t *to,
                           size_t pitch)
{
    for (size_t row = 0; row < from.rows; row += TILE)
        for (size_t column = 0; column < from.columns; column += TILE) {
            size_t rows = MIN(TILE, from.rows - row), columns = MIN(TILE, from.columns - column);
            const uint8_t *source = from.bytes + row * from.pitch + column * width;
            uint8_t *target = to + column * pitch + row * width;

            if (vectors && rows == TILE && columns == TILE)
                transpose_tile(source, from.pitch, width, target, pitch);
            else
                transpose_plain(source, from.pitch, rows, columns, width, target, pitch);
        }
}

void matrix_transpose(struct matrix_view from, uint8_t *to, size_t pitch)
{
    if (from.width == 1)
        transpose(from, 1, true, to, pitch);
    else if (from.width == 2)
        transpose(from, 2, true, to, pitch);
    else if (from.width == 4)
        transpose(from, 4, true, to, pitch);
    else if (from.width == 8)
        transpose(from, 8, true, to, pitch);
    else
        transpose(from, from.width, false, to, pitch);
}
