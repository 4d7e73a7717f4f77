#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local struct error latest;

void error_record(enum error_kind kind, const char *format, ...)
{
    char text[ERROR_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(latest.cause, text, strlen(text) + 1);
    latest.kind = kind;
}

const char *error_cause(void)
{
    return latest.cause;
}

bool error_is(enum error_kind kind)
{
    return latest.kind == kind;
}

const struct error *error_latest(void)
{
    return &latest;
}

bool error_restore(const struct error *error)
{
    latest = *error;
    return false;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(MAX(count, 1), MAX(size, 1));

    if (!memory)
        error_set_memory();
    return memory;
}

void *allocate_aligned(size_t size)
{
    void *memory;

    if (posix_memalign(&memory, CACHE_LINE, MAX(size, 1)) == 0)
        return memory;
    error_set_memory();
    return NULL;
}

char *duplicate(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = allocate(size, 1);

    return copy ? memcpy(copy, text, size) : NULL;
}
