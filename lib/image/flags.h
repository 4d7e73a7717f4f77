/* What the image tools share on the command line: --raw, --maxval and --bare. */
#ifndef IMAGE_FLAGS_H
#define IMAGE_FLAGS_H

#include "cli/options.h"
#include "image/image.h"

extern const struct flag image_flags[];

extern struct image_options {
    struct shape raw; /* its width is 0 without --raw */
    bool bare;
} image_options;

/* Call after options_parse. */
void image_options_check(void);

/* Prints what was left out or reinterpreted. */
void images_give_notices(const struct image *image);

/* Calls `use` on each image of an input, since a stream may hold several. */
bool images_each(struct reader *reader, bool (*use)(struct image *image));

/* Calls `use` on the bare samples that --raw describes. */
bool images_use_bare(struct reader *reader, bool planar, bool (*use)(struct image *image));

/* images_use_bare if --raw was given, else images_each. */
bool images_read(struct reader *reader, bool (*use)(struct image *image));

/* Whether the input begins with the header that we write for the shape given to --raw. */
bool images_have_raw_header(struct reader *reader);

#endif
