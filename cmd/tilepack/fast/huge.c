#include "huge.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/machine.h"

/* Zeroing a huge page takes about as long as the faults on a quarter of it. */
enum { HUGE_PAGE = 2 << 20, WORTH_HUGE_PAGES = HUGE_PAGE / 4 };

static uint64_t rounded(uint64_t size)
{
    uint64_t unit = size < WORTH_HUGE_PAGES ? CACHE_LINE : HUGE_PAGE;

    return (size + unit - 1) / unit * unit;
}

uint64_t huge_memory(uint64_t size)
{
    return rounded(size) + (size < WORTH_HUGE_PAGES ? CACHE_LINE : HUGE_PAGE);
}

bool huge_resize(struct huge_buffer *buffer, size_t size, size_t kept)
{
    bool huge = size >= WORTH_HUGE_PAGES;
    size_t capacity = (size_t)rounded(size);
    void *bytes;

    if (size <= buffer->capacity)
        return true;
    if (!kept)
        huge_free(buffer);
    if (posix_memalign(&bytes, huge ? HUGE_PAGE : CACHE_LINE, capacity) != 0)
        return fail_memory();
    if (huge)
        machine_prefer_large_pages(bytes, capacity);
    if (kept)
        memcpy(bytes, buffer->bytes, kept);
    free(buffer->bytes);
    *buffer = (struct huge_buffer){.bytes = bytes, .capacity = capacity};
    return true;
}

void *huge_allocate(size_t size, size_t zeroed)
{
    struct huge_buffer buffer = {0};

    return huge_resize(&buffer, size ? size : 1, 0) ? memset(buffer.bytes, 0, zeroed) : NULL;
}

void huge_free(struct huge_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct huge_buffer){0};
}
