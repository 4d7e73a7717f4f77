/* What the libFuzzer targets share. run.sh lists them, and gives each its seeds. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../unit/unit.h"
#include "base/error.h"
#include "io/file.h"
#include "io/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* A sink for output that is of no interest. */
static inline struct sink fuzz_sink(void)
{
    static uint64_t total;

    return counting_sink(&total);
}

/* Which format or coder a program that has several is to use. */
static inline const char *fuzz_variant(void)
{
    const char *variant = getenv("FUZZ_VARIANT");

    return variant ? variant : "";
}

/* The path of a file in memory that holds just these bytes, until the next call. */
static inline const char *fuzz_file(const void *bytes, size_t size)
{
    static char path[32];
    static int fd = -1;

    if (fd < 0)
        snprintf(path, sizeof path, "/dev/fd/%d", fd = memfd_create("input", 0));
    CHECK(ftruncate(fd, 0) == 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
    return path;
}

/* Reads the bytes in blocks so small that every field comes to straddle two. */
static inline void fuzz_read(const void *bytes, size_t size, bool (*use)(struct reader *reader))
{
    struct reader reader = {.source = file_open(fuzz_file(bytes, size)), .end = size};

    if (reader.source && reader_allocate(&reader, 61))
        use(&reader);
    reader_free(&reader);
    source_close(reader.source);
}

#endif
