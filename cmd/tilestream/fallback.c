#include "fallback.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/workers.h"
#include "codec/history.h"
#include "codec/pack.h"

enum { HISTORY = 64 << 10, SPOOL_MEMORY = 2 << 20 };

/* The forms of a strip or a stream. Those of the plain modes have the numbers of their modes. */
enum { CHOSEN = TILE_MED + 1, FORMS };

struct form {
    const struct coded_strip *strip; /* NULL for a mode that is not allowed */
    uint64_t cost;
    struct tile_output stream;
};

struct fallback {
    int threads;
    struct tiling plane;
    struct backend whole; /* for streams */
    struct form forms[FORMS];
    struct coded_strip plain[CHOSEN];
    struct history history; /* for strips */
};

bool coded_strip_write(const struct coded_strip *strip, struct tile_output *output)
{
    for (size_t family = 0; family < FAMILIES; family++)
        output->tiles[family] += strip->tiles[family];
    return sink_write(output->sink, strip->records.data, strip->records.size);
}

static bool cost_strip(void *context, size_t number)
{
    struct fallback *fallback = context;
    struct form *form = &fallback->forms[number];

    return !form->strip ||
           history_cost(&fallback->history, buffer_span(&form->strip->records), &form->cost);
}

static bool cost_stream(void *context, size_t number)
{
    struct fallback *fallback = context;
    struct form *form = &fallback->forms[number];

    return !form->strip || pack_spool(&fallback->whole, form->stream.spool, &form->cost);
}

static const struct form *cheapest(const struct fallback *fallback)
{
    const struct form *best = &fallback->forms[CHOSEN];

    for (size_t i = CHOSEN; i-- > 0;)
        if (fallback->forms[i].strip && fallback->forms[i].cost <= best->cost)
            best = &fallback->forms[i];
    return best;
}

bool fallback_add(struct fallback *fallback, const struct strip *strip,
                  const struct coded_strip *chosen)
{
    fallback->forms[CHOSEN].strip = chosen;
    for (enum tile_mode mode = TILE_LITERAL; mode <= TILE_MED; mode++) {
        struct buffer *records = &fallback->plain[mode].records;

        records->size = 0;
        if (fallback->forms[mode].strip &&
            !strip_write_plain(strip, fallback->plane.tile, mode, buffer_sink(records)))
            return false;
    }
    if (!history_prepare(&fallback->history, chosen->records.size) ||
        !workers_each(FORMS, fallback->threads, cost_strip, fallback))
        return false;
    const struct coded_strip *best = cheapest(fallback)->strip;
    for (size_t i = 0; i < FORMS; i++) {
        struct form *form = &fallback->forms[i];

        if (form->strip && !coded_strip_write(i == CHOSEN ? best : form->strip, &form->stream))
            return false;
    }
    return history_add(&fallback->history, buffer_span(&best->records), HISTORY);
}

struct span fallback_history(const struct fallback *fallback)
{
    return buffer_span(&fallback->history.bytes);
}

bool fallback_finish(struct fallback *fallback, struct tile_output *output)
{
    return workers_each(FORMS, fallback->threads, cost_stream, fallback) &&
           tile_output_append(output, &cheapest(fallback)->stream);
}

/* A plain form has the header that its mode alone would get, so that it is that very stream. */
static bool open_forms(struct fallback *fallback, const struct tiling *tiling, bool headed)
{
    for (size_t i = 0; i < FORMS; i++) {
        struct tile_output *stream = &fallback->forms[i].stream;
        struct tiling header = *tiling;

        header.reach = i == CHOSEN ? tiling->reach : 0;
        if (!tile_output_spool(stream, SPOOL_MEMORY) ||
            (headed && !tile_output_header(stream, &header)))
            return false;
    }
    return true;
}

struct fallback *fallback_open(const struct tiling *tiling, const struct tile_options *options,
                               bool headed)
{
    struct fallback *fallback = allocate(1, sizeof *fallback);

    if (!fallback)
        return NULL;
    fallback->threads = options->threads;
    fallback->plane = (struct tiling){tiling_plane(tiling), .tile = tiling->tile};
    fallback->history.backend = pack_probe(options->backend);
    fallback->whole = options->backend;
    fallback->whole.hint = headed ? NULL : &fallback->plane;
    for (size_t mode = TILE_LITERAL; mode <= TILE_MED; mode++) {
        fallback->plain[mode].tiles[mode] = tiling_across(tiling);
        fallback->forms[mode].strip = options->allowed[mode] ? &fallback->plain[mode] : NULL;
    }
    if (open_forms(fallback, tiling, headed))
        return fallback;
    fallback_close(fallback);
    return NULL;
}

void fallback_close(struct fallback *fallback)
{
    if (!fallback)
        return;
    for (size_t i = 0; i < FORMS; i++)
        source_close(fallback->forms[i].stream.spool);
    for (size_t i = 0; i < CHOSEN; i++)
        buffer_free(&fallback->plain[i].records);
    history_free(&fallback->history);
    free(fallback);
}
