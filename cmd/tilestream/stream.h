/* Making a tile stream and undoing one, a strip of tiles at a time. */
#ifndef TILESTREAM_STREAM_H
#define TILESTREAM_STREAM_H

#include "codec/codec.h"
#include "tiles/tiling.h"

#define TILE_FAMILY_NAMES "literal|med|ref|geom"

/* The modes as users name them: ref and geom each have two mode bytes. */
enum tile_family { FAMILY_LITERAL, FAMILY_MED, FAMILY_REF, FAMILY_GEOM, FAMILIES };

struct tile_options {
    uint32_t tile, reach;
    bool allowed[FAMILIES]; /* at least one of the first two */
    bool bare, planar;
    int channel; /* the only one, or -1 */
    size_t shortlist;
    bool in_stream; /* cost a tile after the bytes before it, and check by strip */
    struct backend backend;
    int threads;
};

/* Where a stream goes, and what it was made of. */
struct tile_output {
    struct sink sink;
    struct source *spool; /* the one behind the sink, or NULL */
    uint64_t tiles[FAMILIES];
};

/* Makes an output that is kept in a spool, which the caller closes. */
bool tile_output_spool(struct tile_output *output, size_t memory);
bool tile_output_header(struct tile_output *output, const struct tiling *tiling);

/* Writes all of another output's spool, and takes over its counts. */
bool tile_output_append(struct tile_output *output, const struct tile_output *other);

/* The tiling that these options give an image of that shape. */
struct tiling tiles_tiling(const struct tile_options *options, const struct shape *shape);
bool tiles_encode(struct image *image, const struct tile_options *options,
                  struct tile_output *output);

/* Writes the image, and stops after the last tile. */
bool tiles_decode(struct reader *reader, const struct tiling *tiling, struct image_output output);

#endif
