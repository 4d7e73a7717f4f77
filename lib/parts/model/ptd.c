/* ExecuTorch's data file: a FlatBuffer that names the segments after it. Field numbers are those of
 * flat_tensor.fbs, whose first form has the same identifier, and keeps many tensors in a segment.
 */
#include "parts/model/executorch.h"

enum { ROOT_SEGMENTS = 1, ROOT_NAMED };
enum { NAMED_KEY, NAMED_SEGMENT, NAMED_LAYOUT };
enum { OLD_ROOT_TENSORS = 2, OLD_ROOT_SEGMENTS, OLD_ROOT_NAMED };
enum { OLD_TENSOR_NAME = 0, OLD_TENSOR_SEGMENT = 4, OLD_TENSOR_OFFSET };

static const struct tensor_fields layout_fields = {.type = 0, .sizes = 1, .dim_order = 2};
static const struct tensor_fields old_tensor_fields = {.type = 1, .sizes = 2, .dim_order = 3};

/* The extended header, which follows the identifier. */
enum {
    HEADER_MAGIC = 8,
    HEADER_BUFFER_OFFSET = 16,
    HEADER_BUFFER_SIZE = 24,
    HEADER_SEGMENTS = 32,
    FH01 = 0x31304846
};

static struct part segment_part(struct container *container, struct vector segments,
                                uint64_t number)
{
    struct vector data = executorch_segment(container, flat_item(container, segments, number),
                                            number_at(container, HEADER_SEGMENTS, 8));

    return (struct part){.offset = data.at, .bytes = data.count};
}

/* A writer need not pad the file up to an empty segment. */
static void add(struct listing *listing, struct part part)
{
    part.offset = part.bytes ? part.offset : MIN(part.offset, listing->container.size);
    parts_add(listing, part);
}

static void add_named(struct listing *listing, struct vector segments, uint64_t named)
{
    struct container *container = &listing->container;
    struct part part =
        segment_part(container, segments, flat_scalar(container, named, NAMED_SEGMENT, 4));
    uint64_t layout = flat_table(container, named, NAMED_LAYOUT);
    struct executorch_tensor tensor;

    if (layout)
        executorch_describe(container, layout, layout_fields, &tensor, &part);
    part.name = flat_string(container, named, NAMED_KEY);
    add(listing, part);
}

static void add_old_tensor(struct listing *listing, struct vector segments, uint64_t table)
{
    struct container *container = &listing->container;
    struct part part =
        segment_part(container, segments, flat_scalar(container, table, OLD_TENSOR_SEGMENT, 4));
    uint64_t offset = flat_scalar(container, table, OLD_TENSOR_OFFSET, 8);
    struct executorch_tensor tensor;

    if (offset > part.bytes)
        container_damage(container, "a tensor starts past the end of its segment");
    part.offset += offset;
    part.bytes -= offset;
    executorch_describe(container, table, old_tensor_fields, &tensor, &part);
    part.name = flat_string(container, table, OLD_TENSOR_NAME);
    add(listing, part);
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    uint64_t root = flat_root(container);
    bool old = flat_table(container, root, OLD_ROOT_SEGMENTS);
    struct vector segments =
        flat_vector(container, root, old ? OLD_ROOT_SEGMENTS : ROOT_SEGMENTS, 4);
    struct vector named = flat_vector(container, root, old ? OLD_ROOT_NAMED : ROOT_NAMED, 4);
    struct vector tensors = flat_vector(container, old ? root : 0, OLD_ROOT_TENSORS, 4);
    uint64_t offset = number_at(container, HEADER_BUFFER_OFFSET, 8);
    uint64_t size = number_at(container, HEADER_BUFFER_SIZE, 8);

    if (number_at(container, HEADER_MAGIC, 4) != FH01)
        container_damage(container, "it lacks the header that locates its segments");
    if (container_holds(container, offset, size, "its index"))
        parts_add_filler(listing, filler_header, 0, offset + size);
    for (uint64_t i = 0; i < tensors.count && !container->failed; i++)
        add_old_tensor(listing, segments, flat_item(container, tensors, i));
    for (uint64_t i = 0; i < named.count && !container->failed; i++)
        add_named(listing, segments, flat_item(container, named, i));
    listing->alignment = 1 << 16;
}

static enum match recognize(struct span head)
{
    return flat_recognize(head, "FT01");
}

const struct format format_ptd = {.title = "ExecuTorch data", .recognize = recognize, .list = list};
