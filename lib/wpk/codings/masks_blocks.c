/* Taking quantized blocks apart for the masks coding, and putting them together. */
#include "base/bits.h"
#include "base/byteorder.h"
#include "base/machine.h"
#include "wpk/codings/masks.h"

#if X86_KERNELS
#include <immintrin.h>
#endif

enum { ROW = 32 };

typedef uint64_t row __attribute__((vector_size(ROW)));

/* The lowest bit of each value in a word. */
KERNEL_BODY uint64_t each_value(unsigned width)
{
    return 255 / ((1u << width) - 1) * EACH_BYTE;
}

/* XORs each value's top bit into the bit below, which then tells the outer half from the inner. */
KERNEL_BODY void xor_top_bits(row *rows, unsigned width)
{
#pragma GCC unroll 8
    for (unsigned i = 0; i < width; i++)
        rows[i] ^= rows[i] >> 1 & each_value(width) << (width - 2);
}

/* There are `width` rows. Swaps bit j of row width - 2 with bit width - 2 of row j, for each value.
 */
KERNEL_BODY void swap_mask_bits(row *rows, unsigned width)
{
    unsigned outer = width - 2;
    row own = rows[outer];

#pragma GCC unroll 8
    for (unsigned i = 0; i < width; i++) {
        row differing = (rows[i] >> outer ^ own >> i) & each_value(width);

        if (i != outer) {
            rows[i] ^= differing << outer;
            rows[outer] ^= differing << i;
        }
    }
}

/* Of each row, `size` bytes count. */
KERNEL_BODY void split_rows(row *rows, unsigned width, size_t size, uint8_t *mask, uint8_t *raw)
{
    xor_top_bits(rows, width);
    swap_mask_bits(rows, width);
#pragma GCC unroll 8
    for (size_t i = 0; i < width; i++)
        memcpy(i == width - 2 ? mask : raw + size * MIN(i, width - 2), &rows[i], size);
}

KERNEL_BODY void join_rows(row *rows, unsigned width, size_t size, const uint8_t *mask,
                           const uint8_t *raw)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < width; i++)
        memcpy(&rows[i], i == width - 2 ? mask : raw + size * MIN(i, width - 2), ROW);
    swap_mask_bits(rows, width);
    xor_top_bits(rows, width);
}

/* q8_0: a record is eight blocks. Each has a value of 127 or -127, its peak. That and its place
 * join the scale as side bytes, and the last value takes the place. */
enum { Q8_SIZE = 34, Q8_ROW = ROW - 1, Q8_RAW = 7 * Q8_ROW };
enum { SCALE_LOW, SCALE_HIGH, PLACE, PEAK, Q8_MASK };

/* The first, or 0 if there is none. */
KERNEL_BODY uint8_t find_peak(const uint8_t *values)
{
    uint8_t is_peak[ROW];
    uint64_t places = UINT64_C(1) << ROW;

#pragma omp simd
    for (size_t i = 0; i < ROW; i++)
        is_peak[i] = (values[i] == 127) | (values[i] == (uint8_t)-127);
#pragma GCC unroll 4
    for (size_t i = 0; i < ROW; i += 8)
        places |= (uint64_t)low_bit_of_each(load_le(is_peak + i, 8)) << i;
    return (uint8_t)(__builtin_ctzll(places) % ROW);
}

KERNEL_BODY void split_q8(struct records at)
{
    for (size_t record = 0; record < at.count; record++) {
        row rows[8];

        for (size_t i = 0; i < 8; i++, at.blocks += Q8_SIZE) {
            const uint8_t *values = at.blocks + 2;
            uint8_t place = find_peak(values);

            *at.planes[SCALE_LOW]++ = at.blocks[0];
            *at.planes[SCALE_HIGH]++ = at.blocks[1];
            *at.planes[PLACE]++ = place;
            *at.planes[PEAK]++ = values[place];
            memcpy(&rows[i], values, ROW);
            ((uint8_t *)&rows[i])[place] = values[Q8_ROW];
        }
        split_rows(rows, 8, Q8_ROW, at.planes[Q8_MASK] + record * Q8_ROW, at.raw + record * Q8_RAW);
    }
}

KERNEL_BODY void join_q8(struct records at)
{
    for (size_t record = 0; record < at.count; record++) {
        row rows[8];

        join_rows(rows, 8, Q8_ROW, at.planes[Q8_MASK] + record * Q8_ROW, at.raw + record * Q8_RAW);
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++, at.blocks += Q8_SIZE) {
            size_t block = 8 * record + i, place = at.planes[PLACE][block] % ROW;
            uint8_t *values = at.blocks + 2;

            at.blocks[0] = at.planes[SCALE_LOW][block];
            at.blocks[1] = at.planes[SCALE_HIGH][block];
            memcpy(values, &rows[i], ROW);
            values[Q8_ROW] = values[place];
            values[place] = at.planes[PEAK][block];
        }
    }
}

/* In the other types a record is one block. This is where it has its side bytes, the bytes that
 * stay raw, and the top bits of its values, which have `width` bits there. */
struct layout {
    size_t size, side_at, raw_at, raw, top_at;
    unsigned width;
    struct masks_form form;
};

static const struct layout q5_0 = {22, 0, 6, 16, 2, 1, {1, 16, 3, {1, 1, 4}}},
                           q5_1 = {24, 0, 8, 16, 4, 1, {1, 16, 5, {1, 1, 1, 1, 4}}},
                           q4_k = {144, 0, 0, 0, 16, 4, {1, 96, 8, {1, 1, 1, 1, 4, 4, 4, ROW}}},
                           q5_k = {176, 0, 48, 128, 16, 1, {1, 128, 8, {1, 1, 1, 1, 4, 4, 4, ROW}}},
                           q6_k = {210, 192, 0, 128, 128, 2, {1, 160, 4, {16, 1, 1, ROW}}};

/* q5_k has the top bits in one row, and the bits below them among the raw ones. */
KERNEL_BODY void fold_q5_k(const uint8_t *from, const uint8_t *low, uint8_t *to)
{
    row top, own;

    memcpy(&top, from, ROW);
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++) {
        memcpy(&own, low + i / 2 * ROW, ROW);
        top ^= (own >> (3 + i % 2 * 4) & EACH_BYTE) << i;
    }
    memcpy(to, &top, ROW);
}

/* q5_0 and q5_1 have the top bits in a word, and the low four of values i and i + 16 in byte i.
 * This gives bit 3 of each value. */
static inline uint32_t fourth_bits(const uint8_t *low)
{
    uint32_t bits = 0;

#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        bits |= (uint32_t)low_bit_of_each(load_le(low + i % 2 * 8, 8) >> (3 + i / 2 * 4)) << 8 * i;
    return bits;
}

#if X86_KERNELS
FOR_AVX2 static inline uint32_t fourth_bits_avx2(const uint8_t *low)
{
    __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)low));

    return (uint32_t)_mm256_movemask_epi8(_mm256_sllv_epi64(twice, _mm256_setr_epi64x(4, 4, 0, 0)));
}
#else
#define fourth_bits_avx2 fourth_bits
#endif

typedef uint32_t bit_finder(const uint8_t *low);

KERNEL_BODY void carry(uint8_t *in_block, uint8_t *apart, size_t size, bool joins)
{
    memcpy(joins ? in_block : apart, joins ? apart : in_block, size);
}

KERNEL_BODY void move_tops(struct layout type, uint8_t *tops, uint8_t *mask, uint8_t *raw,
                           bool joins, bit_finder *find)
{
    uint8_t *from = joins ? mask : tops, *to = joins ? tops : mask;
    row rows[4];

    if (type.raw < ROW && type.width == 1) {
        store_le32(to, load_le32(from) ^ find(raw));
    } else if (type.width == 1) {
        fold_q5_k(from, raw, to);
    } else {
        if (joins)
            join_rows(rows, type.width, ROW, mask, raw + type.raw);
#pragma GCC unroll 4
        for (size_t i = 0; i < type.width; i++)
            carry(tops + ROW * i, (uint8_t *)&rows[i], ROW, joins);
        if (!joins)
            split_rows(rows, type.width, ROW, mask, raw + type.raw);
    }
}

/* The same as move_blocks, in fewer stores. */
KERNEL_BODY void join_q5(struct layout type, struct records at, bit_finder *find)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < at.count; i++, at.blocks += type.size, at.raw += type.raw) {
        uint64_t head = load_le32(at.planes[type.top_at] + 4 * i) ^ find(at.raw);

#pragma GCC unroll 4
        for (size_t plane = type.top_at; plane--;)
            head = head << 8 | at.planes[plane][i];
        store_le(at.blocks, 8, head);
        memcpy(at.blocks + type.raw_at, at.raw, type.raw);
    }
}

KERNEL_BODY void move_blocks(struct layout type, struct records at, bool joins, bit_finder *find)
{
    const size_t *sizes = type.form.sizes, last = type.form.planes - 1;

    if (joins && type.raw < ROW && type.width == 1) {
        join_q5(type, at, find);
        return;
    }
    for (size_t i = 0; i < at.count; i++, at.blocks += type.size, at.raw += type.form.raw) {
        uint8_t *side = at.blocks + type.side_at;

#pragma GCC unroll 8
        for (size_t plane = 0; plane < last; side += sizes[plane++])
            carry(side, at.planes[plane] + i * sizes[plane], sizes[plane], joins);
        carry(at.blocks + type.raw_at, at.raw, type.raw, joins);
        move_tops(type, at.blocks + type.top_at, at.planes[last] + i * sizes[last], at.raw, joins,
                  find);
    }
}

/* Each type gets its own loop, in which its layout is constant. */
KERNEL_BODY void move(size_t size, struct records at, bool joins, bit_finder *find)
{
    if (size == Q8_SIZE && joins)
        join_q8(at);
    else if (size == Q8_SIZE)
        split_q8(at);
    else if (size == q5_0.size)
        move_blocks(q5_0, at, joins, find);
    else if (size == q5_1.size)
        move_blocks(q5_1, at, joins, find);
    else if (size == q4_k.size)
        move_blocks(q4_k, at, joins, find);
    else if (size == q5_k.size)
        move_blocks(q5_k, at, joins, find);
    else
        move_blocks(q6_k, at, joins, find);
}

FOR_AVX2 static void split_avx2(size_t size, struct records at)
{
    move(size, at, false, fourth_bits_avx2);
}

FOR_AVX2 static void join_avx2(size_t size, struct records at)
{
    move(size, at, true, fourth_bits_avx2);
}

void masks_split(const struct number_type *type, struct records records)
{
    if (machine_has_avx2())
        split_avx2(type->size, records);
    else
        move(type->size, records, false, fourth_bits);
}

void masks_join(const struct number_type *type, struct records records)
{
    if (machine_has_avx2())
        join_avx2(type->size, records);
    else
        move(type->size, records, true, fourth_bits);
}

/* A byte of q4_0 or q4_1 is two values already, and so quick enough by its fields. */
const struct masks_form *masks_form_of(const struct number_type *type)
{
    static const struct masks_form q8_0 = {8, Q8_RAW, 5, {8, 8, 8, 8, Q8_ROW}};
    static const struct layout *const others[] = {&q5_0, &q5_1, &q4_k, &q5_k, &q6_k};

    for (size_t i = 0; i < LENGTH(others); i++)
        if (type->size == others[i]->size)
            return &others[i]->form;
    return type->size == Q8_SIZE ? &q8_0 : NULL;
}
