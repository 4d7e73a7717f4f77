/* The files that go with a container: its data files, the rest of a split GGUF, and the names of a
 * distributed checkpoint. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/address.h"
#include "parts/level.h"

static bool is_operand(const struct walk *walk, const char *address)
{
    for (size_t i = 0; walk->operands && i < walk->operands->count; i++)
        if (strcmp(walk->operands->items[i], address) == 0)
            return true;
    return false;
}

/* As llama.cpp names them. Returns the length, which is the same for all. */
static size_t split_suffix(char *text, size_t size, uint32_t number, uint32_t count)
{
    return (size_t)snprintf(text, size, "-%05lu-of-%05lu.gguf", number + 1ul, (unsigned long)count);
}

/* The file's own address, with another number. The number is the last thing before a URL's query,
 * and the rest of a URL is encoded already. */
static char *split_address(const struct level *level, uint32_t number)
{
    struct span own = address_last_name(level->address);
    const char *end = (const char *)own.bytes + own.size;
    char suffix[32];
    size_t length = split_suffix(suffix, sizeof suffix, number, level->listing->split_count);

    return text_format("%.*s%s%s", (int)(end - length - level->address), level->address, suffix,
                       end);
}

/* The first file brings the others, as in llama.cpp, unless they are operands themselves. */
static void note_splits(const struct level *level)
{
    uint32_t number = level->listing->split_number, count = level->listing->split_count;
    char suffix[32];

    split_suffix(suffix, sizeof suffix, number, count);
    bool named = address_ends_with(level->address, suffix), included = level->levels > 0;
    for (uint32_t i = 0; named && i < (number ? 1 : count); i++) {
        char *address = split_address(level, i);

        included |= !number || (address && is_operand(level->walk, address));
        if (!address || (i && !is_operand(level->walk, address) &&
                         !externals_add_address(&level->walk->externals, level->address, address)))
            level_report_fault(level, false);
        free(address);
    }
    if (included)
        return;
    error_set(
        "is file %lu of a model that is split into %lu; %s", number + 1ul, (unsigned long)count,
        named ? "give the first file to list them all" : "the others cannot be found by its name");
    level_report_notice(level);
}

/* The shards of one folder share the names, which are read once. Without those, tensors are known
 * by the numbers of their items. */
static void label_items(struct level *level)
{
    struct walk *walk = level->walk;
    char *address =
        strcmp(level->address, "-") == 0 ? NULL : external_address(level->address, ".metadata");

    if (address && !(walk->names_address && strcmp(walk->names_address, address) == 0)) {
        struct source *source = walk->open(walk->context, address);

        distcp_names_free(&walk->names);
        if (!source || !distcp_names_read(&walk->names, source)) {
            error_reword("its tensors have no names, which the .metadata beside it would give: %s",
                         error_cause());
            level_report_notice(level);
        }
        source_close(source);
        free(walk->names_address);
        walk->names_address = address;
    } else {
        free(address);
    }
    if (!distcp_label(&walk->names, address_last_name(level->address), level->listing))
        level_report_fault(level, false);
}

size_t level_note_companions(struct level *level)
{
    struct walk *walk = level->walk;
    size_t known = walk->externals.addresses.count;

    for (size_t i = 0; !walk->stored_only && i < level->listing->count; i++) {
        const struct part *part = listing_part(level->listing, i);

        if (!part->file)
            continue;
        struct external *external =
            externals_add(&walk->externals, level->address, part->file, part);
        if (external)
            external->format_name = level->listing->format_name;
        else
            level_report_fault(level, false);
    }
    if (level->listing->split_count > 1 && !level->outer && !walk->stored_only)
        note_splits(level);
    if (level->listing->format == &format_distcp && walk->open)
        label_items(level);
    return known;
}

/* What the models of an archive name can only be in that archive. */
void level_settle_companions(struct level *level, size_t from)
{
    const struct externals *externals = &level->walk->externals;
    size_t length = strlen(level->address) + strlen(ADDRESS_SEPARATOR);

    for (size_t i = from; i < externals->addresses.count; i++) {
        struct external *external = externals_at(externals, i);
        const char *key = external->address + MIN(length, strlen(external->address));

        if (!external->listed && listing_index(level->listing) &&
            !listing_lookup(level->listing, key, strlen(key))) {
            error_set("lacks '%.200s', in which a model keeps its data", key);
            level_report_fault(level, false);
            struct leaf leaf = leaf_of_missing(level->self.address, key);
            leaf.within = level->within;
            leaf.container = level->container;
            leaf.offset = level->self.offset;
            walk_emit(level->walk, &leaf);
        }
        external->listed = true;
    }
}
