#define ZSTD_STATIC_LINKING_ONLY
#include "codec/history.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "base/error.h"
#include "codec/pack.h"

/* What zstd packs again before each candidate, which may go on with a match that is open, or use
 * the latest offsets. */
enum { RECENT = 1024 };

bool history_add(struct history *history, struct span bytes, size_t limit)
{
    struct buffer *kept = &history->bytes;

    span_skip(&bytes, bytes.size - MIN(bytes.size, limit));
    size_t old = MIN(kept->size, limit - bytes.size);
    if (old)
        memmove(kept->data, (uint8_t *)kept->data + kept->size - old, old);
    kept->size = old;
    return buffer_append(kept, bytes.bytes, bytes.size);
}

/* zstd cannot copy an encoder in mid-frame, so the older part of the history becomes a dictionary.
 * The memory is ours, since ZSTD_createCDict of zstd 1.5.4 crashes if it gets none. */
static bool make_dictionary(struct history *history, size_t candidate_size)
{
    size_t size = history->in_dictionary = history->bytes.size - RECENT;
    ZSTD_compressionParameters parameters =
        ZSTD_getCParams(history->backend.level, RECENT + candidate_size, size);
    size_t room = ZSTD_estimateCDictSize_advanced(size, parameters, ZSTD_dlm_byRef);

    if (!(history->workspace = allocate(room, 1)))
        return false;
    history->dictionary = ZSTD_initStaticCDict(history->workspace, room, history->bytes.data, size,
                                               ZSTD_dlm_byRef, ZSTD_dct_rawContent, parameters);
    return history->dictionary || fail_memory();
}

bool history_prepare(struct history *history, size_t candidate_size)
{
    free(history->workspace);
    history->dictionary = history->workspace = NULL;
    history->in_dictionary = 0;
    history->counter = deflate_counter_start(history->backend.level);
    if (pack_is_counted(&history->backend))
        return deflate_count(&history->counter, buffer_span(&history->bytes), 0, DEFLATE_MORE);
    return history->backend.codec != &codec_zstd || history->bytes.size / 2 < RECENT ||
           make_dictionary(history, candidate_size);
}

static bool cost_with_dictionary(const ZSTD_CDict *dictionary, struct span candidate,
                                 uint64_t *cost)
{
    size_t room = ZSTD_compressBound(candidate.size);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    void *packed = malloc(room);
    bool good =
        context && packed &&
        !ZSTD_isError(*cost = ZSTD_compress_usingCDict(context, packed, room, candidate.bytes,
                                                       candidate.size, dictionary));

    free(packed);
    ZSTD_freeCCtx(context);
    return good || fail_memory();
}

static bool cost_with_counter(struct deflate_counter counter, struct span both, uint64_t *cost)
{
    bool good = deflate_count(&counter, both, 0, DEFLATE_FINISH);

    *cost = deflate_counted(&counter);
    return good;
}

bool history_cost(const struct history *history, struct span candidate, uint64_t *cost)
{
    struct buffer both = {0};
    bool good =
        buffer_append_tail(&both, &history->bytes, history->bytes.size - history->in_dictionary) &&
        buffer_append(&both, candidate.bytes, candidate.size);

    if (good && pack_is_counted(&history->backend))
        good = cost_with_counter(history->counter, buffer_span(&both), cost);
    else if (good && history->dictionary)
        good = cost_with_dictionary(history->dictionary, buffer_span(&both), cost);
    else if (good)
        good = pack_bytes(&history->backend, buffer_span(&both), cost);
    buffer_free(&both);
    return good;
}

void history_free(struct history *history)
{
    free(history->workspace);
    buffer_free(&history->bytes);
}
