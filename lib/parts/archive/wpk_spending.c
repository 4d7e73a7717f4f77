/* What a .wpk file spent on the bytes before an offset of its original. The index has that for each
 * segment, and a segment's record for each command. No numbers are decoded for it. */
#include <stdlib.h>
#include <zstd.h>

#include "io/spool.h"
#include "parts/archive/wpk.h"
#include "wpk/unpack/view.h"
#include "wpk/v1/costs.h"

void wpk_forget_segment(struct wpk_listing *wpk)
{
    source_close(wpk->frame.plain);
    spending_free(&wpk->frame);
    wpk->frame = (struct spending){0};
    wpk->entry = NULL;
}

/* zstd's hint is the size of the next block, so each step leaves a mark for one. */
static bool mark_blocks(struct spending *spending, ZSTD_DCtx *zstd, struct span frame,
                        ZSTD_outBuffer *out)
{
    ZSTD_inBuffer in = {frame.bytes, 0, 0};

    for (size_t hint = 1; hint;) {
        size_t before = out->pos;

        if (in.pos < in.size || in.size == frame.size)
            return fail_damaged("a zstd frame does not decode");
        in.size += MIN(hint, frame.size - in.size);
        if (ZSTD_isError(hint = ZSTD_decompressStream(zstd, out, &in)))
            return fail_damaged("a zstd frame does not decode");
        if (out->pos > before && !spending_mark(spending, in.pos, out->pos))
            return false;
    }
    return out->pos == out->size || fail_damaged("a zstd frame does not decode");
}

/* Only sizes matter here, so zeros stand for the dictionary: what is copied from it costs as little
 * as they do. */
static bool mark_frame(struct wpk_listing *wpk)
{
    const struct segment *segment = &wpk->segment;
    uint8_t *bytes = allocate(segment->dictionary + segment->literals, 1);
    struct source *literals = spool_create(SEGMENT_LIMIT);
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    bool good = bytes && literals && (zstd || fail_memory());

    if (good) {
        ZSTD_outBuffer out = {bytes + segment->dictionary, segment->literals, 0};

        ZSTD_DCtx_refPrefix(zstd, bytes, segment->dictionary);
        good = mark_blocks(&wpk->frame, zstd, segment->frame, &out) &&
               spool_append(literals, out.dst, out.size);
    }
    wpk->frame.plain = good ? source_share(literals) : NULL;
    ZSTD_freeDCtx(zstd);
    source_close(literals);
    free(bytes);
    return good;
}

static bool spent_in_frame(struct wpk_listing *wpk, size_t literals, uint64_t *packed)
{
    *packed = literals ? wpk->segment.frame.size : 0;
    return !literals || literals == wpk->segment.literals ||
           ((wpk->frame.plain || mark_frame(wpk)) &&
            spending_before(&wpk->frame, literals, packed));
}

/* Of the segment's record and body. What no command has is left to the segment's last byte. */
static bool spent_in_segment(struct wpk_listing *wpk, const struct index_entry *entry,
                             uint64_t offset, uint64_t *packed)
{
    const struct segment *segment = &wpk->segment;
    size_t literals = 0, commands = 0;

    if (wpk->entry != entry) {
        wpk_forget_segment(wpk);
        if (!index_read_segment(view_index(wpk->original), entry, wpk->packed, &wpk->record,
                                &wpk->segment))
            return false;
        wpk->entry = entry;
    }
    for (size_t i = 0; i < segment_count(segment) && segment_command(segment, i)->offset < offset;
         i++) {
        const struct command *command = segment_command(segment, i);
        uint64_t size = MIN(command->size, offset - command->offset);

        commands += (size_t)((command->length + command->coded) * size / command->size);
        literals += command->kind == LITERAL ? (size_t)size : 0;
    }
    if (!spent_in_frame(wpk, literals, packed))
        return false;
    *packed += commands;
    return true;
}

/* The parts of a segment share it by length if its record would take a request, or is damaged. */
bool wpk_spent(struct listing *listing, uint64_t offset, uint64_t *packed)
{
    struct wpk_listing *wpk = listing->state;
    const struct index_entry *entry = index_entry_at(view_index(wpk->original), offset);
    uint64_t by_length =
        (entry->record_size + entry->body_size) * (offset - entry->offset) / entry->size;
    bool good = true;

    if (offset == entry->offset || wpk->packed->remote) {
        *packed = by_length;
    } else if (!spent_in_segment(wpk, entry, offset, packed)) {
        good = error_is(ERROR_DAMAGE);
        *packed = by_length;
        wpk_forget_segment(wpk);
    }
    *packed += entry->position;
    return good;
}

struct marker {
    struct spending *spending;
    uint64_t packed, plain;
};

static bool mark_command(void *context, const struct v1_command *command, uint64_t packed)
{
    struct marker *marker = context;

    return spending_mark(marker->spending, marker->packed += packed,
                         marker->plain += command->size);
}

bool wpk_mark_version_1(struct source *packed, struct spending *spending)
{
    uint64_t size;

    return v1_costs(packed, mark_command, &(struct marker){.spending = spending}, &size);
}
