/* The keys of a GGUF file, as partcat copies them. A copy of the copy must be the same. */
#include "fuzz.h"
#include "io/spool.h"
#include "partcat/gguf_keys.h"

static bool copy(struct span file, struct buffer *copied)
{
    struct gguf_setting settings[] = {
        {.key = "split.count", .type = GGUF_U16, .value = 1},
        {.key = "general.file_type", .type = GGUF_U32, .value = 2, .required = true}};
    struct buffer body = {0};
    struct gguf_keys keys = {
        .bytes = buffer_sink(&body), .settings = settings, .setting_count = LENGTH(settings)};
    struct source *source = spool_create(SIZE_MAX);
    struct sink sink = buffer_sink(copied);
    struct container container = {0};
    bool good = source && spool_append(source, file.bytes, file.size) &&
                container_open(&container, source) && gguf_keys_copy(&keys, &container) &&
                sink_write(sink, "GGUF", 4) && gguf_put_number(sink, 4, 3) &&
                gguf_put_number(sink, 8, 0) && gguf_put_number(sink, 8, keys.count) &&
                sink_write(sink, body.data, body.size);

    CHECK(!good || keys.alignment);
    container_close(&container);
    source_close(source);
    buffer_free(&body);
    return good;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct buffer first = {0}, second = {0};

    if (copy((struct span){bytes, size}, &first))
        CHECK(copy(buffer_span(&first), &second) && first.size == second.size &&
              memcmp(first.data, second.data, first.size) == 0);
    buffer_free(&first);
    buffer_free(&second);
    return 0;
}
