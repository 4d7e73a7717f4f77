/* A large block of memory, on huge pages where the system has them. A small image is packed in a
 * few milliseconds, of which faults on ordinary pages would take a third. */
#ifndef TILEPACK_FAST_ROOM_H
#define TILEPACK_FAST_ROOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed means empty. */
struct room {
    uint8_t *bytes;
    size_t capacity;
};

/* Makes it hold at least `size` bytes, of which the first `kept` stay as they are. */
bool room_resize(struct room *room, size_t size, size_t kept);
void room_free(struct room *room);

/* A block of fixed size, whose first bytes are zeroed, for the caller to free. */
void *room_allocate(size_t size, size_t zeroed);

/* What a room of that size may take. */
uint64_t room_memory(uint64_t size);

#endif
