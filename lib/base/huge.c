#include "base/huge.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

/* Zeroing a huge page takes about as long as the faults on a quarter of it. */
enum { HUGE_PAGE = 2 << 20, WORTH_HUGE_PAGES = HUGE_PAGE / 4 };

static size_t alignment(uint64_t size)
{
    return size < WORTH_HUGE_PAGES ? CACHE_LINE : HUGE_PAGE;
}

static uint64_t rounded(uint64_t size)
{
    return (size + alignment(size) - 1) / alignment(size) * alignment(size);
}

uint64_t huge_memory(uint64_t size)
{
    return rounded(size) + alignment(size);
}

void huge_advise(void *memory, size_t size)
{
    size_t lead = -(uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);

    if (lead >= size)
        return;
#ifdef MADV_HUGEPAGE
    madvise((char *)memory + lead, size - lead, MADV_HUGEPAGE);
#endif
}

void *huge_allocate(size_t size, size_t zeroed)
{
    size_t capacity = (size_t)rounded(MAX(size, 1));
    void *bytes = aligned_alloc(alignment(size), capacity);

    if (!bytes) {
        error_set_memory();
        return NULL;
    }
    if (size >= WORTH_HUGE_PAGES)
        huge_advise(bytes, capacity);
    return memset(bytes, 0, zeroed);
}

bool huge_reserve(struct buffer *buffer, size_t capacity)
{
    if (buffer->data && capacity <= buffer->capacity)
        return true;
    if (!buffer->size)
        buffer_free(buffer);
    void *data = huge_allocate(capacity, 0);

    if (!data)
        return false;
    if (buffer->size)
        memcpy(data, buffer->data, buffer->size);
    free(buffer->data);
    buffer->data = data;
    buffer->capacity = (size_t)rounded(capacity);
    return true;
}
