/* Blocks are read and converted on all threads, and written in order. */
#include "values.h"

#include <stdlib.h>

#include "base/dtype.h"
#include "base/workers.h"
#include "gather.h"
#include "io/progress.h"
#include "io/spool.h"
#include "stats/convert.h"

/* A block holds whole values, and whole groups of QUANT_BLOCK. Converting at most doubles it. */
enum { BLOCK = 256 << 10, MOST_THREADS = 4, SPOOL_MEMORY = 1 << 20, COMPARED = 4 << 20 };

/* A tensor's values in row-major order. */
struct extent {
    struct source *source;
    uint64_t offset, end;
};

struct task {
    const struct tensor *tensor;
    struct extent extent; /* without a source once it has been read */
    bool last;            /* of its tensor */
    uint8_t *bytes;
    size_t size;
};

struct run {
    struct origins *origins;
    const struct arrangement *arrangement;
    struct sink sink;
    size_t next;        /* the tensor after the current one */
    struct extent left; /* of the current one */
};

static uint64_t plain_size(const struct tensor *tensor)
{
    return tensor->strides ? shape_values(tensor->shape) * (dtype_bits(tensor->dtype) / 8)
                           : tensor->bytes;
}

/* A remote view is first fetched whole, in one request. */
static struct source *gather_tensor(struct source *source, const struct tensor *tensor)
{
    struct reader reader = {.source = source,
                            .offset = tensor->offset,
                            .end = tensor->offset + tensor->bytes,
                            .exact = true};
    struct source *local = source->seekable ? source_share(source) : spool_create(SPOOL_MEMORY);
    struct source *gathered = NULL;
    struct layout layout;

    source->claimed = reader.end;
    progress_expect(plain_size(tensor) + (source->seekable ? 0 : tensor->bytes));
    layout_parse(&layout, tensor->shape, tensor->strides);
    if (local && (source->seekable || reader_drain(&reader, spool_sink(local))))
        gathered = gather(local, source->seekable ? tensor->offset : 0, &layout,
                          dtype_bits(tensor->dtype) / 8);
    source_close(local);
    return gathered;
}

static bool open_values(struct origins *origins, const struct tensor *tensor, struct extent *extent)
{
    struct source *source = origins_open(origins, tensor->origin);

    *extent = (struct extent){
        .source = source, .offset = tensor->offset, .end = tensor->offset + tensor->bytes};
    if (source && tensor->strides) {
        *extent =
            (struct extent){.source = gather_tensor(source, tensor), .end = plain_size(tensor)};
        source_close(source);
    }
    return extent->source || fail_in(tensor->name);
}

/* A complex value is two numbers. */
static void swap_bytes(const struct tensor *tensor, uint8_t *bytes, size_t size)
{
    size_t width = dtype_bits(tensor->dtype) / (*tensor->dtype == 'c' ? 16 : 8);

    for (size_t at = 0; width > 1 && at + width <= size; at += width)
        for (size_t low = at, high = at + width - 1; low < high; low++, high--) {
            uint8_t byte = bytes[low];

            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
}

static bool read_values(const struct tensor *tensor, struct source *source, uint64_t offset,
                        uint8_t *bytes, size_t size)
{
    if (!source_read_all(source, offset, bytes, size)) {
        fail_in(source->path);
        return fail_in(tensor->name);
    }
    if (tensor->big_endian)
        swap_bytes(tensor, bytes, size);
    progress_add(size);
    return true;
}

/* Remote tensors that adjoin are one request. */
static uint64_t end_of_adjoining(const struct run *run)
{
    const struct tensor *const *tensors = run->arrangement->tensors;
    const struct origin *origin = tensors[run->next]->origin;
    uint64_t end = tensors[run->next]->offset;

    for (size_t i = run->next; i < run->arrangement->count && tensors[i]->origin == origin &&
                               tensors[i]->offset == end && !tensors[i]->strides;
         i++)
        end += tensors[i]->bytes;
    return end;
}

static bool read_task(struct task *task, void *scratch)
{
    struct extent *extent = &task->extent;
    bool good = read_values(task->tensor, extent->source, extent->offset,
                            tensor_is_converted(task->tensor) ? scratch : task->bytes, task->size);

    source_close(extent->source);
    extent->source = NULL;
    return good;
}

static bool start_tensor(struct run *run)
{
    const struct tensor *tensor = run->arrangement->tensors[run->next];
    const struct tensor *before = run->next ? run->arrangement->tensors[run->next - 1] : NULL;

    source_close(run->left.source);
    if (!open_values(run->origins, tensor, &run->left))
        return false;
    struct source *source = run->left.source;
    if (!source->seekable &&
        !(before && before->origin == tensor->origin &&
          before->offset + before->bytes == tensor->offset && source->claimed >= run->left.end))
        source->claimed = end_of_adjoining(run);
    run->next++;
    return true;
}

static bool take(void *context, void *item, void *scratch, bool *more)
{
    struct run *run = context;
    struct task *task = item;
    struct extent *left = &run->left;

    while (left->offset == left->end && run->next < run->arrangement->count)
        if (!run->arrangement->tensors[run->next]->size)
            run->next++;
        else if (!start_tensor(run))
            return false;
    if (!(*more = left->offset < left->end))
        return true;
    if (!task->bytes && !(task->bytes = allocate_aligned(2 * (size_t)BLOCK)))
        return false;
    task->tensor = run->arrangement->tensors[run->next - 1];
    task->size = (size_t)MIN(BLOCK, left->end - left->offset);
    task->extent = (struct extent){.source = source_share(left->source), .offset = left->offset};
    task->last = (left->offset += task->size) == left->end;
    return left->source->seekable || read_task(task, scratch);
}

static bool convert(struct task *task, const uint8_t *values)
{
    const struct tensor *tensor = task->tensor;
    const struct float_type *from = float_type_named(tensor->dtype);
    const struct float_type *to = float_type_named(tensor->type);
    size_t count = task->size / from->width;
    unsigned bits = block_bits(tensor->type);

    task->size = to ? count * to->width : count / QUANT_BLOCK * quant_block_bytes(bits);
    return (to ? convert_floats(from, values, count, to, task->bytes)
               : convert_to_blocks(from, values, count, bits, task->bytes)) ||
           fail("%.300s: has a value that %s cannot hold", tensor->name, tensor->type);
}

static bool run_task(void *context, void *item, void *scratch)
{
    struct task *task = item;

    (void)context;
    return (!task->extent.source || read_task(task, scratch)) &&
           (!tensor_is_converted(task->tensor) || convert(task, scratch));
}

uint64_t arrangement_padding(const struct arrangement *arrangement, uint64_t size)
{
    return (arrangement->alignment - size % arrangement->alignment) % arrangement->alignment;
}

static bool write_padding(const struct run *run, uint64_t size)
{
    static const uint8_t zeros[4096];
    uint64_t left = arrangement_padding(run->arrangement, size);

    for (size_t piece; (piece = (size_t)MIN(left, sizeof zeros)); left -= piece)
        if (!sink_write(run->sink, zeros, piece))
            return false;
    return true;
}

static bool give(void *context, void *item)
{
    const struct run *run = context;
    const struct task *task = item;

    return sink_write(run->sink, task->bytes, task->size) &&
           (!task->last || write_padding(run, task->tensor->size));
}

static void release_task(void *item)
{
    struct task *task = item;

    source_close(task->extent.source);
    free(task->bytes);
}

bool values_write(struct origins *origins, const struct arrangement *arrangement,
                  uint64_t header_size, struct sink sink, int threads)
{
    struct run run = {.origins = origins, .arrangement = arrangement, .sink = sink};
    struct work work = {.take = take,
                        .run = run_task,
                        .give = give,
                        .release_task = release_task,
                        .context = &run,
                        .task_size = sizeof(struct task),
                        .scratch_size = BLOCK,
                        .backlog = 2 * (size_t)MIN(threads, MOST_THREADS)};

    for (size_t i = 0; i < arrangement->count; i++)
        progress_expect(plain_size(arrangement->tensors[i]));
    bool good = write_padding(&run, header_size) && workers_run(&work, MIN(threads, MOST_THREADS));
    source_close(run.left.source);
    return good;
}

bool values_compare(struct origins *origins, const struct tensor *first,
                    const struct tensor *second, bool *equal)
{
    const struct tensor *tensors[] = {first, second};
    uint64_t size = plain_size(first);
    struct extent extents[2] = {0};
    bool good =
        open_values(origins, first, &extents[0]) && open_values(origins, second, &extents[1]);
    size_t block =
        good && extents[0].source->seekable && extents[1].source->seekable ? BLOCK : COMPARED;
    uint8_t *bytes = good ? allocate_aligned(2 * block) : NULL;

    good = bytes;
    *equal = size == plain_size(second);
    progress_expect(2 * size);
    for (uint64_t done = 0; good && *equal && done < size; done += block) {
        size_t piece = (size_t)MIN(block, size - done);

        for (size_t i = 0; good && i < LENGTH(extents); i++) {
            extents[i].source->claimed = extents[i].offset + done + piece;
            good = read_values(tensors[i], extents[i].source, extents[i].offset + done,
                               bytes + i * block, piece);
        }
        *equal = good && memcmp(bytes, bytes + block, piece) == 0;
    }
    source_close(extents[0].source);
    source_close(extents[1].source);
    free(bytes);
    return good;
}
