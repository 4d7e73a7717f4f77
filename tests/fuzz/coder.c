/* One of our own coders. An input that starts with an even byte has to survive a round trip. One
 * that starts with an odd byte is packed, damaged where that byte's successors say, and decoded. */
#include "backends/backends.h"
#include "fuzz.h"
#include "tiles/tiling.h"

enum { LEAD = 9 };

static bool pump(const struct backend *backend, bool decoding, struct span input,
                 struct buffer *output)
{
    struct coder coder;
    bool good = coder_open(&coder, decoding ? &backend->codec->decoder : &backend->codec->encoder,
                           backend, input.size) &&
                coder_pump(&coder, input, !decoding, buffer_sink(output)) && coder.done;

    coder_close(&coder);
    return good;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const struct tiling geometry = {{9, 7, 3, 255}, .tile = 4};
    static struct backend backend;
    struct buffer packed = {0}, back = {0};

    CHECK(backend.codec || backend_named(fuzz_variant(), &backend));
    if (size < LEAD)
        return 0;
    struct span plain = {bytes + LEAD, size - LEAD};
    backend.hint = bytes[0] & 2 ? &geometry : NULL;

    /* With bit 2 as well, the input itself is taken for a packed stream. */
    CHECK((bytes[0] & 5) == 5 ? buffer_append(&packed, plain.bytes, plain.size)
                              : pump(&backend, false, plain, &packed));
    for (size_t i = 1; bytes[0] & 1 && packed.size && i < LEAD; i += 2)
        ((uint8_t *)packed.data)[(size_t)bytes[i] * bytes[i] % packed.size] ^= bytes[i + 1];
    bool decoded = pump(&backend, true, (struct span){packed.data, packed.size}, &back);
    CHECK(bytes[0] & 1 ||
          (decoded && back.size == plain.size && memcmp(back.data, plain.bytes, plain.size) == 0));
    buffer_free(&packed);
    buffer_free(&back);
    return 0;
}
