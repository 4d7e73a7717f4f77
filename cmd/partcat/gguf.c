/* GGUF version 3: the keys of the one model that the tensors come from, a table of the tensors, and
 * their aligned data. */
#include "parts/model/gguf.h"

#include <stdlib.h>

#include "base/dtype.h"
#include "base/text.h"
#include "gguf_keys.h"
#include "io/spool.h"
#include "output.h"
#include "stats/dims.h"
#include "stats/roles.h"

#define ONE_MODEL "GGUF is written only from one GGUF model, whose keys it needs"

enum { VERSION_WRITTEN = 3, QUANTIZATION_VERSION = 2, SHARD_DIGITS = 5 };
enum { LONGEST_NAME = 63 }; /* GGML_MAX_NAME, less the NUL */

/* The number in NAME-00002-of-00005.gguf, or NULL. */
static char *shard_number(char *address)
{
    char *found = NULL;

    for (char *at = address; (at = strchr(at, '-')); at++)
        if (strspn(at + 1, "0123456789") == SHARD_DIGITS &&
            strncmp(at + 1 + SHARD_DIGITS, "-of-", strlen("-of-")) == 0)
            found = at + 1;
    return found;
}

/* Only the first file of a split model has the keys, and it may have none of the tensors. */
static bool note_file(void *context, const char *address, const struct format *format,
                      struct container *container)
{
    char **known = context;
    uint64_t size = 0;
    struct gguf_keys keys = {.bytes = counting_sink(&size)};

    if (format != &format_gguf)
        return fail("is not GGUF; " ONE_MODEL);
    char *first = duplicate(address), *number = first ? shard_number(first) : NULL;
    bool good = first && (!number || gguf_keys_copy(&keys, container));
    if (good && number && keys.shards > 1)
        memcpy(number, "00001", SHARD_DIGITS);
    good = good && (!*known || strcmp(first, *known) == 0 ||
                    fail("is not the same model as %.300s; " ONE_MODEL, *known));
    free(*known);
    *known = first;
    return good;
}

/* The blocks of a big-endian file have fields in an order that its writer chose. */
static bool check_tensor(const struct tensor *tensor, bool big_endian)
{
    const char *needed = tensor_is_converted(tensor)
                             ? role_gguf_refuses(tensor->name, tensor->shape, tensor->type)
                             : NULL;

    if (needed)
        return fail(
            "cannot be %s, since llama.cpp takes it only as %s; plan with quantcost --weights",
            tensor->type, needed);
    if (strlen(tensor->name) > LONGEST_NAME)
        return fail("has a name of over %d bytes, which llama.cpp cannot load", LONGEST_NAME);
    return (gguf_type_number(tensor->type) >= 0 ||
            fail("GGUF cannot hold the type %.40s", tensor->type)) &&
           (!big_endian || dtype_bits(tensor->dtype) ||
            fail("its %.40s blocks are big-endian, and cannot be converted", tensor->dtype));
}

/* llama.cpp's number for the type that most matrices have. Returns false if the source's number
 * still holds: nothing is converted, or most have a type that is not written here. */
static bool find_file_type(const struct model *model, uint64_t *file_type)
{
    static const struct {
        const char *type;
        uint64_t number;
    } known[] = {{"q4_0", 2}, {"q8_0", 7}, {"f16", 1}, {"bf16", 32}, {"f32", 0}};
    size_t counts[LENGTH(known) + 1] = {0}, most = 0;
    bool converted = false;

    for (size_t i = 0; i < model->count; i++) {
        const struct tensor *tensor = &model->tensors[i];
        size_t place = 0;

        while (place < LENGTH(known) && strcmp(known[place].type, tensor->type) != 0)
            place++;
        counts[place] += tensor_is_converted(tensor) || !role_is_vector(tensor->shape);
        converted |= tensor_is_converted(tensor);
    }
    for (size_t i = 1; i < LENGTH(counts); i++)
        most = counts[i] > counts[most] ? i : most;
    *file_type = most < LENGTH(known) ? known[most].number : 0;
    return converted && most < LENGTH(known);
}

static bool copy_keys(const struct model *model, struct container *source, struct gguf_keys *keys)
{
    struct gguf_setting settings[5] = {
        {.key = "split.no", .type = GGUF_U16, .value = 0},
        {.key = "split.count", .type = GGUF_U16, .value = 1},
        {.key = "split.tensors.count", .type = GGUF_I32, .value = model->count},
    };
    size_t count = 3;
    uint64_t file_type;
    bool quantizes = false;

    for (size_t i = 0; i < model->count; i++)
        quantizes |= tensor_is_converted(&model->tensors[i]) && block_bits(model->tensors[i].type);
    if (find_file_type(model, &file_type))
        settings[count++] = (struct gguf_setting){
            .key = "general.file_type", .type = GGUF_U32, .value = file_type, .required = true};
    if (quantizes)
        settings[count++] = (struct gguf_setting){.key = "general.quantization_version",
                                                  .type = GGUF_U32,
                                                  .value = QUANTIZATION_VERSION,
                                                  .required = true};
    keys->settings = settings;
    keys->setting_count = count;
    bool good = gguf_keys_copy(keys, source);
    keys->settings = NULL;
    return good;
}

/* Its dimensions are in the order of memory, the innermost first. */
static bool put_tensor(struct sink sink, const struct tensor *tensor, uint64_t offset)
{
    struct dims shape;

    dims_parse(tensor->shape, &shape);
    bool good = gguf_put_text(sink, tensor->name) && gguf_put_number(sink, 4, shape.rank);
    for (size_t i = shape.rank; good && i-- > 0;)
        good = gguf_put_number(sink, 8, shape.sizes[i]);
    return good && gguf_put_number(sink, 4, (uint64_t)gguf_type_number(tensor->type)) &&
           gguf_put_number(sink, 8, offset);
}

/* The keys are counted in a first pass, since their number comes before them. */
static bool write_header(const struct model *model, struct container *source, struct output *output)
{
    struct sink sink = spool_sink(output->header);
    struct arrangement *arrangement = &output->arrangement;
    uint64_t offset = 0, size = 0;
    struct gguf_keys keys = {.bytes = counting_sink(&size)};

    if (!copy_keys(model, source, &keys))
        return fail_in(source->path);
    keys.bytes = sink;
    arrangement->alignment = keys.alignment;
    bool good = (arrangement->tensors = allocate(model->count, sizeof(struct tensor *))) &&
                sink_write(sink, "GGUF", 4) && gguf_put_number(sink, 4, VERSION_WRITTEN) &&
                gguf_put_number(sink, 8, model->count) && gguf_put_number(sink, 8, keys.count) &&
                (copy_keys(model, source, &keys) || fail_in(source->path));
    for (size_t i = 0; good && i < model->count; i++) {
        const struct tensor *tensor = &model->tensors[i];

        arrangement->tensors[arrangement->count++] = tensor;
        good = (check_tensor(tensor, source->big_endian) || fail_in(tensor->name)) &&
               put_tensor(sink, tensor, offset);
        offset += tensor->size + arrangement_padding(arrangement, tensor->size);
    }
    return good;
}

bool gguf_plan(struct model *model, struct output *output)
{
    char *first = NULL; /* the address of the file that has the keys */
    struct container source = {0};
    const struct format *format;
    bool good = origins_each_container(&model->origins, note_file, &first) &&
                header_open(&source, first, &format) &&
                (format == &format_gguf || fail("%.300s: is not GGUF", first)) &&
                write_header(model, &source, output);

    container_close(&source);
    free(first);
    return good;
}
