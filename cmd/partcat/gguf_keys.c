#include "gguf_keys.h"

#include "base/byteorder.h"
#include "parts/parts.h"

enum { LONGEST_KNOWN_KEY = 63 };

struct copier {
    struct gguf_reader from;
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

static uint64_t copy_number(struct copier *copier, size_t size, size_t new_size)
{
    uint64_t number = gguf_next_number(&copier->from, size);

    if (!copier->from.container->failed)
        container_check(copier->from.container, gguf_put_number(copier->sink, new_size, number));
    return number;
}

static void copy_text(struct copier *copier)
{
    uint64_t left = copy_number(copier, copier->from.count_size, 8);
    uint8_t bytes[4096];

    for (size_t size;
         (size = (size_t)MIN(left, sizeof bytes)) &&
         bytes_at(copier->from.container, copier->from.at, bytes, size) &&
         container_check(copier->from.container, sink_write(copier->sink, bytes, size));
         left -= size)
        copier->from.at += size;
}

/* Every value takes a byte of the source or more, so a false count soon ends in failure. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by NESTING_LIMIT */
static void copy_values(struct copier *copier, uint64_t type, uint64_t count, unsigned depth)
{
    size_t size = gguf_value_size(copier->from.container, type);

    container_limit(copier->from.container, depth, NESTING_LIMIT, "levels of nesting");
    while (count-- && !copier->from.container->failed) {
        if (type == GGUF_STRING) {
            copy_text(copier);
        } else if (type == GGUF_ARRAY) {
            uint64_t inner = copy_number(copier, 4, 4);

            copy_values(copier, inner, copy_number(copier, copier->from.count_size, 8), depth + 1);
        } else {
            copy_number(copier, size, size);
        }
    }
}

static bool put_setting(struct sink sink, const struct gguf_setting *setting)
{
    return gguf_put_number(sink, 4, setting->type) &&
           gguf_put_number(sink, setting->type == GGUF_U16 ? 2 : 4, setting->value);
}

static void copy_key(struct gguf_keys *keys, struct copier *copier)
{
    struct container *source = copier->from.container;
    uint64_t start = copier->from.at + copier->from.count_size, dropped = 0;
    char key[LONGEST_KNOWN_KEY + 1] = "";

    copy_text(copier);
    if (!source->failed && copier->from.at - start <= LONGEST_KNOWN_KEY)
        bytes_at(source, start, key, (size_t)(copier->from.at - start));
    for (size_t i = 0; i < keys->setting_count; i++)
        if (strcmp(key, keys->settings[i].key) == 0) {
            keys->settings[i].found = true;
            container_check(source, put_setting(copier->sink, &keys->settings[i]));
            copier->sink = counting_sink(&dropped);
        }
    uint64_t type = copy_number(copier, 4, 4);
    size_t size = gguf_value_size(source, type);
    if (strcmp(key, "general.alignment") == 0 &&
        (type != GGUF_U32 || !(keys->alignment = number_at(source, copier->from.at, size))))
        container_damage(source, "general.alignment is not a positive uint32");
    if (size && strcmp(key, "split.count") == 0)
        keys->shards = number_at(source, copier->from.at, size);
    copy_values(copier, type, 1, 0);
    copier->sink = keys->bytes;
}

bool gguf_keys_copy(struct gguf_keys *keys, struct container *source)
{
    struct copier copier = {gguf_start(source), keys->bytes};

    copier.from.at += copier.from.count_size; /* of the tensors */
    keys->count = gguf_next_number(&copier.from, copier.from.count_size);
    keys->alignment = GGUF_DEFAULT_ALIGNMENT;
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
