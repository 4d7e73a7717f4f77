/* A .tpk file. No change would get past its checksum, so that is set right first. */
#include <zlib.h>

#include "fuzz.h"
#include "tilepack/unpack.h"

enum { FRAME = TPK_HEADER_SIZE + 2 + 4, MOST_BYTES = 8 << 10, MOST_MEMORY = 12 << 20 };

static bool unpack(struct reader *reader)
{
    return tpk_unpack(reader, MOST_MEMORY, (struct image_output){fuzz_sink(), LAYOUT_NETPBM});
}

static bool inspect(struct reader *reader)
{
    struct tpk_header header;
    uint64_t size;

    return tpk_inspect(reader, &header, &size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static uint8_t file[UINT16_MAX];

    fuzz_read(bytes, size, inspect);
    if (size < FRAME || size > sizeof file)
        return 0;
    memcpy(file, bytes, size);
    store_le(file + TPK_HEADER_SIZE, 2, (uint32_t)(size - FRAME));
    store_le(file + size - 4, 4, (uint32_t)crc32_z(0, file, size - 4));

    /* A few bytes can rightly stand for a huge image. */
    struct shape shape = tiling_get_shape(file);
    if (!shape_check(&shape) || shape_bytes(&shape) <= MOST_BYTES)
        fuzz_read(file, size, unpack);
    return 0;
}
