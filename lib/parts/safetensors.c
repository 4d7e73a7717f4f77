/* safetensors: the length of a JSON header, that header, and the tensors that it locates. */
#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts/parts.h"

enum { LENGTH_SIZE = 8, HEADER_LIMIT = 100000000 }; /* the format's own limit */

struct feed {
    struct container *container;
    uint64_t at, end;
};

/* Jansson reports a failed allocation as a syntax error, or not at all. */
static bool starved;

static void *allocate_json(size_t size)
{
    void *memory = malloc(size);

    starved |= !memory;
    return memory;
}

/* Parsing as the bytes come stops at the first fault, whatever length was claimed. */
static size_t feed_json(void *bytes, size_t capacity, void *context)
{
    struct feed *feed = context;
    size_t size = (size_t)MIN(capacity, feed->end - feed->at);

    feed->at += size;
    return bytes_at(feed->container, feed->at - size, bytes, size) ? size : (size_t)-1;
}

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

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    uint64_t length = number_at(container, 0, LENGTH_SIZE);
    struct feed feed = {container, LENGTH_SIZE, LENGTH_SIZE + length};
    const char *name;
    json_error_t error;
    json_t *tensor;

    if (!container_limit(container, length, HEADER_LIMIT, "bytes of header") ||
        !container_holds(container, LENGTH_SIZE, length, "its header"))
        return;
    container_prefetch(container, LENGTH_SIZE, MIN(length, 4 << 20));
    starved = false;
    json_set_alloc_funcs(allocate_json, free);
    json_t *header = json_load_callback(feed_json, &feed, JSON_REJECT_DUPLICATES, &error);
    container_check(container, !starved || fail(NO_MEMORY));
    if (!header)
        container_damage(container, "its header is not valid JSON: %s", error.text);
    json_object_foreach(header, name, tensor)
    {
        if (!container->failed && strcmp(name, "__metadata__") != 0)
            add_tensor(listing, name, tensor, feed.end);
    }
    json_decref(header);
}

/* There is no signature. A length has NULs, which text has not; an absurd one is still taken for
 * a length if the JSON is unmistakable, so that it gets the right message. */
static bool recognize(struct span head)
{
    if (head.size <= LENGTH_SIZE || head.bytes[LENGTH_SIZE] != '{' ||
        span_starts_with(head, "PK\3\4", 4))
        return false;
    if (memcmp(head.bytes + 4, "\0\0\0", 4) == 0)
        return true;
    span_skip(&head, LENGTH_SIZE);
    return !isprint(head.bytes[-1]) && !isspace(head.bytes[-1]) &&
           (span_starts_with(head, "{\"", 2) || span_starts_with(head, "{}", 2));
}

const struct format format_safetensors = {"safetensors", recognize, .list = list};
