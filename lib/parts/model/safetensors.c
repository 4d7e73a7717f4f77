/* safetensors: the length of a JSON header, that header, and the tensors that it locates. */
#include "parts/model/safetensors.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/byteorder.h"
#include "parts/parts.h"

enum { LENGTH_SIZE = SAFETENSORS_LENGTH_SIZE, LONGEST_CHAIN = 8 };

static uint64_t count_in(struct container *container, const char *name, const json_t *list,
                         size_t place)
{
    const json_t *number = json_array_get(list, place);

    if (json_is_integer(number) && json_integer_value(number) >= 0)
        return (uint64_t)json_integer_value(number);
    container_damage(container, "%.200s has a shape or data_offsets that are not counts", name);
    return 0;
}

static void add_tensor(struct listing *listing, const char *name, const json_t *tensor,
                       uint64_t data)
{
    struct container *container = &listing->container;
    const json_t *shape = json_object_get(tensor, "shape"),
                 *offsets = json_object_get(tensor, "data_offsets");
    const char *type = json_string_value(json_object_get(tensor, "dtype"));
    uint64_t begin = count_in(container, name, offsets, 0),
             end = count_in(container, name, offsets, 1);
    struct dimensions dimensions = {0};
    char dtype[24];

    if (!type || !json_is_array(shape) || end < begin)
        container_damage(container, "%.200s lacks a dtype or a shape, or ends before it begins",
                         name);
    for (size_t i = 0; i < json_array_size(shape) && !container->failed; i++)
        dimensions_add(container, &dimensions, count_in(container, name, shape, i));
    snprintf(dtype, sizeof dtype, "%s", type ? type : "");
    for (char *letter = dtype; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    parts_add(listing, (struct part){name, .dtype = dtype, .shape = dimensions_text(&dimensions),
                                     .offset = data + begin, .bytes = end - begin});
}

/* Loaders need the key "format" for themselves. */
const json_t *safetensors_tied_tensor(const json_t *header, const char *key)
{
    const json_t *metadata = json_object_get(header, SAFETENSORS_METADATA), *tensor = NULL;

    for (int i = 0; !tensor && i < LONGEST_CHAIN && strcmp(key, "format") != 0; i++) {
        if (!(key = json_string_value(json_object_get(metadata, key))))
            return NULL;
        tensor = json_object_get(header, key);
    }
    return tensor == metadata ? NULL : tensor;
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    uint64_t length = number_at(container, 0, LENGTH_SIZE);
    json_t *header = json_at(container, LENGTH_SIZE, length, "its header"), *tensor, *value;
    const char *name;

    json_object_foreach(header, name, tensor)
    {
        if (!container->failed && strcmp(name, SAFETENSORS_METADATA) != 0)
            add_tensor(listing, name, tensor, LENGTH_SIZE + length);
    }
    json_object_foreach(json_object_get(header, SAFETENSORS_METADATA), name, value)
    {
        const json_t *tied = listing->detailed ? safetensors_tied_tensor(header, name) : NULL;

        if (tied && !container->failed && !json_object_get(header, name))
            add_tensor(listing, name, tied, LENGTH_SIZE + length);
    }
    json_decref(header);
    parts_add_filler(listing, filler_header, 0, LENGTH_SIZE + length);
}

static bool take_token(struct span *text, char token)
{
    while (text->size && isspace(*text->bytes))
        span_skip(text, 1);
    bool found = span_starts_with(*text, &token, 1);
    span_skip(text, found);
    return found;
}

/* There is no signature. A length has NULs, which text has not; an absurd one is still taken for
 * a length if the JSON is unmistakable, so that it gets the right message. */
static enum match recognize(struct span head)
{
    if (head.size <= LENGTH_SIZE)
        return MATCH_NONE;
    uint64_t length = load_le(head.bytes, LENGTH_SIZE);
    bool binary = !isprint(head.bytes[LENGTH_SIZE - 1]) && !isspace(head.bytes[LENGTH_SIZE - 1]);
    span_skip(&head, LENGTH_SIZE);
    if (!take_token(&head, '{'))
        return MATCH_NONE;
    bool object = take_token(&head, '"') || take_token(&head, '}') || !head.size;
    if (length > UINT32_MAX)
        return binary && object ? MATCH_LIKELY : MATCH_NONE;
    return object && length >= 2 ? MATCH_PROOF : MATCH_HINT;
}

const struct format format_safetensors = {"safetensors", recognize, .list = list};
