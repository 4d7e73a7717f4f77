#include "model.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/dtype.h"
#include "base/text.h"
#include "stats/convert.h"
#include "stats/dims.h"

/* expand() can make a few bytes stand for any number of values. */
enum { HARMLESS_SIZE = 1 << 30, MOST_EXPANSION = 1024 };

const char *model_text(struct model *model, const char *text, size_t length)
{
    char *copy = allocate(length + 1, 1);

    if (copy && strings_add(&model->texts, copy))
        return memcpy(copy, text, length);
    free(copy);
    return NULL;
}

const char *model_strip(const struct model *model, const char *name)
{
    size_t length = model->prefix ? strlen(model->prefix) : 0;

    return length && strncmp(name, model->prefix, length) == 0 && name[length] ? name + length
                                                                               : name;
}

unsigned block_bits(const char *type)
{
    return strcmp(type, "q8_0") == 0 ? 8 : strcmp(type, "q4_0") == 0 ? 4 : 0;
}

static bool choose_type(struct tensor *tensor, const char *format, const struct dims *shape)
{
    static const char *const types[] = {"f32", "f16", "bf16", "q8_0", "q4_0"};
    const struct float_type *from = float_type_named(tensor->dtype);

    tensor->type = tensor->dtype;
    if (!format || strcasecmp(format, "keep") == 0 || strcasecmp(format, tensor->dtype) == 0)
        return true;
    for (size_t i = 0; i < LENGTH(types); i++)
        if (strcasecmp(format, types[i]) == 0)
            tensor->type = types[i];
    if (!tensor_is_converted(tensor))
        return fail("the format %.40s cannot be written; keep, f32, f16, bf16, q8_0 and q4_0 can",
                    format);
    if (!from || from->width == 1)
        return fail("is %.40s, which cannot be converted to %s", tensor->dtype, tensor->type);
    return !block_bits(tensor->type) ||
           (shape->rank && shape->sizes[shape->rank - 1] % QUANT_BLOCK == 0) ||
           fail("cannot be %s, since the last dimension of %.200s is no multiple of %d",
                tensor->type, tensor->shape, QUANT_BLOCK);
}

/* The bytes of a type without a width, such as a block-quantized one, are taken as they are. */
static bool find_size(struct tensor *tensor)
{
    uint64_t count = shape_values(tensor->shape), bits = dtype_bits(tensor->dtype);
    struct layout layout;

    tensor->size = tensor->bytes;
    if (tensor->strides && (!bits || bits % 8))
        return fail("is a strided view of %.40s values, which cannot be gathered", tensor->dtype);
    if (!bits)
        return true;
    layout_parse(&layout, tensor->shape, tensor->strides);
    uint64_t span = layout_span(&layout), most = INT64_MAX / MAX(bits, 32);
    if (count > most || span > most || (span * bits + 7) / 8 != tensor->bytes)
        return fail("has %" PRIu64 " bytes, which are not %.200s values of %.40s", tensor->bytes,
                    tensor->shape, tensor->dtype);
    if (count * bits % 8)
        return fail("its %.40s values do not end on a whole byte", tensor->dtype);
    if (count * bits / 8 > HARMLESS_SIZE && count / span > MOST_EXPANSION)
        return fail("is a view of %" PRIu64 " values as %.200s, past the limit of %d times as many",
                    span, tensor->shape, MOST_EXPANSION);
    tensor->size = block_bits(tensor->type) && tensor_is_converted(tensor)
                       ? count / QUANT_BLOCK * quant_block_bytes(block_bits(tensor->type))
                       : count * dtype_bits(tensor->type) / 8;
    return true;
}

static bool add_name(struct model *model, const struct tensor *tensor)
{
    const struct tensor *first = model_find(model, tensor->name);
    size_t number;

    if (!first)
        return intern(&model->names, tensor->name, strlen(tensor->name), &number);
    if (first->origin == tensor->origin && first->offset == tensor->offset)
        return fail("has two rows; pickmin -g name,offset,part leaves one");
    return fail("is the name of two tensors, in %.300s and in %.300s; leave one out",
                first->origin->address, tensor->origin->address);
}

static bool append(struct model *model, const struct tensor *tensor)
{
    if (!add_name(model, tensor) || !buffer_append(&model->room, tensor, sizeof *tensor))
        return false;
    model->tensors = model->room.data;
    model->count++;
    return true;
}

bool model_add(struct model *model, struct origin *origin, const struct tensor_view *view,
               const struct row *row, const char *format)
{
    struct tensor tensor = {.name = model_strip(model, view->name),
                            .dtype = view->dtype,
                            .shape = view->shape,
                            .strides = view->strides,
                            .big_endian = dtype_bits(view->dtype) && ends_with(view->dtype, "be"),
                            .origin = origin,
                            .offset = view->offset,
                            .bytes = view->bytes,
                            .row = *row};
    struct dims shape;

    if (tensor.big_endian &&
        !(tensor.dtype = model_text(model, view->dtype, strlen(view->dtype) - strlen("be"))))
        return false;
    bool good =
        (!view->obstacle || fail("%s", view->obstacle)) &&
        (dims_parse(tensor.shape, &shape) || fail("'%.200s' is not a shape", tensor.shape)) &&
        choose_type(&tensor, format, &shape) && find_size(&tensor) && append(model, &tensor);
    return good || fail_in(view->name);
}

bool model_add_alias(struct model *model, const char *name, const struct tensor *tensor)
{
    struct tensor alias = *tensor;

    name = model_strip(model, name);
    model->has_added_alias = true;
    return model_find(model, name) ||
           ((alias.name = model_text(model, name, strlen(name))) && append(model, &alias));
}

const struct tensor *model_find(const struct model *model, const char *name)
{
    size_t number = intern_lookup(&model->names, name, strlen(name));

    return number < model->count ? &model->tensors[number] : NULL;
}

void model_free(struct model *model)
{
    for (size_t i = 0; i < model->texts.count; i++)
        free(model->texts.items[i]);
    strings_free(&model->texts);
    buffer_free(&model->room);
    intern_free(&model->names);
    origins_free(&model->origins);
}
