#include "wpk/v1/costs.h"

#include <stdlib.h>

#include "wpk/v1/unpack.h"

struct summary {
    cost_use *use;
    void *context;
    struct v1_reader wpk;
    struct v1_segment head;

    /* The commands of a segment: how long each is, and its part's name. */
    size_t count;
    struct command_label {
        size_t length;
        char name[PART_NAME_LIMIT + 1];
    } labels[COMMAND_LIMIT];
};

static bool note_command(void *context, const struct v1_command *command, size_t length)
{
    struct summary *summary = context;
    struct command_label *label = &summary->labels[summary->count++];
    const char *name = command->name ? command->name : "";

    label->length = length;
    memcpy(label->name, name, strlen(name) + 1);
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

static bool add_segment(struct summary *summary)
{
    const struct v1_segment *head = &summary->head;
    uint64_t literals = 0, shared = 0;

    summary->count = 0;
    if (!v1_read_head(&summary->wpk, &summary->head, note_command, summary))
        return false;
    for (size_t i = 0; i < head->count; i++) {
        struct v1_command *command = (struct v1_command *)head->commands.data + i;
        uint64_t before = shared;

        if (command->kind == LITERAL)
            shared = head->frame * (literals += command->size) / head->literals;
        command->name = summary->labels[i].name;
        if (!summary->use(summary->context, command,
                          summary->labels[i].length + command->coded + shared - before))
            return false;
    }
    return skip(&summary->wpk.payload, head->frame + head->coded);
}

static bool add_plain(struct summary *summary)
{
    size_t size = 0;

    for (struct span bytes = {.size = 1}; bytes.size; size += bytes.size)
        if (!chunks_next(&summary->wpk.payload.chunks, &bytes))
            return false;
    return summary->use(
        summary->context,
        &(struct v1_command){.kind = LITERAL, .size = summary->wpk.header.size, .name = "(whole)"},
        size - MIN(size, V1_DIGEST_SIZE));
}

bool v1_costs(struct source *packed, cost_use *use, void *context, uint64_t *file_size)
{
    struct summary *summary = allocate(1, sizeof *summary);
    struct reader reader = {.source = packed, .end = packed->size};
    uint64_t digest;

    if (!summary)
        return false;
    struct v1_reader *wpk = &summary->wpk;
    summary->use = use;
    summary->context = context;
    bool good = reader_allocate(&reader, READER_BLOCK) && v1_reader_open(wpk, &reader);
    while (good && !wpk->header.plain && wpk->offset < wpk->header.size)
        good = add_segment(summary);
    good = good && (wpk->header.plain ? add_plain(summary) : v1_reader_finish(wpk, &digest));
    *file_size = wpk->payload.chunks.offset;
    reader_free(&reader);
    buffer_free(&wpk->kept);
    buffer_free(&summary->head.commands);
    free(summary);
    return good;
}
