/* Large blocks of memory, on huge pages where the system has them. Faults on ordinary pages would
 * take up to a third of the time for an input of a few megabytes. */
#ifndef BASE_HUGE_H
#define BASE_HUGE_H

#include "base/buffer.h"

/* As buffer_reserve, but the data is aligned, and never NULL. */
bool huge_reserve(struct buffer *buffer, size_t capacity);

/* A block whose first bytes are zeroed, for the caller to free. */
void *huge_allocate(size_t size, size_t zeroed);

/* What a block of that size may take. */
uint64_t huge_memory(uint64_t size);

/* Asks for huge pages under a block that is allocated already. */
void huge_advise(void *memory, size_t size);

#endif
