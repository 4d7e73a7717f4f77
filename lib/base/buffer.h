/* Bytes that are borrowed, bytes that grow, and lists of strings. Zeroed means empty. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
    const uint8_t *bytes;
    size_t size;
};

struct buffer {
    void *data;
    size_t size, capacity; /* in bytes */
};

struct strings {
    char **items;
    size_t count, capacity;
};

static inline bool span_starts_with(struct span span, const void *bytes, size_t size)
{
    return span.size >= size && memcmp(span.bytes, bytes, size) == 0;
}

static inline bool span_has_at(struct span span, size_t at, const void *bytes, size_t size)
{
    return span.size >= at + size && memcmp(span.bytes + at, bytes, size) == 0;
}

static inline void span_skip(struct span *span, size_t size)
{
    span->bytes += size;
    span->size -= size;
}

/* Makes the capacity at least so large, and no larger if it has to grow. */
bool buffer_reserve(struct buffer *buffer, size_t capacity);

/* Grows the buffer by `size` bytes and returns them, not initialized. The data may move. */
void *buffer_extend(struct buffer *buffer, size_t size);
bool buffer_append(struct buffer *buffer, const void *bytes, size_t size);

/* Appends the last `size` bytes of another buffer, or all if it has fewer. */
bool buffer_append_tail(struct buffer *buffer, const struct buffer *from, size_t size);
void buffer_free(struct buffer *buffer);

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->size};
}

/* The list borrows its strings: strings_free releases only the array. */
bool strings_add(struct strings *strings, char *text);
void strings_free(struct strings *strings);

/* Adds the pieces of `text` between the separators, which it overwrites. */
bool strings_split(struct strings *strings, char *text, char separator);

/* The place of `text` in the list, ignoring case, or -1. */
int strings_find(const struct strings *strings, const char *text);

/* A copy of the strings in one allocation, for the caller to free. */
char **strings_copy(const struct strings *strings);

#endif
