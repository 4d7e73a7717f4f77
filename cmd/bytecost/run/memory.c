#include "memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/process.h"

/* Only so that leak checkers see that all of it is meant to stay. */
static struct buffer kept;

void exit_with_error(void)
{
    complain(NULL);
    exit(process_finish());
}

void *keep(void *memory)
{
    need(memory && buffer_append(&kept, &memory, sizeof memory));
    return memory;
}

void *keep_zeroed(size_t count, size_t size)
{
    return keep(allocate(count, size));
}

char *keep_text(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    need(length >= 0 || fail_memory());
    return keep(text);
}

struct strings *list_create(void)
{
    return keep_zeroed(1, sizeof(struct strings));
}

void list_add(struct strings *list, const char *text)
{
    need(strings_add(list, (char *)text));
}

char *list_join(const struct strings *list, const char *separator)
{
    struct buffer text = {0};

    for (size_t i = 0; i < list->count; i++)
        need(buffer_append(&text, separator, i ? strlen(separator) : 0) &&
             buffer_append(&text, list->items[i], strlen(list->items[i])));
    need(buffer_append(&text, "", 1));
    return keep(text.data);
}

struct intern_table *set_create(void)
{
    return keep_zeroed(1, sizeof(struct intern_table));
}

size_t set_add(struct intern_table *set, const char *text)
{
    size_t number;

    need(intern(set, text, strlen(text), &number));
    return number;
}

bool set_has(const struct intern_table *set, const char *text)
{
    return intern_lookup(set, text, strlen(text)) != SIZE_MAX;
}

const char *join(const char *first, const char *separator, const char *second)
{
    if (!second || !*second)
        return first;
    return first && *first ? keep_text("%s%s%s", first, separator, second) : second;
}
