#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char cause[ERROR_SIZE];

void error_set(const char *format, ...)
{
    char text[ERROR_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(cause, text, strlen(text) + 1);
}

const char *error_cause(void)
{
    return cause;
}

bool error_is_memory(void)
{
    return strcmp(cause, NO_MEMORY) == 0;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(MAX(count, 1), MAX(size, 1));

    if (!memory)
        error_set(NO_MEMORY);
    return memory;
}

void *allocate_aligned(size_t size)
{
    void *memory;

    if (posix_memalign(&memory, CACHE_LINE, MAX(size, 1)) == 0)
        return memory;
    error_set(NO_MEMORY);
    return NULL;
}

char *duplicate(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = allocate(size, 1);

    return copy ? memcpy(copy, text, size) : NULL;
}
