/* A large block of memory, on huge pages where the system has them. A small image is packed in a
 * few milliseconds, of which faults on ordinary pages would take a third. */
#ifndef TILEPACK_FAST_HUGE_H
#define TILEPACK_FAST_HUGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed means empty. */
struct huge_buffer {
    uint8_t *bytes;
    size_t capacity;
};

/* Makes it hold at least `size` bytes, of which the first `kept` stay as they are. */
bool huge_resize(struct huge_buffer *buffer, size_t size, size_t kept);
void huge_free(struct huge_buffer *buffer);

/* A block of fixed size, whose first bytes are zeroed, for the caller to free. */
void *huge_allocate(size_t size, size_t zeroed);

/* What a buffer of that size may take. */
uint64_t huge_memory(uint64_t size);

#endif
