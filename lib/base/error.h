/* Failure with a kind and a cause. A function that fails returns false or NULL and leaves the
 * error here, one for each thread, as errno does. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Code branches on the kind. The words of the cause are for people. */
enum error_kind {
    ERROR_OTHER,
    ERROR_MEMORY, /* code that goes on after a fault in its input must not after this */
    ERROR_DAMAGE, /* the input's bytes are wrong or cut short */
};

enum { ERROR_SIZE = 1024 };

struct error {
    enum error_kind kind;
    char cause[ERROR_SIZE];
};

void error_record(enum error_kind kind, const char *format, ...) PRINTF_LIKE(2);
const char *error_cause(void);
bool error_is(enum error_kind kind);

/* A copy of the latest error can be kept, or taken to another thread. Restoring returns false. */
const struct error *error_latest(void);
bool error_restore(const struct error *error);

#define error_set(...) error_record(ERROR_OTHER, __VA_ARGS__)
/* Keeps the kind. error_cause() may be among the arguments, to add context to it. */
#define error_reword(...) error_record(error_latest()->kind, __VA_ARGS__)
#define error_set_memory() error_record(ERROR_MEMORY, "out of memory")

/* For `return fail("...")`. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_as(kind, ...) (error_record(kind, __VA_ARGS__), false)
#define fail_reworded(...) (error_reword(__VA_ARGS__), false)
#define fail_memory() (error_set_memory(), false)
#define fail_damaged(...) fail_as(ERROR_DAMAGE, "is damaged: " __VA_ARGS__)

/* calloc and strdup that record their failure. */
void *allocate(size_t count, size_t size);
char *duplicate(const char *text);

/* For what read(2) fills: not zeroed, and at the start of a cache line. A large block from malloc
 * starts 16 bytes into a page, where Zen 3 takes six times as long to copy a file's pages. */
enum { CACHE_LINE = 64 };
void *allocate_aligned(size_t size);

#endif
