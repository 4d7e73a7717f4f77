#include "copies.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "io/address.h"
#include "io/spool.h"
#include "memory.h"

/* The base and the operand may each be a pipe, and be compressed, and have a compressed
 * member; one more is the tar of a zip, or an excerpt. Descriptors below
 * FIRST_DESCRIPTOR are left to the pipelines. */
enum { MOST_COPIES = 7, FIRST_DESCRIPTOR = 10 };

static struct copy {
    const char *address, *path;
    int fd;
} copies[MOST_COPIES];
static size_t count;

bool copies_add(const char *address, struct source *spool)
{
    uint64_t base;
    int own = spool->ops->descriptor(spool, &base);
    int fd = own < 0 ? -1 : fcntl(own, F_DUPFD, FIRST_DESCRIPTOR);

    if (fd < 0)
        error_set("cannot write a temporary file in %s: %s; set TMPDIR to another place",
                  spool_folder(), strerror(errno));
    if (own >= 0)
        close(own);
    source_close(spool);
    if (fd >= 0)
        copies[count++] = (struct copy){address, keep_text("/dev/fd/%d", fd), fd};
    return fd >= 0;
}

/* NULL unless the text is `start`, or a part in it. */
static const char *with_start_replaced(const char *text, const char *start, const char *other)
{
    size_t length = strlen(start);

    if (strncmp(text, start, length) != 0)
        return NULL;
    if (!text[length])
        return other;
    return starts_with(text + length, ADDRESS_SEPARATOR) ? keep_text("%s%s", other, text + length)
                                                         : NULL;
}

/* A later copy may lie within an earlier one. */
const char *copies_path(const char *address)
{
    const char *path = NULL;

    for (size_t i = count; i-- > 0 && !path;)
        path = with_start_replaced(address, copies[i].address, copies[i].path);
    return path ? path : address;
}

const char *copies_address(const char *path)
{
    const char *address = NULL;

    for (size_t i = 0; i < count && !address; i++)
        address = with_start_replaced(path, copies[i].path, copies[i].address);
    return address ? address : path;
}

size_t copies_count(void)
{
    return count;
}

void copies_drop(size_t kept)
{
    while (count > kept)
        close(copies[--count].fd);
}
