#include "parts/encoding/json.h"

#include <stdlib.h>

enum { JSON_LIMIT = 100000000 }; /* that of safetensors */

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

/* Jansson refuses a NUL in a key, so \u0000 becomes a question mark, as in other formats' names.
 * Returns how many bytes are done; an escape that is cut off has to be read again. */
static size_t replace_nuls(char *text, size_t size, bool last)
{
    static const char nul[] = "\\u0000", mark[] = "\\u003f";

    for (char *at = text; at < text + size && (at = memchr(at, '\\', (size_t)(text + size - at)));
         at += 2) {
        if ((size_t)(text + size - at) < strlen(nul))
            return last || at == text ? size : (size_t)(at - text);
        if (memcmp(at, nul, strlen(nul)) == 0)
            memcpy(at, mark, sizeof mark - 1);
    }
    return size;
}

/* Parsing as the bytes come stops at the first fault, whatever length was claimed. */
static size_t feed_json(void *bytes, size_t capacity, void *context)
{
    struct feed *feed = context;
    size_t size = (size_t)MIN(capacity, feed->end - feed->at);

    if (!bytes_at(feed->container, feed->at, bytes, size))
        return (size_t)-1;
    size = replace_nuls(bytes, size, size < capacity);
    feed->at += size;
    return size;
}

json_t *json_at(struct container *container, uint64_t offset, uint64_t size, const char *what)
{
    struct feed feed = {container, offset, offset + size};
    json_error_t error;

    if (!container_limit(container, size, JSON_LIMIT, "bytes of header") ||
        !container_holds(container, offset, size, what))
        return NULL;
    container_prefetch(container, offset, MIN(size, 4 << 20));
    starved = false;
    json_set_alloc_funcs(allocate_json, free);
    json_t *json = json_load_callback(feed_json, &feed, JSON_REJECT_DUPLICATES, &error);
    container_check(container, !starved || fail_memory());
    if (!json)
        container_damage(container, "%s is not valid JSON: %s", what, error.text);
    if (!container->failed)
        return json;
    json_decref(json);
    return NULL;
}
