/* Photograph or graphics? Noise makes each patch of a photograph unique, while graphics repeat
 * theirs, or have few colours. Blank patches cost little either way, and are passed over. */
#include "band.h"
#include "base/error.h"
#include "base/hash.h"

enum {
    ROW_STEP = 6,    /* one row in so many is looked at, and every other pixel of that */
    PATCH_BYTES = 8, /* in each of two rows */
    TABLE_BITS = 13,
    KEPT_SHARE = 4, /* of the sharp patches, so that the table remembers distant ones */
};

/* In thousandths of the patches. Photographs stay under 3 for repeats, and under 110 for straight
 * patches; in colour they have over 150 colours. */
enum {
    SOME_REPEATS = 15,
    MANY_REPEATS = 45,
    SOME_STRAIGHT = 140,
    MANY_STRAIGHT = 200,
    CUTOUT_STRAIGHT = 40, /* in place of SOME_STRAIGHT on a blank background, as in a sprite */
    FEW_COLORS = 60,
    SOME_COLORS = 150,
};

enum { DITHER_COLORS = 32 }; /* up to which a photograph may have been dithered or posterized */

struct census {
    uint32_t patches; /* that are not blank */
    uint32_t blanks;
    uint32_t straight; /* the same in both rows, or along the row */
    uint32_t sharp_repeats, colors;
    bool has_color;
    uint16_t seen_patches[1 << TABLE_BITS], seen_colors[1 << TABLE_BITS];
};

/* Returns whether the hash was there. A collision replaces the older one. */
static inline bool insert(uint16_t table[1 << TABLE_BITS], uint64_t hash)
{
    uint16_t *entry = &table[hash >> (64 - TABLE_BITS)], check = (uint16_t)(hash >> 32) | 1;
    bool found = *entry == check;

    *entry = check;
    return found;
}

/* Byte by byte, modulo 256. */
static inline uint64_t subtract(uint64_t a, uint64_t b)
{
    uint64_t tops = 0x8080808080808080;

    return ((a | tops) - (b & ~tops)) ^ ((a ^ ~b) & tops);
}

/* Whether a byte is 8 or more from 0. Smooth patches repeat by chance, in photographs too. */
static inline bool is_sharp(uint64_t differences)
{
    return (differences ^ differences << 1) & 0xf0f0f0f0f0f0f0f0;
}

static void count_row(struct census *census, const struct band *band, size_t y)
{
    const uint8_t *row = band_row(band, y), *above = band_row(band, y - 1);
    size_t pixel = band_pixel_bytes(band), size = (size_t)(row - above);
    size_t green = band->shape.channels >= 3 ? shape_sample_bytes(&band->shape) : 0;

    for (size_t at = 0; at + pixel + PATCH_BYTES <= size; at += 2 * pixel) {
        uint64_t here = load_le(row + at, PATCH_BYTES), up = load_le(above + at, PATCH_BYTES);
        uint64_t next = load_le(row + at + pixel, PATCH_BYTES);

        if (here == up && here == next) {
            census->blanks++;
            continue;
        }
        uint64_t hash = hash_add(here * HASH_GOLDEN, up);

        census->patches++;
        census->straight += (here == up) | (here == next);
        census->colors += !insert(census->seen_colors, hash_add(0, here << (64 - 8 * pixel)));
        census->has_color |= row[at] != row[at + green];
        if (is_sharp(subtract(here, up)) & ((hash >> 48) % KEPT_SHARE == 0))
            census->sharp_repeats += KEPT_SHARE * insert(census->seen_patches, hash);
    }
}

static bool has_blanks(const struct census *census)
{
    return 3 * (uint64_t)census->blanks > census->patches;
}

/* Straight patches with no repeats may also be the smooth parts of a photograph. */
static enum content_kind kind_of(const struct census *census)
{
    if (!census->patches)
        return CONTENT_GRAPHICS;
    uint64_t repeats = UINT64_C(1000) * census->sharp_repeats / census->patches;
    uint64_t straight = UINT64_C(1000) * census->straight / census->patches;
    uint64_t colors = UINT64_C(1000) * census->colors / census->patches;

    if (repeats >= MANY_REPEATS || (repeats >= SOME_REPEATS && straight >= MANY_STRAIGHT) ||
        (census->has_color && colors < FEW_COLORS))
        return CONTENT_GRAPHICS;
    if (repeats >= SOME_REPEATS ||
        straight >= (has_blanks(census) ? CUTOUT_STRAIGHT : SOME_STRAIGHT) ||
        (census->has_color && colors < SOME_COLORS) || census->colors <= DITHER_COLORS)
        return CONTENT_UNSURE;
    return CONTENT_PHOTO;
}

struct content content_of(const struct band *band)
{
    struct census census = {.has_color = band->is_indexed};

    for (size_t top = 1; top < band->shape.height; top += ROW_STEP)
        count_row(&census, band, top + splitmix64(top) % MIN(ROW_STEP, band->shape.height - top));
    enum content_kind kind = kind_of(&census);

    return (struct content){
        .kind = kind == CONTENT_PHOTO && band->is_indexed ? CONTENT_UNSURE : kind,
        .colors = census.colors,
        .has_color = census.has_color,
        .has_blanks = has_blanks(&census),
    };
}
