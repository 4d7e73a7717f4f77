#include "codec/codec.h"

#include <stdalign.h>
#include <stdlib.h>
#include <time.h>

#include "base/error.h"

static uint64_t thread_time(const struct coder *coder)
{
    struct timespec now = {0};

    if (!coder->backend.untimed)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

bool coder_open(struct coder *coder, const struct coder_ops *ops, const struct backend *backend,
                uint64_t size)
{
    *coder = (struct coder){.ops = ops, .backend = *backend, .size = size};
    coder->output = malloc(CODER_OUTPUT);
    if (!coder->output)
        return fail_memory();
    uint64_t start = thread_time(coder);
    bool opened = ops->open(coder);
    coder->nanoseconds = thread_time(coder) - start;
    return opened;
}

void coder_close(struct coder *coder)
{
    uint64_t start = thread_time(coder);

    if (coder->state)
        coder->ops->close(coder);
    coder->nanoseconds += thread_time(coder) - start;
    free(coder->output);
    coder->state = coder->output = NULL;
}

bool coder_pump(struct coder *coder, struct span input, bool last, struct sink sink)
{
    for (bool more = input.size || last;
         more && (!coder->done || (input.size && coder->ops->concatenates));) {
        struct out_span room = {coder->output, CODER_OUTPUT};
        uint64_t start = thread_time(coder);
        size_t before = input.size;
        enum step step = coder->ops->step(coder, &input, last, &room);

        coder->nanoseconds += thread_time(coder) - start;
        coder->consumed += before - input.size;
        coder->done = step == STEP_DONE;
        if (step == STEP_FAILED || !sink_write(sink, coder->output, CODER_OUTPUT - room.size))
            return false;
        more = input.size || !room.size || last;
    }
    return !input.size || fail("bytes follow the end of the stream");
}

bool coder_skip_zeros(struct span *input)
{
    while (input->size && !*input->bytes)
        span_skip(input, 1);
    return input->size;
}

struct allocation {
    size_t size;
    alignas(max_align_t) char bytes[];
};

void *coder_allocate(void *context, size_t size)
{
    struct coder *coder = context;
    struct allocation *allocation = size < SIZE_MAX / 2 ? malloc(sizeof *allocation + size) : NULL;

    if (!allocation)
        return NULL;
    allocation->size = size;
    coder->memory += size;
    coder->peak_memory = MAX(coder->peak_memory, coder->memory);
    return allocation->bytes;
}

void coder_release(void *context, void *memory)
{
    struct coder *coder = context;

    if (memory) {
        struct allocation *allocation =
            (void *)((char *)memory - offsetof(struct allocation, bytes));

        coder->memory -= allocation->size;
        free(allocation);
    }
}
