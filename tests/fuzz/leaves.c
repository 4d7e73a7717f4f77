/* Any file under partls -R: the leaves add up to it, and their addresses open. Then its first line,
 * as the rest of an address. */
#include <stdlib.h>

#include "base/text.h"
#include "fuzz.h"
#include "partls/resolve.h"
#include "parts/leaves.h"
#include "parts/tensors.h"

enum { MOST_OPENED = 8 };

struct run {
    struct resolver resolver;
    uint64_t stored, leaves;
    bool faulty;
};

static bool visit(void *context, const struct leaf *leaf)
{
    struct run *run = context;
    int depth;
    struct source *source =
        run->leaves++ < MOST_OPENED ? resolver_open(&run->resolver, leaf->address, &depth) : NULL;

    run->stored += leaf->stored;
    CHECK(!source || depth <= ADDRESS_DEPTH);
    source_close(source);
    return true;
}

static void report(void *context, const char *address, bool is_fault)
{
    (void)address;
    ((struct run *)context)->faulty |= is_fault;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = fuzz_file(bytes, size);
    const uint8_t *end = memchr(bytes, '\n', size);
    char *address =
        text_format("%s::%.*s", path, end ? (int)(end - bytes) : 0, (const char *)bytes);
    struct source *source = file_open(path);
    struct run run = {0};
    struct walk walk = {visit, report, &run, .levels = -1};
    int depth;

    setenv("BYTECOST_MAX_UNPACKED", "4M", 0);
    if (source && source->seekable) {
        leaves_walk(&walk, source, NULL, 0);
        CHECK(run.stored == size || (run.faulty && !run.leaves));
        tensor_views_write(source, NULL, fuzz_sink());
    }
    source_close(source);
    source_close(address ? resolver_open(&run.resolver, address, &depth) : NULL);
    free(address);
    leaves_free(&walk);
    resolver_free(&run.resolver);
    return 0;
}
