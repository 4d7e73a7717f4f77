/* -s: what each part of the original takes in a .wpk file. */
#include "summary.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/intern.h"
#include "cli/row.h"
#include "wpk/unpack.h"

struct share {
    uint64_t bytes[COMMAND_KINDS], packed;
};

struct summary {
    struct wpk_reader wpk;
    struct segment_head head;
    struct intern_table names;
    struct buffer shares;
    size_t parts[COMMAND_LIMIT]; /* of this segment's commands */
    size_t part_count;
};

static struct share *share_at(const struct summary *summary, size_t number)
{
    return (struct share *)summary->shares.data + number;
}

static bool add_command(void *context, const struct command *command, size_t size)
{
    struct summary *summary = context;
    const char *name = command->name ? command->name : "(other)";
    size_t known = summary->names.count, *number = &summary->parts[summary->part_count++];

    if (!intern(&summary->names, name, strlen(name) + 1, number) ||
        (*number == known &&
         !buffer_append(&summary->shares, &(struct share){0}, sizeof(struct share))))
        return false;
    share_at(summary, *number)->bytes[command->kind] += command->size;
    share_at(summary, *number)->packed += size + command->coded;
    return true;
}

static bool skip(struct payload *payload, size_t size)
{
    uint8_t dropped[16 << 10];

    for (size_t piece; (piece = MIN(size, sizeof dropped)); size -= piece)
        if (!payload_read(payload, dropped, piece))
            return false;
    return true;
}

/* The literals share their frame by length. */
static bool add_segment(struct summary *summary)
{
    const struct segment_head *head = &summary->head;
    uint64_t literals = 0, shared = 0;

    summary->part_count = 0;
    if (!wpk_read_head(&summary->wpk, &summary->head, add_command, summary))
        return false;
    for (size_t i = 0; i < head->count; i++) {
        const struct command *command = (struct command *)head->commands.data + i;
        uint64_t before = shared;

        if (command->kind == LITERAL)
            shared = head->frame * (literals += command->size) / head->literals;
        share_at(summary, summary->parts[i])->packed += shared - before;
    }
    return skip(&summary->wpk.payload, head->frame + head->coded);
}

static bool add_plain(struct summary *summary)
{
    struct chunks *chunks = &summary->wpk.payload.chunks;
    size_t size = 0;

    for (struct span bytes = {.size = 1}; bytes.size; size += bytes.size)
        if (!chunks_next(chunks, &bytes))
            return false;
    return add_command(
        summary, &(struct command){LITERAL, .size = summary->wpk.header.size, .name = "(whole)"},
        size - MIN(size, WPK_DIGEST_SIZE));
}

static void print_row(const char *path, const char *part, uint64_t bytes, uint64_t packed,
                      const char *coding)
{
    row_begin(path, NULL);
    row_text(part);
    row_count(bytes);
    row_count(packed);
    row_percent(packed, bytes);
    row_text(coding);
    row_end();
}

static void print_rows(const struct summary *summary, const char *path)
{
    uint64_t rest = summary->wpk.payload.chunks.offset;

    for (size_t i = 0; i < summary->names.count; i++) {
        const struct share *share = share_at(summary, i);
        uint64_t bytes = 0;
        size_t most = 0;

        for (size_t kind = 0; kind < COMMAND_KINDS; kind++) {
            bytes += share->bytes[kind];
            most = share->bytes[kind] > share->bytes[most] ? kind : most;
        }
        print_row(path, (const char *)interned(&summary->names, i).bytes, bytes, share->packed,
                  command_facts[most].name);
        rest -= share->packed;
    }
    print_row(path, "(framing)", 0, rest, NULL);
}

bool wpk_print_parts(struct reader *reader)
{
    struct summary *summary = allocate(1, sizeof *summary);
    uint64_t digest;

    if (!summary)
        return false;
    const struct wpk_reader *wpk = &summary->wpk;
    bool good = wpk_reader_open(&summary->wpk, reader);
    while (good && !wpk->header.plain && wpk->offset < wpk->header.size)
        good = add_segment(summary);
    good = good &&
           (wpk->header.plain ? add_plain(summary) : wpk_reader_finish(&summary->wpk, &digest));
    if (good)
        print_rows(summary, reader->source->path);
    buffer_free(&summary->wpk.kept);
    buffer_free(&summary->head.commands);
    buffer_free(&summary->shares);
    intern_free(&summary->names);
    free(summary);
    return good;
}
