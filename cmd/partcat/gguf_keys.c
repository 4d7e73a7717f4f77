#include "gguf_keys.h"

#include <inttypes.h>

#include "base/byteorder.h"
#include "parts/parts.h"

enum { DEFAULT_ALIGNMENT = 32, LONGEST_KNOWN_KEY = 63 };

static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8}; /* of a value, by type */

/* Failure is left in the container. */
struct copier {
    struct container *source;
    uint64_t at;
    size_t count_size; /* of a count or a length in the source */
    struct sink sink;
};

bool gguf_put_number(struct sink sink, size_t size, uint64_t number)
{
    uint8_t bytes[sizeof number];

    store_le(bytes, size, number);
    return sink_write(sink, bytes, size);
}

bool gguf_put_text(struct sink sink, const char *text)
{
    return gguf_put_number(sink, 8, strlen(text)) && sink_write(sink, text, strlen(text));
}

static uint64_t read_number(struct copier *copier, size_t size)
{
    copier->at += size;
    return number_at(copier->source, copier->at - size, size);
}

static uint64_t copy_number(struct copier *copier, size_t size, size_t new_size)
{
    uint64_t number = read_number(copier, size);

    if (!copier->source->failed)
        container_check(copier->source, gguf_put_number(copier->sink, new_size, number));
    return number;
}

static void copy_text(struct copier *copier)
{
    uint64_t left = copy_number(copier, copier->count_size, 8);
    uint8_t bytes[4096];

    for (size_t size; (size = (size_t)MIN(left, sizeof bytes)) &&
                      bytes_at(copier->source, copier->at, bytes, size) &&
                      container_check(copier->source, sink_write(copier->sink, bytes, size));
         left -= size)
        copier->at += size;
}

/* Every value takes a byte of the source or more, so a false count soon ends in failure. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by NESTING_LIMIT */
static void copy_values(struct copier *copier, uint64_t type, uint64_t count, unsigned depth)
{
    if (type >= LENGTH(sizes)) {
        container_damage(copier->source, "its metadata has the unknown type %" PRIu64, type);
        return;
    }
    container_limit(copier->source, depth, NESTING_LIMIT, "levels of nesting");
    while (count-- && !copier->source->failed) {
        if (type == GGUF_STRING) {
            copy_text(copier);
        } else if (type == GGUF_ARRAY) {
            uint64_t inner = copy_number(copier, 4, 4);

            copy_values(copier, inner, copy_number(copier, copier->count_size, 8), depth + 1);
        } else {
            copy_number(copier, sizes[type], sizes[type]);
        }
    }
}

static bool put_setting(struct sink sink, const struct gguf_setting *setting)
{
    return gguf_put_number(sink, 4, setting->type) &&
           gguf_put_number(sink, sizes[setting->type], setting->value);
}

static void copy_key(struct gguf_keys *keys, struct copier *copier)
{
    struct container *source = copier->source;
    uint64_t start = copier->at + copier->count_size, dropped = 0;
    char key[LONGEST_KNOWN_KEY + 1] = "";

    copy_text(copier);
    if (!source->failed && copier->at - start <= LONGEST_KNOWN_KEY)
        bytes_at(source, start, key, (size_t)(copier->at - start));
    for (size_t i = 0; i < keys->setting_count; i++)
        if (strcmp(key, keys->settings[i].key) == 0) {
            keys->settings[i].found = true;
            container_check(source, put_setting(copier->sink, &keys->settings[i]));
            copier->sink = counting_sink(&dropped);
        }
    uint64_t type = copy_number(copier, 4, 4);
    size_t size = type < LENGTH(sizes) ? sizes[type] : 0;
    if (strcmp(key, "general.alignment") == 0 &&
        (type != GGUF_U32 || !(keys->alignment = number_at(source, copier->at, size))))
        container_damage(source, "general.alignment is not a positive uint32");
    if (size && strcmp(key, "split.count") == 0)
        keys->shards = number_at(source, copier->at, size);
    copy_values(copier, type, 1, 0);
    copier->sink = keys->bytes;
}

bool gguf_keys_copy(struct gguf_keys *keys, struct container *source)
{
    struct copier copier = {.source = source, .at = strlen("GGUF"), .sink = keys->bytes};

    /* A big-endian file has the same magic, so its version looks enormous. */
    source->big_endian = false;
    source->big_endian = number_at(source, copier.at, 4) > UINT16_MAX;
    copier.count_size = read_number(&copier, 4) == 1 ? 4 : 8;
    copier.at += copier.count_size; /* of the tensors */
    keys->count = read_number(&copier, copier.count_size);
    keys->alignment = DEFAULT_ALIGNMENT;
    for (uint64_t i = 0; i < keys->count && !source->failed; i++)
        copy_key(keys, &copier);
    for (size_t i = 0; i < keys->setting_count && !source->failed; i++) {
        const struct gguf_setting *setting = &keys->settings[i];

        if (setting->required && !setting->found) {
            container_check(source, gguf_put_text(keys->bytes, setting->key) &&
                                        put_setting(keys->bytes, setting));
            keys->count++;
        }
    }
    return !source->failed;
}
