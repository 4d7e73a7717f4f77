#include "pack.h"

#include "base/error.h"
#include "fast/fast.h"
#include "file.h"
#include "io/spool.h"
#include "search.h"

enum { FAST_SPOOL_MEMORY = 16 << 20 };

static bool ranks_have_color(const struct png_metadata *metadata)
{
    const struct png_palette *palette = ranked_palette(metadata);

    for (size_t i = 0; palette && i < palette->count; i++)
        if (palette->alphas || memcmp(palette->entries[i], palette->entries[i] + 1, 2) != 0)
            return true;
    return false;
}

/* `rows` is the image itself, or a copy of its samples. */
static bool pack_fast(const struct image *image, struct image *rows, struct tpk_header *header,
                      struct budget budget, struct source **pixels)
{
    return (*pixels = spool_create(FAST_SPOOL_MEMORY)) &&
           fast_pack(rows, ranks_have_color(image->metadata), &header->window_bits, budget,
                     spool_sink(*pixels));
}

/* `fast` is the header with which that profile is tried too, or NULL. */
static bool pack_searched(struct image *image, const struct tpk_options *options,
                          struct tpk_header *fast, struct sink sink)
{
    struct search search = {.options = options};
    struct picture_reader reader = {0};
    struct source *fast_pixels = NULL;
    bool good = search_run(&search, image) &&
                (!fast || (picture_open(&reader, &search.whole) &&
                           pack_fast(image, &reader.image, fast, options->budget, &fast_pixels)));

    good = good && (fast && fast_pixels->size < search.packed->size
                        ? tpk_write(*fast, image->metadata, fast_pixels, sink)
                        : tpk_write(search.winner->header, image->metadata, search.packed, sink));
    source_close(fast_pixels);
    picture_close(&reader);
    search_end(&search);
    return good;
}

/* Where the memory is too little for the fast coders, zlib may still fit. */
bool tpk_pack(struct image *image, const struct tpk_options *options, struct sink sink)
{
    struct tpk_header header = {
        .shape = image->shape, .backend = TPK_FAST, .window_bits = fast_band_bits(&image->shape)};
    bool fast = options->tries_fast && tpk_fit(&header, options->memory);
    struct source *pixels = NULL;

    if (options->profile != PROFILE_FAST || !fast)
        return pack_searched(image, options, fast ? &header : NULL, sink);
    bool good = pack_fast(image, image, &header, options->budget, &pixels) &&
                tpk_write(header, image->metadata, pixels, sink);
    source_close(pixels);
    return good;
}

bool tpk_map(struct image *image, const struct tpk_options *options, tile_cost_use *use,
             void *context)
{
    struct search search = {.options = options};
    bool good =
        search_run(&search, image) &&
        (search.winner->header.backend == TPK_MIX
             ? plan_map(search.winner, &search.whole, use, context)
             : fail("is smallest under %s, which cannot tell the bits of a tile; -b mix can",
                    tpk_backend(&search.winner->header).name));

    search_end(&search);
    return good;
}
