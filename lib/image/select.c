/* The search for references runs on all the tiles of a strip at once, and so does costing them
 * alone. Costing them in the stream goes tile by tile, with the candidates side by side.
 *
 * Greedy choices can add up to a loss: a tile that is cheap now may be one that later tiles cannot
 * match. So in the stream each strip competes with its plain forms, and at the end so does the
 * whole. */
#include "image/select.h"

#include <stdlib.h>

#include "codec/pack.h"
#include "image/search.h"
#include "options.h"
#include "spool.h"
#include "workers.h"

enum {
    TILE_HISTORY = 4 << 10, /* it is packed again for every candidate, so it sets the speed */
    STRIP_HISTORY = 64 << 10,
    SPOOL_MEMORY = 2 << 20,
    KNOWN_COSTS = 1 << 16,
    COST_BITS = 28, /* enough for the largest tile */
};

/* The forms of a strip or a stream. Those of the plain modes are numbered as these are. */
enum { CHOSEN = TILE_MED + 1, FORMS };

struct candidates {
    struct choice choices[TILE_MED + 1 + SHORTLIST_LIMIT];
    uint64_t costs[TILE_MED + 1 + SHORTLIST_LIMIT];
    size_t count;
};

struct form {
    bool used;
    struct buffer strip;
    uint64_t strip_tiles[FAMILIES], cost;
    struct tile_output stream;
};

struct selector {
    const struct tiling *tiling;
    const struct tile_options *options;
    struct tile_output *output;
    struct backend probe, whole; /* for tiles and strips, and for streams */
    struct shape shape;
    struct ring ring;
    struct search search;

    uint64_t first;                /* tile of this strip */
    size_t across, current;        /* tiles in it, and the one being costed in the stream */
    struct candidates *candidates; /* of each */
    struct form forms[FORMS];
    struct buffer history;               /* the end of the chosen stream */
    _Atomic uint64_t known[KNOWN_COSTS]; /* costs alone, under the top bits of their hashes */
};

static struct span tail_of(const struct buffer *buffer, size_t size)
{
    size = MIN(size, buffer->size);
    return (struct span){size ? (uint8_t *)buffer->data + buffer->size - size : NULL, size};
}

static bool append_tail(struct buffer *to, const struct buffer *from, size_t size)
{
    struct span tail = tail_of(from, size);

    return buffer_append(to, tail.bytes, tail.size);
}

/* Flat and repeated tiles make the same records again and again. */
static bool cost_alone(struct selector *selector, const struct buffer *record, uint64_t *cost)
{
    uint64_t hash = hash_bytes(record->data, record->size), mask = ((uint64_t)1 << COST_BITS) - 1;
    _Atomic uint64_t *slot = &selector->known[hash % KNOWN_COSTS];
    uint64_t known = *slot;

    *cost = known & mask;
    if (known && known >> COST_BITS == hash >> COST_BITS)
        return true;
    if (!pack_bytes(&selector->probe, tail_of(record, SIZE_MAX), cost))
        return false;
    *slot = (hash & ~mask) | (*cost & mask);
    return true;
}

static bool cost_candidate(struct selector *selector, size_t tile, size_t number)
{
    struct candidates *candidates = &selector->candidates[tile];
    const struct buffer *written = &selector->forms[CHOSEN].strip;
    bool in_stream = selector->options->in_stream;
    struct buffer bytes = {0};

    bool good = (!in_stream || (append_tail(&bytes, &selector->history,
                                            TILE_HISTORY - MIN(written->size, TILE_HISTORY)) &&
                                append_tail(&bytes, written, TILE_HISTORY))) &&
                tile_append_record(&bytes, &selector->ring, selector->first + tile,
                                   candidates->choices[number], &selector->shape) &&
                (in_stream ? pack_bytes(&selector->probe, tail_of(&bytes, SIZE_MAX),
                                        &candidates->costs[number])
                           : cost_alone(selector, &bytes, &candidates->costs[number]));
    buffer_free(&bytes);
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

static bool add_record(struct selector *selector, struct form *form, size_t tile,
                       struct choice choice)
{
    form->strip_tiles[choice.mode < TILE_REF    ? choice.mode
                      : choice.mode < TILE_GEOM ? FAMILY_REF
                                                : FAMILY_GEOM]++;
    return tile_append_record(&form->strip, &selector->ring, selector->first + tile, choice,
                              &selector->shape);
}

/* The first of equals wins, so a plain mode beats a reference that saves nothing. */
static bool choose_tile(struct selector *selector, size_t tile)
{
    const struct candidates *candidates = &selector->candidates[tile];
    size_t best = 0;

    selector->current = tile;
    if (selector->options->in_stream && candidates->count > 1 &&
        !workers_each(candidates->count, options.jobs, cost_current, selector))
        return false;
    for (size_t i = 1; i < candidates->count; i++)
        best = candidates->costs[i] < candidates->costs[best] ? i : best;
    for (unsigned mode = TILE_LITERAL; mode <= TILE_MED; mode++)
        if (selector->forms[mode].used && !add_record(selector, &selector->forms[mode], tile,
                                                      (struct choice){.mode = (uint8_t)mode}))
            return false;
    return add_record(selector, &selector->forms[CHOSEN], tile, candidates->choices[best]);
}

static bool cost_strip(void *context, size_t number)
{
    struct selector *selector = context;
    struct form *form = &selector->forms[number];
    struct buffer bytes = {0};

    bool good =
        !form->used || (append_tail(&bytes, &selector->history, SIZE_MAX) &&
                        append_tail(&bytes, &form->strip, SIZE_MAX) &&
                        pack_bytes(&selector->probe, tail_of(&bytes, SIZE_MAX), &form->cost));
    buffer_free(&bytes);
    return good;
}

static bool cost_stream(void *context, size_t number)
{
    struct selector *selector = context;
    struct form *form = &selector->forms[number];

    return !form->used || pack_spool(&selector->whole, form->stream.spool, &form->cost);
}

static struct form *cheapest(struct selector *selector)
{
    struct form *best = &selector->forms[CHOSEN];

    for (size_t i = CHOSEN; i-- > 0;)
        best = selector->forms[i].used && selector->forms[i].cost <= best->cost
                   ? &selector->forms[i]
                   : best;
    return best;
}

static bool write_strip(struct tile_output *output, const struct form *form)
{
    for (size_t family = 0; family < FAMILIES; family++)
        output->tiles[family] += form->strip_tiles[family];
    return tile_output_write(output, tail_of(&form->strip, SIZE_MAX));
}

static bool settle_strip(struct selector *selector)
{
    struct buffer *history = &selector->history;

    if (!selector->options->in_stream)
        return write_strip(selector->output, &selector->forms[CHOSEN]);
    if (!workers_each(FORMS, options.jobs, cost_strip, selector))
        return false;
    const struct form *best = cheapest(selector);
    for (struct form *form = selector->forms; form < selector->forms + FORMS; form++)
        if (form->used &&
            !write_strip(&form->stream, form == &selector->forms[CHOSEN] ? best : form))
            return false;
    if (!append_tail(history, &best->strip, STRIP_HISTORY))
        return false;
    if (history->size > STRIP_HISTORY) {
        memmove(history->data, (uint8_t *)history->data + history->size - STRIP_HISTORY,
                STRIP_HISTORY);
        history->size = STRIP_HISTORY;
    }
    return true;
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
    for (struct form *form = selector->forms; form < selector->forms + FORMS; form++) {
        form->strip.size = 0;
        memset(form->strip_tiles, 0, sizeof form->strip_tiles);
    }
    if (!selector->candidates &&
        !(selector->candidates = allocate(selector->across, sizeof *selector->candidates)))
        return false;
    bool good = cut_tiles(selector, strip) &&
                workers_each(selector->across, options.jobs, find_candidates, selector);
    for (size_t tile = 0; good && tile < selector->across; tile++)
        good = choose_tile(selector, tile);
    return good && settle_strip(selector);
}

bool selector_finish(struct selector *selector)
{
    return !selector->options->in_stream ||
           (workers_each(FORMS, options.jobs, cost_stream, selector) &&
            tile_output_append(selector->output, &cheapest(selector)->stream));
}

/* A plain form has the header that its mode alone would get, so that it is that very stream. */
static bool open_forms(struct selector *selector, bool headed)
{
    for (size_t i = 0; i < FORMS; i++) {
        struct form *form = &selector->forms[i];
        struct tiling tiling = *selector->tiling;

        tiling.reach = i == CHOSEN ? tiling.reach : 0;
        form->used = i == CHOSEN || selector->options->allowed[i];
        form->stream.spool = spool_create(SPOOL_MEMORY);
        if (!form->stream.spool || (headed && !tile_output_header(&form->stream, &tiling)))
            return false;
    }
    return true;
}

struct selector *selector_open(const struct tiling *tiling, const struct tile_options *tile_options,
                               struct tile_output *output, bool headed)
{
    struct selector *selector = allocate(1, sizeof *selector);

    if (!selector)
        return NULL;
    selector->tiling = tiling;
    selector->options = tile_options;
    selector->output = output;
    selector->probe = pack_probe(tile_options->backend);
    selector->shape = tiling_plane(tiling);
    selector->across = tiling_across(tiling);
    selector->whole = tile_options->backend;
    if (!headed)
        selector->whole.geometry = (struct tiling){selector->shape, .tile = tiling->tile};
    selector->search = (struct search){&selector->ring,
                                       tiling->reach,
                                       tiling->shape.maxval,
                                       tile_options->allowed[FAMILY_REF],
                                       tile_options->allowed[FAMILY_GEOM],
                                       tile_options->shortlist};
    if (ring_open(&selector->ring, tiling->reach + selector->across) &&
        (tile_options->in_stream ? open_forms(selector, headed)
                                 : !headed || tile_output_header(output, tiling)))
        return selector;
    selector_close(selector);
    return NULL;
}

void selector_close(struct selector *selector)
{
    if (!selector)
        return;
    for (size_t i = 0; i < FORMS; i++) {
        buffer_free(&selector->forms[i].strip);
        source_close(selector->forms[i].stream.spool);
    }
    ring_close(&selector->ring);
    buffer_free(&selector->history);
    free(selector->candidates);
    free(selector);
}
