/* Chooses each tile's mode. The search for references runs on all the tiles of a strip at once, and
 * so does costing them alone. Costing them in the stream goes tile by tile, with the candidates
 * side by side. */
#include "select.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/workers.h"
#include "codec/history.h"
#include "codec/pack.h"
#include "fallback.h"
#include "search.h"

enum {
    TILE_HISTORY = 4 << 10, /* most backends pack it again for every candidate */
    KNOWN_COSTS = 1 << 16,
    COST_BITS = 28, /* enough for the largest tile */
};

struct candidates {
    struct choice choices[TILE_MED + 1 + SHORTLIST_LIMIT];
    uint64_t costs[TILE_MED + 1 + SHORTLIST_LIMIT];
    size_t count;
};

struct selector {
    const struct tiling *tiling;
    const struct tile_options *options;
    struct tile_output *output;
    struct fallback *fallback; /* NULL unless tiles are costed in the stream */
    struct history history;    /* empty unless they are */
    struct shape shape;
    struct ring ring;
    struct search search;

    uint64_t first;                /* tile of this strip */
    size_t across, current;        /* tiles in it, and the one being costed in the stream */
    struct candidates *candidates; /* of each */
    struct coded_strip chosen;
    _Atomic uint64_t known[KNOWN_COSTS]; /* costs alone, under the top bits of their hashes */
};

/* Flat and repeated tiles make the same records again and again. */
static bool cost_alone(struct selector *selector, const struct buffer *record, uint64_t *cost)
{
    uint64_t hash = hash_bytes(record->data, record->size), mask = ((uint64_t)1 << COST_BITS) - 1;
    _Atomic uint64_t *slot = &selector->known[hash % KNOWN_COSTS];
    uint64_t known = *slot;

    *cost = known & mask;
    if (known && known >> COST_BITS == hash >> COST_BITS)
        return true;
    if (!pack_bytes(&selector->history.backend, buffer_span(record), cost))
        return false;
    *slot = (hash & ~mask) | (*cost & mask);
    return true;
}

static bool cost_candidate(struct selector *selector, size_t tile, size_t number)
{
    struct candidates *candidates = &selector->candidates[tile];
    uint64_t *cost = &candidates->costs[number];
    struct buffer record = {0};

    bool good = tile_append_record(&record, &selector->ring, selector->first + tile,
                                   candidates->choices[number], &selector->shape) &&
                (selector->fallback ? history_cost(&selector->history, buffer_span(&record), cost)
                                    : cost_alone(selector, &record, cost));
    buffer_free(&record);
    return good;
}

static bool cost_current(void *context, size_t number)
{
    struct selector *selector = context;

    return cost_candidate(selector, selector->current, number);
}

static bool find_candidates(void *context, size_t tile)
{
    struct selector *selector = context;
    struct candidates *candidates = &selector->candidates[tile];
    size_t plain = 0, found = 0;

    for (unsigned mode = TILE_LITERAL; mode <= TILE_MED; mode++)
        if (selector->options->allowed[mode])
            candidates->choices[plain++] = (struct choice){.mode = (uint8_t)mode};
    bool good =
        search_tile(&selector->search, selector->first + tile, candidates->choices + plain, &found);
    candidates->count = plain + found;
    for (size_t i = 0;
         good && !selector->options->in_stream && candidates->count > 1 && i < candidates->count;
         i++)
        good = cost_candidate(selector, tile, i);
    return good;
}

static bool add_record(struct selector *selector, size_t tile, struct choice choice)
{
    struct buffer *records = &selector->chosen.records;
    size_t start = records->size;

    selector->chosen.tiles[choice.mode < TILE_REF    ? choice.mode
                           : choice.mode < TILE_GEOM ? FAMILY_REF
                                                     : FAMILY_GEOM]++;
    return tile_append_record(records, &selector->ring, selector->first + tile, choice,
                              &selector->shape) &&
           (!selector->fallback ||
            history_add(&selector->history,
                        (struct span){(uint8_t *)records->data + start, records->size - start},
                        TILE_HISTORY));
}

/* The first of equals wins, so a plain mode beats a reference that saves nothing. */
static bool choose_tile(struct selector *selector, size_t tile)
{
    const struct candidates *candidates = &selector->candidates[tile];
    size_t best = 0, samples = tile_samples(ring_at(&selector->ring, selector->first + tile));
    /* Counting zlib's size of a small tile takes about as long as starting a thread. */
    bool quick = pack_is_counted(&selector->history.backend) && samples < TILE_HISTORY;

    selector->current = tile;
    if (selector->options->in_stream && candidates->count > 1 &&
        !(history_prepare(&selector->history, samples) &&
          workers_each(candidates->count, quick ? 1 : selector->options->threads, cost_current,
                       selector)))
        return false;
    for (size_t i = 1; i < candidates->count; i++)
        best = candidates->costs[i] < candidates->costs[best] ? i : best;
    return add_record(selector, tile, candidates->choices[best]);
}

static bool cut_tiles(struct selector *selector, const struct strip *strip)
{
    for (size_t i = 0; i < selector->across; i++) {
        struct tile *tile = ring_start(&selector->ring, selector->tiling, selector->first + i);

        if (!tile)
            return false;
        size_t length = (size_t)tile->width * tile->channels,
               left = i * selector->tiling->tile * tile->channels;
        for (unsigned base = 0; base < BASES; base++)
            for (size_t y = 0; y < tile->height; y++)
                memcpy(tile->values[base] + y * length, strip_row(strip, base, y) + left,
                       length * sizeof(uint16_t));
        search_prepare(tile);
    }
    return true;
}

bool selector_add(struct selector *selector, const struct strip *strip)
{
    selector->first = strip->first_tile;
    selector->chosen.records.size = 0;
    memset(selector->chosen.tiles, 0, sizeof selector->chosen.tiles);
    if (!selector->candidates &&
        !(selector->candidates = allocate(selector->across, sizeof *selector->candidates)))
        return false;
    selector->history.bytes.size = 0;
    bool good =
        (!selector->fallback ||
         history_add(&selector->history, fallback_history(selector->fallback), TILE_HISTORY)) &&
        cut_tiles(selector, strip) &&
        workers_each(selector->across, selector->options->threads, find_candidates, selector);
    for (size_t tile = 0; good && tile < selector->across; tile++)
        good = choose_tile(selector, tile);
    return good && (selector->fallback ? fallback_add(selector->fallback, strip, &selector->chosen)
                                       : coded_strip_write(&selector->chosen, selector->output));
}

bool selector_finish(struct selector *selector)
{
    return !selector->fallback || fallback_finish(selector->fallback, selector->output);
}

struct selector *selector_open(const struct tiling *tiling, const struct tile_options *options,
                               struct tile_output *output, bool headed)
{
    struct selector *selector = allocate(1, sizeof *selector);

    if (!selector)
        return NULL;
    selector->tiling = tiling;
    selector->options = options;
    selector->output = output;
    selector->history.backend = pack_probe(options->backend);
    selector->shape = tiling_plane(tiling);
    selector->across = tiling_across(tiling);
    selector->search = (struct search){
        .ring = &selector->ring,
        .reach = tiling->reach,
        .maxval = tiling->shape.maxval,
        .refs = options->allowed[FAMILY_REF],
        .geoms = options->allowed[FAMILY_GEOM],
        .shortlist = options->shortlist,
    };
    if (ring_open(&selector->ring, tiling->reach + selector->across) &&
        (options->in_stream ? (selector->fallback = fallback_open(tiling, options, headed)) != NULL
                            : !headed || tile_output_header(output, tiling)))
        return selector;
    selector_close(selector);
    return NULL;
}

void selector_close(struct selector *selector)
{
    if (!selector)
        return;
    fallback_close(selector->fallback);
    history_free(&selector->history);
    ring_close(&selector->ring);
    buffer_free(&selector->chosen.records);
    free(selector->candidates);
    free(selector);
}
