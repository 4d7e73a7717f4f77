#include "codec/deflate/join.h"

#include <stdlib.h>

enum {
    WARM_UP = 2 << 10,              /* bytes in which to fall into step */
    LEAD = PARSE_OVERRUN + WARM_UP, /* from where a speculative parse starts to its piece */
    REST_INTERVAL = 16 << 10,
    MOST_PARSED = LEAD + DEFLATE_PIECE,
};

struct speculation {
    struct rest {
        uint64_t position;
        struct tokens tokens; /* the end of those before it */
    } rests[MOST_PARSED / REST_INTERVAL + 2];
    size_t last_rest;
    uint16_t tokens[MOST_PARSED + PARSE_OVERRUN];
    uint8_t distance_codes[MOST_PARSED / MIN_MATCH + 1];
};

struct job {
    int level;
    int threads;
    struct deflate_counter *counters;
};

static struct parser *open_piece(int level, const struct piece *piece, uint64_t position)
{
    return parser_open(level, buffer_span(&piece->memory), piece->offset - piece->history,
                       position);
}

static uint64_t piece_stop(const struct piece *piece)
{
    return deflate_stop(piece->offset + piece_bytes(piece).size, piece->last);
}

static bool is_speculated(const struct job *job, const struct piece *piece)
{
    return job->threads > 1 && (piece->offset || !piece->last);
}

static bool speculate(void *context, const struct piece *piece, void *result)
{
    const struct job *job = context;
    struct buffer *memory = result;

    if (!is_speculated(job, piece))
        return true;
    if (!buffer_reserve(memory, sizeof(struct speculation)))
        return false;
    struct speculation *speculation = memory->data;
    struct parser *parser = open_piece(job->level, piece, piece->offset - MIN(piece->offset, LEAD));
    struct tokens tokens = {speculation->tokens, speculation->distance_codes};
    uint64_t stop = piece_stop(piece), next = deflate_stop(piece->offset, false);
    if (!parser)
        return false;
    for (size_t i = 0; !i || parser->position < stop; i++, next += REST_INTERVAL) {
        tokens = parse_until(parser, MIN(next, stop), tokens);
        speculation->rests[i] = (struct rest){parser->position, tokens};
        speculation->last_rest = i;
    }
    free(parser);
    return true;
}

static bool join(struct deflate_counter *counter, const struct piece *piece,
                 const struct speculation *speculation)
{
    const struct rest *rest = speculation->rests, *last = rest + speculation->last_rest;
    struct parser *parser = open_piece(counter->level, piece, counter->position);

    if (!parser)
        return false;
    for (; rest < last && parser->position != rest->position; rest++)
        parse_into_blocks(parser, MIN(rest[1].position, piece_stop(piece)), &counter->blocks);
    blocks_add(&counter->blocks, rest->tokens, last->tokens);
    counter->position = rest < last ? last->position : parser->position;
    free(parser);
    return true;
}

static bool collect(void *context, struct piece *piece, const void *result)
{
    const struct job *job = context;
    const struct buffer *memory = result;
    struct deflate_counter *counter = &job->counters[piece->stream];

    return (!is_speculated(job, piece) || join(counter, piece, memory->data)) &&
           deflate_count(counter, buffer_span(&piece->memory), piece->offset - piece->history,
                         piece->last ? DEFLATE_FINISH : DEFLATE_MORE);
}

static void release(void *result)
{
    buffer_free(result);
}

bool deflate_count_streams(struct streams streams, int level, int threads,
                           struct deflate_counter counters[MOST_STREAMS])
{
    struct job job = {level, threads, counters};
    struct block_job pieces = {
        .size = DEFLATE_PIECE,
        .history = WINDOW + LEAD,
        .measure = speculate,
        .collect = collect,
        .release = release,
        .context = &job,
        .result_size = sizeof(struct buffer),
    };

    for (size_t i = 0; i < MOST_STREAMS; i++)
        counters[i] = deflate_counter_start(level);
    return pieces_run(streams, &pieces, threads);
}
