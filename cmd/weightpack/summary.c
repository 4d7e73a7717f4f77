/* -s: sharing out the commands of a .wpk file among the parts that it names. */
#include <stdlib.h>

#include "base/text.h"
#include "io/address.h"
#include "shares.h"
#include "wpk/v1/costs.h"

static const char *coding_of(const struct command *command)
{
    if (command->kind == COPY && command->from.in_base)
        return "base";
    return command->kind == CAST && command->from.rows ? "transpose"
                                                       : command_facts[command->kind].name;
}

/* The part that a command refers to, for the caller to free. */
static char *relative_of(const struct wpk_reader *reader, const struct command *command)
{
    const struct reference *from = &command->from;
    const char *base = *reader->header.base_name ? reader->header.base_name : "(base)";

    if (!command_facts[command->kind].refers)
        return duplicate("");
    struct named_part named = names_find(&reader->names, from->in_base, from->source);
    const struct buffer *files = &reader->header.base_files;
    if (from->in_base && !*named.within && !*named.name && files->size &&
        from->source >= files_at(files, 0)->offset)
        named.within = files_at(files, files_find(files, from->source))->name;
    char *part = named_part_text(named);
    char *text = !part           ? NULL
                 : from->in_base ? text_format("%s%s%s", base, *part ? ADDRESS_SEPARATOR : "", part)
                                 : duplicate(*part ? part : "(other)");
    free(part);
    return text;
}

/* The literals share their frame by length, and the parts of a command share that. */
static bool add_command(struct shares *shares, const struct wpk_reader *reader,
                        const struct segment *segment, const struct command *command)
{
    uint64_t packed = command->length + command->coded, frame = segment->frame.size;
    char *relative = relative_of(reader, command);
    bool good = relative;

    if (command->kind == LITERAL)
        packed += frame * (command->start + command->size) / segment->literals -
                  frame * command->start / segment->literals;
    for (size_t at = 0, end; good && at < command->size; at = end) {
        struct named_part part = names_find(&reader->names, false, command->offset + at);

        end = (size_t)MIN(command->size, part.offset + part.size - command->offset);
        good = shares_add(
            shares, (struct stretch_share){
                        .within = part.within,
                        .part = names_count(&reader->names, false) ? part.name : "(whole)",
                        .coding = coding_of(command),
                        .relative = relative,
                        .bytes = end - at,
                        .packed = packed * end / command->size - packed * at / command->size});
    }
    free(relative);
    return good;
}

static bool shares_of_segments(struct shares *shares, struct wpk_reader *reader)
{
    struct packed_segment next = {0};
    bool good = true, more = true;

    reader->wants_names = true;
    while (good && (good = wpk_reader_next(reader, &next, &more)) && more)
        for (size_t i = 0; good && i < segment_count(&next.segment); i++)
            good = add_command(shares, reader, &next.segment, segment_command(&next.segment, i));
    packed_segment_free(&next);
    return good;
}

/* In version 1, each command has the name of its part. */
static bool add_version_1(void *shares, const struct v1_command *command, uint64_t packed)
{
    const char *coding = command->kind == BASE_COPY ? "base" : command_facts[command->kind].name;

    return shares_add(shares, (struct stretch_share){.within = "",
                                                     .part = command->name,
                                                     .coding = coding,
                                                     .relative = "",
                                                     .bytes = command->size,
                                                     .packed = packed});
}

bool wpk_print_parts(struct wpk_reader *reader)
{
    struct shares shares = {0};
    bool good = reader->version == 1
                    ? v1_costs(reader->packed, add_version_1, &shares, &reader->position)
                    : shares_of_segments(&shares, reader);

    if (good)
        shares_print(&shares, reader->packed->path, reader->position);
    shares_free(&shares);
    return good;
}
