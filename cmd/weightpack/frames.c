#define ZSTD_STATIC_LINKING_ONLY
#include "frames.h"

#include "base/error.h"
#include "stats/histogram.h"

enum { WINDOW_BITS = 22, STEP = 8 << 10, TABLE_BITS = 500 };

/* With its own smaller table, level 6 forgets sooner than level 3, which skips through noise. */
enum { THOROUGH_HASH_BITS = 20 };

/* Bytes that shrink by this factor gain nothing from more tables. */
enum { MOSTLY_MATCHES = 16 };

/* The size up to the first step that would pay for a table of its own. Only the bytes that are not
 * matched gain by it, and the ratio of the block before stands for their share. */
static size_t before_change(struct span bytes, double ratio)
{
    struct histogram block = {0};
    double bits = 0;

    if (ratio * MOSTLY_MATCHES <= 1)
        return bytes.size;
    for (size_t size = 0; size + STEP <= bytes.size; size += STEP) {
        struct histogram step = {0};

        histogram_count(&step, 1, (struct span){bytes.bytes + size, STEP});
        histogram_merge(&block, &step);
        double apart = bits + histogram_entropy(&step) * STEP;
        bits = histogram_entropy(&block) * (double)(size + STEP);
        if ((bits - apart) * ratio >= TABLE_BITS)
            return size;
    }
    return bytes.size;
}

/* Otherwise zstd copies a stream away from its history, and then takes a fifth longer. The
 * parameter is not in the stable interface, so the library must be the header's own. */
static void compress_in_place(ZSTD_CCtx *zstd)
{
#if ZSTD_VERSION_NUMBER >= 10504 && defined(ZSTD_c_stableInBuffer)
    if (ZSTD_versionNumber() == ZSTD_VERSION_NUMBER)
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_stableInBuffer, 1);
#else
    (void)zstd;
#endif
}

/* A block has one set of tables, so it should end where the bytes change in kind. Below its slow
 * levels, libzstd sees to that only from version 1.5.7. */
static bool compress_by_block(ZSTD_CCtx *zstd, struct span bytes, struct buffer *frame)
{
    ZSTD_outBuffer out = {frame->data, frame->capacity, 0};
    ZSTD_inBuffer in = {bytes.bytes, 0, 0};
    double ratio = 0.25;

    compress_in_place(zstd);
    ZSTD_CCtx_setPledgedSrcSize(zstd, bytes.size);
    do {
        size_t size =
            before_change((struct span){bytes.bytes, MIN(bytes.size, ZSTD_BLOCKSIZE_MAX)}, ratio);

        in.size += size;
        span_skip(&bytes, size);
        if (ZSTD_compressStream2(zstd, &out, &in, bytes.size ? ZSTD_e_flush : ZSTD_e_end))
            return fail_memory();
        ratio = (double)(out.pos - frame->size) / (double)size;
        frame->size = out.pos;
    } while (bytes.size);
    return true;
}

static void set_effort(ZSTD_CCtx *zstd, enum effort effort)
{
    static const int levels[] = {
        [TRIAL] = 3, [QUICK] = 4, [SPLIT] = 4, [THOROUGH] = 6, [UTMOST] = 9};

    ZSTD_CCtx_reset(zstd, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, levels[effort]);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, WINDOW_BITS);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, effort >= THOROUGH ? THOROUGH_HASH_BITS : 0);
}

static bool compress(ZSTD_CCtx *zstd, bool by_block, struct span history, struct span bytes,
                     struct buffer *frame)
{
    frame->size = 0;
    if (!buffer_reserve(frame, ZSTD_compressBound(bytes.size)))
        return false;
    ZSTD_CCtx_refPrefix(zstd, history.bytes, history.size);
    if (by_block)
        return compress_by_block(zstd, bytes, frame);
    frame->size = ZSTD_compress2(zstd, frame->data, frame->capacity, bytes.bytes, bytes.size);
    return !ZSTD_isError(frame->size) || fail_memory();
}

/* Long-distance matching finds what has moved far, and large tables the short matches between two
 * changes. A higher level would gain little, and take long to load the prefix. */
bool frame_patch(ZSTD_CCtx *zstd, struct span prefix, struct span bytes, struct buffer *frame)
{
    enum { PATCH_WINDOW_BITS = 25, PATCH_HASH_BITS = 20 };

    set_effort(zstd, QUICK);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, PATCH_WINDOW_BITS);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, PATCH_HASH_BITS);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_chainLog, PATCH_HASH_BITS);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_enableLongDistanceMatching, 1);
    return compress(zstd, false, prefix, bytes, frame);
}

/* Where nearly all is matches, which of them a quick level happens to find is worth over 1%. */
bool frame_compress(ZSTD_CCtx *zstd, enum effort effort, struct span history, struct span bytes,
                    struct buffer *frame)
{
    set_effort(zstd, effort);
    if (!compress(zstd, effort >= SPLIT, history, bytes, frame))
        return false;
    if (effort != SPLIT || frame->size * MOSTLY_MATCHES > bytes.size)
        return true;
    set_effort(zstd, THOROUGH);
    return compress(zstd, true, history, bytes, frame);
}
