#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"

bool buffer_reserve(struct buffer *buffer, size_t capacity)
{
    if (capacity <= buffer->capacity)
        return true;
    void *data = capacity < SIZE_MAX / 2 ? realloc(buffer->data, capacity) : NULL;
    if (!data)
        return fail_memory();
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void *buffer_extend(struct buffer *buffer, size_t size)
{
    if (!buffer->data || size > buffer->capacity - buffer->size) {
        size_t needed = size < SIZE_MAX / 2 ? buffer->size + size : SIZE_MAX;

        if (!buffer_reserve(buffer, MAX(needed, MAX(2 * buffer->capacity, 64))))
            return NULL;
    }
    buffer->size += size;
    return (char *)buffer->data + buffer->size - size;
}

bool buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    void *room = buffer_extend(buffer, size);

    if (room && size)
        memcpy(room, bytes, size);
    return room;
}

bool buffer_append_tail(struct buffer *buffer, const struct buffer *from, size_t size)
{
    size = MIN(size, from->size);
    return !size || buffer_append(buffer, (char *)from->data + from->size - size, size);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

bool strings_add(struct strings *strings, char *text)
{
    if (strings->count == strings->capacity) {
        size_t capacity = MAX(2 * strings->capacity, 16);
        char **items = realloc(strings->items, capacity * sizeof *items);

        if (!items)
            return fail_memory();
        strings->items = items;
        strings->capacity = capacity;
    }
    strings->items[strings->count++] = text;
    return true;
}

void strings_free(struct strings *strings)
{
    free(strings->items);
    *strings = (struct strings){0};
}

bool strings_split(struct strings *strings, char *text, char separator)
{
    while (strings_add(strings, text)) {
        text = strchr(text, separator);
        if (!text)
            return true;
        *text++ = '\0';
    }
    return false;
}

int strings_find(const struct strings *strings, const char *text)
{
    for (size_t i = 0; i < strings->count; i++)
        if (strcasecmp(strings->items[i], text) == 0)
            return (int)i;
    return -1;
}

char **strings_copy(const struct strings *strings)
{
    size_t size = strings->count * sizeof(char *);

    for (size_t i = 0; i < strings->count; i++)
        size += strlen(strings->items[i]) + 1;
    char **copy = allocate(size, 1);
    if (!copy)
        return NULL;
    char *text = (char *)(copy + strings->count);
    for (size_t i = 0; i < strings->count; i++) {
        copy[i] = text;
        text = stpcpy(text, strings->items[i]) + 1;
    }
    return copy;
}
