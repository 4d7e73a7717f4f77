#include "image/flags.h"

#include "cli/process.h"
#include "image/formats.h"

struct image_options image_options;
static int maxval = 255;

static bool parse_raw(const char *text)
{
    return shape_parse(text, &image_options.raw, NULL);
}

const struct flag image_flags[] = {
    {"--bare", "write no header", .set = &image_options.bare},
    {"--raw WxHxC", "read input of this shape that has no header", .parse = parse_raw},
    {"--maxval N", "largest sample of --raw input (255)", .integer = &maxval, .min = 1,
     .max = UINT16_MAX},
    {0},
};

void image_options_check(void)
{
    image_options.raw.maxval = (uint32_t)maxval;
    if (options_given("maxval") && !options_given("raw"))
        usage_error("--maxval needs --raw");
    if (options_given("raw") && !shape_check(&image_options.raw))
        usage_error("--raw: %s", error_cause());
}

void images_give_notices(const struct image *image)
{
    for (size_t i = 0; i < MOST_NOTICES && image->notices[i]; i++)
        notice(image->reader->source->path, image->notices[i]);
}

bool images_each(struct reader *reader, bool (*use)(struct image *image))
{
    bool good;

    do {
        struct image image;

        good = image_open(&image, reader, NULL) && use(&image);
        if (good)
            images_give_notices(&image);
        image_close(&image);
    } while (good && reader_peek(reader) >= 0);
    return good && !reader->failed;
}

bool images_use_bare(struct reader *reader, bool planar, bool (*use)(struct image *image))
{
    struct image image;
    bool good = image_open_bare(&image, reader, &image_options.raw, planar) && use(&image);

    image_close(&image);
    return good;
}

bool images_read(struct reader *reader, bool (*use)(struct image *image))
{
    return image_options.raw.width ? images_use_bare(reader, false, use) : images_each(reader, use);
}

bool images_have_raw_header(struct reader *reader)
{
    char header[NETPBM_HEADER_SIZE];

    return reader_starts_with(reader, header, netpbm_header(header, &image_options.raw));
}
