#include "parts/encoding/flatbuffer.h"

#include <inttypes.h>

#include "base/byteorder.h"

/* Where a table's field lies, or 0 if it is absent. A table begins with the signed distance back
 * to its vtable: two sizes, and then an offset for each field. */
static uint64_t field_at(struct container *container, uint64_t table, unsigned field)
{
    if (!table)
        return 0;
    uint64_t vtable = table - (uint64_t)(int32_t)number_at(container, table, 4),
             entry = 4 + 2 * field;
    uint64_t offset =
        entry + 2 <= number_at(container, vtable, 2) ? number_at(container, vtable + entry, 2) : 0;

    return offset ? table + offset : 0;
}

static uint64_t follow(struct container *container, uint64_t at)
{
    return at + number_at(container, at, 4);
}

uint64_t flat_root(struct container *container)
{
    return follow(container, 0);
}

uint64_t flat_scalar(struct container *container, uint64_t table, unsigned field, size_t size)
{
    uint64_t at = field_at(container, table, field);

    return at ? number_at(container, at, size) : 0;
}

uint64_t flat_table(struct container *container, uint64_t table, unsigned field)
{
    uint64_t at = field_at(container, table, field);

    return at ? follow(container, at) : 0;
}

struct vector flat_vector(struct container *container, uint64_t table, unsigned field, size_t size)
{
    uint64_t at = flat_table(container, table, field);
    struct vector vector = {at + 4, at ? number_at(container, at, 4) : 0};

    return at && container_holds(container, vector.at, vector.count * size, "a vector")
               ? vector
               : (struct vector){0};
}

const char *flat_string(struct container *container, uint64_t table, unsigned field)
{
    struct vector text = flat_vector(container, table, field, 1);

    return text_at(container, text.at, text.count);
}

uint64_t flat_item(struct container *container, struct vector tables, uint64_t number)
{
    if (number < tables.count)
        return follow(container, tables.at + 4 * number);
    container_damage(container, "it refers to item %" PRIu64 " of %" PRIu64, number, tables.count);
    return 0;
}

void flat_dimensions(struct container *container, uint64_t table, unsigned field,
                     struct dimensions *dimensions)
{
    struct vector sizes = flat_vector(container, table, field, 4);

    dimensions->rank = 0;
    for (uint64_t i = 0; i < sizes.count && !container->failed; i++)
        dimensions_add(container, dimensions,
                       (uint64_t)(int32_t)number_at(container, sizes.at + 4 * i, 4));
}

/* The root mostly comes first. A larger offset may be the first word of a text. */
enum match flat_recognize(struct span head, const char *identifier)
{
    return !span_has_at(head, 4, identifier, 4) ? MATCH_NONE
           : load_le(head.bytes, 4) < (1 << 24) ? MATCH_MAGIC
                                                : MATCH_HINT;
}
