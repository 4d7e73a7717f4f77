/* A tile stream. */
#include "fuzz.h"
#include "tilestream/stream.h"

static bool decode(struct reader *reader)
{
    uint8_t header[TILING_HEADER_SIZE];
    struct tiling tiling;

    return tiling_read_header((struct span){header, reader_copy(reader, header, sizeof header)},
                              &tiling) &&
           tiles_decode(reader, &tiling,
                        (struct image_output){.sink = fuzz_sink(), .layout = LAYOUT_NETPBM});
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_read(bytes, size, decode);
    return 0;
}
