#include "remove.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/outfile.h"
#include "io/file.h"
#include "io/progress.h"
#include "wpk/unpack/unpack.h"

bool removal_is_possible(const char *input, const char *output)
{
    struct stat status;

    if (strcmp(input, "-") == 0 || lstat(input, &status) != 0 || !S_ISREG(status.st_mode))
        return fail("is not a regular file, and --rm removes nothing else");
    return (output_descriptor(output) < 0 &&
            (stat(output, &status) != 0 || S_ISREG(status.st_mode))) ||
           fail("--rm needs an output that can be read back, and %s is not a regular file", output);
}

/* The file has been synced. Where the system can, it is then read from the disk, not from memory.
 */
static void drop_from_cache(const char *path)
{
#ifdef POSIX_FADV_DONTNEED
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd >= 0) {
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        close(fd);
    }
#else
    (void)path;
#endif
}

struct comparison {
    struct source *original;
    uint64_t offset;
    struct buffer bytes;
};

static bool are_different(void)
{
    return fail("the two differ");
}

static bool compare(void *context, struct span bytes)
{
    struct comparison *comparison = context;
    size_t got;

    if (!buffer_reserve(&comparison->bytes, bytes.size + 1) ||
        !source_read(comparison->original, comparison->offset, comparison->bytes.data, bytes.size,
                     &got))
        return false;
    comparison->offset += got;
    return (got == bytes.size && memcmp(comparison->bytes.data, bytes.bytes, got) == 0) ||
           are_different();
}

static bool files_match(const struct removal *removal)
{
    struct source *input = file_open(removal->input);
    struct source *output = input ? file_open(removal->output) : NULL;
    struct source *packed = removal->input_is_packed ? input : output;
    struct comparison comparison = {.original = removal->input_is_packed ? output : input};
    struct unpacking unpacking = {
        .base = removal->base, .budget = removal->budget, .sink = {compare, &comparison}};
    struct wpk_reader reader = {0};

    if (output)
        progress_expect(packed->size);
    bool good = output && wpk_reader_open(&reader, packed, false) &&
                wpk_unpack(&reader, &unpacking) &&
                (comparison.offset == comparison.original->size || are_different());
    wpk_reader_close(&reader);
    buffer_free(&comparison.bytes);
    source_close(input);
    source_close(output);
    return good;
}

bool remove_input(const struct removal *removal)
{
    drop_from_cache(removal->output);
    if (!files_match(removal) || !watch_check(removal->watch)) {
        error_reword("is kept, since %s could not be checked against it: %s", removal->output,
                     error_cause());
        unlink(removal->output);
        return false;
    }
    return unlink(removal->input) == 0 || fail("cannot be removed: %s", strerror(errno));
}
