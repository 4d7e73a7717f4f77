/* Where a tile stream goes: standard output, or a spool. */
#include "image/tiles.h"
#include "process.h"
#include "spool.h"

bool tile_output_write(void *context, struct span bytes)
{
    const struct tile_output *output = context;

    return output->spool ? spool_append(output->spool, bytes.bytes, bytes.size)
                         : output_write(bytes.bytes, bytes.size);
}

bool tile_output_header(struct tile_output *output, const struct tiling *tiling)
{
    uint8_t header[TILING_HEADER_SIZE];

    tiling_write_header(tiling, header);
    return tile_output_write(output, (struct span){header, sizeof header});
}

bool tile_output_append(struct tile_output *output, const struct tile_output *other)
{
    struct reader reader = spool_reader(other->spool);

    for (size_t family = 0; family < FAMILIES; family++)
        output->tiles[family] += other->tiles[family];
    return reader_drain(&reader, tile_output_write, output);
}
