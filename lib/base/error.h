/* Failure with a cause. A function that fails returns false or NULL and leaves the cause here,
 * one for each thread, as errno does. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { ERROR_SIZE = 1024 };

/* Records the cause. error_cause() may be among the arguments, to add context to it. */
void error_set(const char *format, ...) PRINTF_LIKE(1);
const char *error_cause(void);

/* For `return fail("...")`. */
#define fail(...) (error_set(__VA_ARGS__), false)

/* For code that goes on after a fault in its input, and must not after this. */
#define NO_MEMORY "out of memory"
bool error_is_memory(void);

/* calloc and strdup that record their failure. */
void *allocate(size_t count, size_t size);
char *duplicate(const char *text);

/* For what read(2) fills: not zeroed, and at the start of a cache line. A large block from malloc
 * starts 16 bytes into a page, where Zen 3 takes six times as long to copy a file's pages. */
enum { CACHE_LINE = 64 };
void *allocate_aligned(size_t size);

#endif
