/* Where a tile stream goes. */
#include "io/spool.h"
#include "stream.h"

bool tile_output_spool(struct tile_output *output, size_t memory)
{
    struct source *spool = spool_create(memory);

    *output = (struct tile_output){.sink = spool_sink(spool), .spool = spool};
    return spool;
}

bool tile_output_header(struct tile_output *output, const struct tiling *tiling)
{
    uint8_t header[TILING_HEADER_SIZE];

    tiling_write_header(tiling, header);
    return sink_write(output->sink, header, sizeof header);
}

bool tile_output_append(struct tile_output *output, const struct tile_output *other)
{
    struct reader reader = spool_reader(other->spool);

    for (size_t family = 0; family < FAMILIES; family++)
        output->tiles[family] += other->tiles[family];
    return reader_drain(&reader, output->sink);
}
