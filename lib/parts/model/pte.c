/* ExecuTorch: a FlatBuffer, and segments after it that hold the constants and what the delegates
 * have compiled. Field numbers are those of program.fbs. */
#include <inttypes.h>
#include <stdio.h>

#include "parts/model/executorch.h"

enum {
    PROGRAM_PLANS = 1,
    PROGRAM_BUFFERS,
    PROGRAM_DELEGATE_DATA,
    PROGRAM_SEGMENTS,
    PROGRAM_CONSTANTS,
    PROGRAM_MUTABLES,
    PROGRAM_NAMED
};
enum { PLAN_NAME = 0, PLAN_VALUES = 2, PLAN_DELEGATES = 7 };
enum { VALUE_TYPE, VALUE_TABLE, TYPE_TENSOR = 5 };
enum { TENSOR_BUFFER = 5, TENSOR_ALLOCATION, TENSOR_EXTRA = 9 };
enum { EXTRA_SEGMENTS, EXTRA_NAME, EXTRA_LOCATION };
enum { DELEGATE_ID, DELEGATE_DATA, DATA_LOCATION = 0, DATA_INDEX };
enum { SUBSEGMENTS_SEGMENT, SUBSEGMENTS_OFFSETS };
enum { NAMED_KEY, NAMED_SEGMENT };

/* The extended header, which follows the identifier if there are segments. */
enum { HEADER_MAGIC = 8, HEADER_PROGRAM_SIZE = 16, HEADER_SEGMENTS = 24, EH00 = 0x30306865 };

static const struct tensor_fields tensor_fields = {.type = 0, .sizes = 2, .dim_order = 3};

struct program {
    struct listing *listing;
    struct container *container;
    uint64_t root, base, items;
    struct intern_table offsets; /* of the parts so far; methods share their constants */
    struct intern_table used;    /* the segments that something refers to */
    char plan[64];
};

static struct vector tables_of(const struct program *program, unsigned field)
{
    return flat_vector(program->container, program->root, field, 4);
}

static struct vector take_segment(struct program *program, uint64_t number)
{
    struct container *container = program->container;
    uint64_t segment = flat_item(container, tables_of(program, PROGRAM_SEGMENTS), number);
    size_t unused;

    container_check(container, intern(&program->used, &number, sizeof number, &unused));
    return executorch_segment(container, segment, program->base);
}

/* Under -R, a tensor that lies where another does becomes its alias. */
static void add_once(struct program *program, struct part part, struct vector data)
{
    size_t known = program->offsets.count, number;

    part.offset = data.at;
    part.bytes = data.count;
    if (data.count &&
        container_check(program->container,
                        intern(&program->offsets, &data.at, sizeof data.at, &number)) &&
        (number == known || (part.dtype && program->listing->detailed)))
        parts_add(program->listing, part);
}

/* From one of the offsets into a segment, up to the next or the segment's end. */
static struct vector subsegment(struct program *program, uint64_t table, uint64_t number)
{
    struct container *container = program->container;
    struct vector offsets = flat_vector(container, table, SUBSEGMENTS_OFFSETS, 8);
    struct vector segment =
        take_segment(program, flat_scalar(container, table, SUBSEGMENTS_SEGMENT, 4));

    if (number >= offsets.count)
        container_damage(container, "a tensor is at offset %" PRIu64 " of %" PRIu64, number,
                         offsets.count);
    uint64_t start = number_at(container, offsets.at + 8 * number, 8);
    uint64_t next =
        number + 1 < offsets.count ? number_at(container, offsets.at + 8 * number + 8, 8) : 0;
    return (struct vector){segment.at + start,
                           (next > start ? next : MAX(segment.count, start)) - start};
}

/* A tensor that has memory planned for it is mutable, and its data is its first state. */
static struct vector data_of(struct program *program, uint64_t tensor, uint64_t extra,
                             uint64_t buffer)
{
    struct container *container = program->container;
    uint64_t constants = flat_table(container, program->root, PROGRAM_CONSTANTS);

    if (flat_table(container, tensor, TENSOR_ALLOCATION))
        return subsegment(program,
                          flat_item(container, tables_of(program, PROGRAM_MUTABLES),
                                    flat_scalar(container, extra, EXTRA_SEGMENTS, 8)),
                          buffer);
    if (flat_vector(container, constants, SUBSEGMENTS_OFFSETS, 8).count)
        return subsegment(program, constants, buffer);
    return flat_vector(container, flat_item(container, tables_of(program, PROGRAM_BUFFERS), buffer),
                       0, 1);
}

static void read_value(struct program *program, uint64_t value, uint64_t number)
{
    struct container *container = program->container;
    uint64_t tensor = flat_scalar(container, value, VALUE_TYPE, 1) == TYPE_TENSOR
                          ? flat_table(container, value, VALUE_TABLE)
                          : 0;
    uint64_t buffer = flat_scalar(container, tensor, TENSOR_BUFFER, 4);
    uint64_t extra = flat_table(container, tensor, TENSOR_EXTRA);
    struct executorch_tensor description;
    char name[128];

    if (flat_scalar(container, extra, EXTRA_LOCATION, 1)) {
        program->listing->notice = "some of its tensors lie in a separate .ptd file";
        return;
    }
    if (!buffer)
        return;
    struct vector data = data_of(program, tensor, extra, buffer);
    struct part part = {.bytes = data.count};
    executorch_describe(container, tensor, tensor_fields, &description, &part);
    snprintf(name, sizeof name, "%s.constant.%" PRIu64, program->plan, number);
    const char *own = flat_string(container, extra, EXTRA_NAME);
    part.name = *own ? own : name;
    add_once(program, part, (struct vector){data.at, part.bytes});
}

static void read_delegate(struct program *program, uint64_t delegate, uint64_t number)
{
    struct container *container = program->container;
    uint64_t reference = flat_table(container, delegate, DELEGATE_DATA);
    uint64_t index = flat_scalar(container, reference, DATA_INDEX, 4);
    char name[256];

    if (!reference)
        return;
    snprintf(name, sizeof name, "%s.%.100s.%" PRIu64, program->plan,
             flat_string(container, delegate, DELEGATE_ID), number);
    add_once(
        program, (struct part){.name = name},
        flat_scalar(container, reference, DATA_LOCATION, 1)
            ? take_segment(program, index)
            : flat_vector(container,
                          flat_item(container, tables_of(program, PROGRAM_DELEGATE_DATA), index), 0,
                          1));
}

static void read_named(struct program *program, uint64_t named, uint64_t number)
{
    struct vector data =
        take_segment(program, flat_scalar(program->container, named, NAMED_SEGMENT, 4));

    (void)number;
    add_once(program, (struct part){.name = flat_string(program->container, named, NAMED_KEY)},
             data);
}

static void read_unused_segment(struct program *program, uint64_t segment, uint64_t number)
{
    char name[32];

    (void)segment;
    snprintf(name, sizeof name, "segment.%" PRIu64, number);
    if (intern_lookup(&program->used, &number, sizeof number) == SIZE_MAX)
        add_once(program, (struct part){.name = name}, take_segment(program, number));
}

static void read_each(struct program *program, uint64_t table, unsigned field,
                      void (*read)(struct program *program, uint64_t item, uint64_t number))
{
    struct container *container = program->container;
    struct vector items = flat_vector(container, table, field, 4);

    container_limit(container, program->items += items.count, PART_LIMIT, "values and segments");
    for (uint64_t i = 0; i < items.count && !container->failed; i++)
        read(program, flat_item(container, items, i), i);
}

static void read_plan(struct program *program, uint64_t plan, uint64_t number)
{
    (void)number;
    snprintf(program->plan, sizeof program->plan, "%s",
             flat_string(program->container, plan, PLAN_NAME));
    read_each(program, plan, PLAN_VALUES, read_value);
    read_each(program, plan, PLAN_DELEGATES, read_delegate);
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct program program = {listing, container, .root = flat_root(container)};
    uint64_t size = container->size;

    if (number_at(container, HEADER_MAGIC, 4) == EH00) {
        size = number_at(container, HEADER_PROGRAM_SIZE, 8);
        program.base = number_at(container, HEADER_SEGMENTS, 8);
        container_holds(container, 0, size, "its program");
    }
    read_each(&program, program.root, PROGRAM_PLANS, read_plan);
    read_each(&program, program.root, PROGRAM_NAMED, read_named);
    read_each(&program, program.root, PROGRAM_SEGMENTS, read_unused_segment);
    parts_add_filler(listing, filler_header, 0, size);
    listing->alignment = 1 << 16;
    intern_free(&program.offsets);
    intern_free(&program.used);
}

static enum match recognize(struct span head)
{
    return flat_recognize(head, "ET12");
}

const struct format format_pte = {"ExecuTorch", recognize, .list = list};
