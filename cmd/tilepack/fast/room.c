#include "room.h"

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

uint64_t room_memory(uint64_t size)
{
    return rounded(size) + (size < WORTH_HUGE_PAGES ? CACHE_LINE : HUGE_PAGE);
}

bool room_resize(struct room *room, size_t size, size_t kept)
{
    bool huge = size >= WORTH_HUGE_PAGES;
    size_t capacity = (size_t)rounded(size);
    void *bytes;

    if (size <= room->capacity)
        return true;
    if (!kept)
        room_free(room);
    if (posix_memalign(&bytes, huge ? HUGE_PAGE : CACHE_LINE, capacity) != 0)
        return fail(NO_MEMORY);
    if (huge)
        machine_prefer_large_pages(bytes, capacity);
    if (kept)
        memcpy(bytes, room->bytes, kept);
    free(room->bytes);
    *room = (struct room){.bytes = bytes, .capacity = capacity};
    return true;
}

void *room_allocate(size_t size, size_t zeroed)
{
    struct room room = {0};

    return room_resize(&room, size, 0) ? memset(room.bytes, 0, zeroed) : NULL;
}

void room_free(struct room *room)
{
    free(room->bytes);
    *room = (struct room){0};
}
