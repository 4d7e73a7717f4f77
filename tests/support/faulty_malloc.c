/* Preloaded under glibc, this makes allocation number FAIL_AT fail; or if that is negative, that
 * one and all after it. With FAIL_AT=0 it writes how many there were to the file `allocations`. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-*)
 */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static atomic_long made;
static long fail_at;
static bool started;

/* What libraries allocate as they are loaded is not the tool's to handle. */
__attribute__((constructor)) static void start(void)
{
    const char *text = getenv("FAIL_AT");

    fail_at = text ? strtol(text, NULL, 10) : 0;
    started = true;
}

__attribute__((destructor)) static void report(void)
{
    long count = made;
    FILE *file = fail_at ? NULL : fopen("allocations", "w");

    if (file) {
        fprintf(file, "%ld\n", count);
        fclose(file);
    }
}

static bool fails(void)
{
    long number = started ? ++made : 0;
    bool failing = fail_at && (fail_at < 0 ? number >= -fail_at : number == fail_at);

    errno = failing ? ENOMEM : errno;
    return failing;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return fails() ? NULL : __libc_realloc(memory, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = fails() ? NULL : __libc_memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-*) */
