/* A .tpk file. No change would get past its checksum, so that is set right first. */
#include <zlib.h>

#include "fuzz.h"
#include "tilepack/unpack.h"

enum { FRAME = TPK_HEADER_SIZE + 2 + 4, AT_BACKEND = 16, AT_LEVEL };
enum { MOST_BYTES = 8 << 10, MOST_FAST_BYTES = 128 << 10, MOST_MEMORY = 12 << 20 };

static enum image_layout layout;

static bool unpack(struct reader *reader)
{
    struct image_output output = {.sink = fuzz_sink(), .layout = layout};

    return tpk_unpack(reader, (struct budget){.threads = 1, .memory = MOST_MEMORY}, output, false);
}

static bool inspect(struct reader *reader)
{
    struct tpk_summary summary;

    return tpk_inspect(reader, &summary);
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

    layout = file[AT_LEVEL] % 2 ? LAYOUT_NETPBM : LAYOUT_PNG; /* a decoder ignores the level */

    /* A few bytes can rightly stand for a huge image. */
    struct shape shape = tiling_get_shape(file);
    if (!shape_check(&shape) ||
        shape_bytes(&shape) <= (file[AT_BACKEND] == TPK_FAST ? MOST_FAST_BYTES : MOST_BYTES))
        fuzz_read(file, size, unpack);
    return 0;
}
