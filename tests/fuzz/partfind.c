/* Any file against a made-up source: the stretches cover it, and count its zeros right. The source
 * is the file that FUZZ_SOURCE names, read as tensors of each type and of several shapes. */
#include <stdlib.h>

#include "fuzz.h"
#include "partfind/cover.h"

enum { TENSOR_BYTES = 1152 };

static struct model model;
static struct index key_index;

static void make_model(void)
{
    static char *const shapes[TYPES] = {"8x4x3x3", "24x24", "1x576", "128x3x3", "36x32"};
    struct source *file = file_open(getenv("FUZZ_SOURCE"));

    CHECK(file);
    /* The last one is equal to the first. */
    for (size_t i = 0; i <= TYPES; i++) {
        const struct value_type *type = &value_types[i % TYPES];
        struct tensor tensor = {.name = "tensor",
                                .values = TENSOR_BYTES / type->width,
                                .bytes = TENSOR_BYTES,
                                .type = type,
                                .stored = {file, i % TYPES * TENSOR_BYTES, TENSOR_BYTES},
                                .original = model.count++};

        axes_parse(&tensor.axes, shapes[i % TYPES], NULL, tensor.values);
        CHECK(buffer_append(&model.tensors, &tensor, sizeof tensor));
    }
    CHECK(index_build(&key_index, &model, (struct budget){1, UINT64_MAX}));
}

static void check_stretch(void *context, const struct stretch *stretch)
{
    struct span *rest = context;
    uint64_t zeros = 0;

    CHECK(stretch->bytes && stretch->bytes <= rest->size && stretch->tensor < TYPES);
    for (size_t i = 0; i < stretch->bytes; i++)
        zeros += !rest->bytes[i];
    CHECK(zeros == stretch->zeros);
    span_skip(rest, (size_t)stretch->bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct stored input = {file_open(fuzz_file(bytes, size)), .bytes = size};
    struct span rest = {bytes, size};
    struct search search = {0};

    if (!model.count)
        make_model();
    if (input.source && input.source->seekable) {
        CHECK(search_input(&search, &model, &key_index, &input, 1));
        CHECK(cover_input(&search, &input, check_stretch, &rest) && !rest.size);
    }
    search_free(&search);
    source_close(input.source);
    return 0;
}
