#include "wpk/names.h"

#include "base/search.h"
#include "base/text.h"
#include "base/varint.h"
#include "io/address.h"
#include "wpk/decode.h"

/* All the numbers come before all the strings, which compresses better. */
bool names_append(struct buffer *table, const struct names *names)
{
    bool good = true;

    for (int side = 0; good && side < 2; side++) {
        const struct named_part *parts = names->parts[side].data;
        uint64_t end = 0;

        good = varint_append(table, names_count(names, side));
        for (size_t i = 0; good && i < names_count(names, side); i++) {
            good =
                varint_append(table, parts[i].offset - end) && varint_append(table, parts[i].size);
            end = parts[i].offset + parts[i].size;
        }
        for (size_t i = 0; good && i < names_count(names, side); i++)
            good = buffer_append(table, parts[i].within, strlen(parts[i].within) + 1) &&
                   buffer_append(table, parts[i].name, strlen(parts[i].name) + 1);
    }
    return good;
}

static bool fail_invalid(void)
{
    return fail_damaged("the names of its parts are invalid");
}

static bool take_string(struct span *table, const char **string)
{
    if (!memchr(table->bytes, '\0', table->size))
        return false;
    *string = (const char *)table->bytes;
    span_skip(table, strlen(*string) + 1);
    return true;
}

static bool take_parts(struct buffer *list, struct span *table)
{
    enum { SHORTEST_ENTRY = 4 };
    uint64_t count, end = 0;

    if (!varint_take(table, &count) || count > table->size / SHORTEST_ENTRY)
        return fail_invalid();
    for (uint64_t i = 0, gap, size; i < count; i++, end += gap + size) {
        if (!varint_take(table, &gap) || !varint_take(table, &size) || !size ||
            gap > INT64_MAX - end || size > INT64_MAX - end - gap)
            return fail_invalid();
        if (!buffer_append(list, &(struct named_part){.offset = end + gap, .size = size},
                           sizeof(struct named_part)))
            return false;
    }
    struct named_part *parts = list->data;
    for (size_t i = 0; i < count; i++)
        if (!take_string(table, &parts[i].within) || !take_string(table, &parts[i].name))
            return fail_invalid();
    return true;
}

bool names_parse(struct names *names, struct span payload)
{
    unsigned long long size = ZSTD_getFrameContentSize(payload.bytes, payload.size);
    ZSTD_DCtx *zstd = NULL;

    names_free(names);
    bool good = ((size && size <= RECORD_LIMIT) || fail_invalid()) &&
                buffer_reserve(&names->text, (size_t)size) &&
                decode_frame(&zstd, payload, (struct span){0}, names->text.data, (size_t)size);
    struct span table = {names->text.data, (size_t)size};
    good = good && take_parts(&names->parts[false], &table) &&
           take_parts(&names->parts[true], &table) && (!table.size || fail_invalid());
    ZSTD_freeDCtx(zstd);
    if (!good)
        names_free(names);
    return good;
}

struct named_part names_find(const struct names *names, bool in_base, uint64_t offset)
{
    const struct named_part *parts = names->parts[in_base].data;
    size_t count = names_count(names, in_base);
    size_t next = count_up_to(offset, parts, count, sizeof *parts);

    if (next && offset - parts[next - 1].offset < parts[next - 1].size)
        return parts[next - 1];
    return (struct named_part){.offset = offset,
                               .size = (next < count ? parts[next].offset : UINT64_MAX) - offset,
                               .within = "",
                               .name = ""};
}

char *named_part_text(struct named_part part)
{
    return text_format("%s%s%s", part.within, *part.within && *part.name ? ADDRESS_SEPARATOR : "",
                       part.name);
}

void names_free(struct names *names)
{
    buffer_free(&names->parts[false]);
    buffer_free(&names->parts[true]);
    buffer_free(&names->text);
}
