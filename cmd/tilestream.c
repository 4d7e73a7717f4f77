/* tilestream: an image as a stream of tiles, or the image back from one. */
#include "image/images.h"
#include "image/tiles.h"
#include "input.h"
#include "process.h"

static int tile = 16, mode = TILE_MED;
static bool undo;

static const struct flag flags[] = {
    {"-m, --modes " TILE_MODE_NAMES, "what the tiles hold (med)", .choice = &mode},
    {"-t, --tile N", "side of a tile, in pixels (16)", .integer = &tile, .min = 1,
     .max = TILE_LIMIT},
    {"-d, --decode", "restore the image, as Netpbm", .set = &undo},
    {0},
};

static const struct tool tool = {
    .name = "tilestream",
    .purpose = "Cut a PNG or Netpbm image into tiles, and write each behind a mode byte.",
    .example = "tilestream -m med shot.png | becost | pickmin",
    .flags = flags,
    .shared = image_flags,
    .common = FLAGS_JOBS,
};

static bool encode_image(struct image *image)
{
    struct tiling tiling = {image->shape, (uint32_t)tile};

    return (image_options.bare || tiles_write_header(&tiling)) &&
           tiles_encode(image, tiling.tile, (enum tile_mode)mode);
}

static bool encode(const struct input *input, struct reader *reader)
{
    (void)input;
    return image_options.raw.width ? images_use_bare(reader, false, encode_image)
                                   : images_each(reader, encode_image);
}

static bool decode(const struct input *input, struct reader *reader)
{
    struct tiling tiling = {image_options.raw, (uint32_t)tile};
    bool raw = image_options.raw.width, headed = !raw || tiles_have_header(reader);

    /* A stream made from --raw input has a header, and the same options give that input back. */
    enum image_layout layout = image_options.bare || (raw && headed) ? LAYOUT_BARE : LAYOUT_NETPBM;

    (void)input;
    do {
        if ((headed && !tiles_read_header(reader, &tiling)) ||
            !tiles_decode(reader, &tiling, layout))
            return false;
    } while (headed && tiles_have_header(reader));
    return reader_peek(reader) < 0 ? !reader->failed : fail("has more bytes after its last tile");
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    image_options_check();
    options_refuse_terminal("pipe them to becost for a table");
    inputs_each(undo ? decode : encode);
    return process_finish();
}
