/* tilestream: an image as a stream of tiles, what that is made of, or the image back from one. */
#include "backends/backends.h"
#include "cli/input.h"
#include "cli/process.h"
#include "cli/row.h"
#include "codec/pack.h"
#include "image/flags.h"
#include "search.h"
#include "stream.h"

enum { SELECT_STREAM, SELECT_TILE, SPOOL_MEMORY = 16 << 20 };

static struct tile_options settings = {.channel = -1};
static struct strings modes;
static char *backend = "zlib-9";
static int tile = 16, reach = 128, shortlist = 8, selection;
static bool undo, stats;

static const struct flag flags[] = {
    {"-m, --modes " TILE_FAMILY_NAMES, "the modes allowed, with commas between (med)",
     .words = &modes},
    {"-t, --tile N", "side of a tile, in pixels (16)", .integer = &tile, .min = 1,
     .max = TILE_LIMIT},
    {"-b, --backend BACKEND", "what prices the choices (zlib-9)", .text = &backend},
    {"--select stream|tile", "price a tile after the stream so far, or alone (stream)",
     .choice = &selection},
    {"--reach N", "how many tiles back to search (128)", .integer = &reach, .min = 1,
     .max = REACH_LIMIT},
    {"--shortlist N", "how many references to price (8)", .integer = &shortlist, .min = 1,
     .max = SHORTLIST_LIMIT},
    {"--planar", "write the planes one after another", .set = &settings.planar},
    {"--channel N", "write only this plane, counting from 0", .integer = &settings.channel,
     .max = MOST_CHANNELS - 1},
    {"-s, --stats", "print the use of each mode and the packed size instead", .set = &stats},
    {"-d, --decode", "restore the image, as Netpbm", .set = &undo},
    {0},
};

static const struct tool tool = {
    .name = "tilestream",
    .purpose = "Cut a PNG or Netpbm image into tiles, and write each behind a mode byte.",
    .example = "tilestream -m med shot.png | becost | pickmin",
    .flags = flags,
    .shared = image_flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

static bool print_stats(struct image *image)
{
    struct tile_output output;
    const uint64_t *tiles = output.tiles;
    struct backend whole = settings.backend;
    struct tiling geometry = tiles_tiling(&settings, &image->shape);
    uint64_t packed;

    whole.hint = settings.bare ? &geometry : NULL;
    bool good = tile_output_spool(&output, SPOOL_MEMORY) &&
                tiles_encode(image, &settings, &output) &&
                pack_spool(&whole, output.spool, &packed);
    if (good) {
        row_begin(image->reader->source->path, NULL);
        row_text(whole.name);
        row_count(tiles[FAMILY_LITERAL] + tiles[FAMILY_MED] + tiles[FAMILY_REF] +
                  tiles[FAMILY_GEOM]);
        for (size_t family = 0; family < FAMILIES; family++)
            row_count(tiles[family]);
        row_count(tiles[FAMILY_REF] * tile_selector_size(TILE_REF) +
                  tiles[FAMILY_GEOM] * tile_selector_size(TILE_GEOM));
        row_count(output.spool->size);
        row_count(packed);
        row_end();
    }
    source_close(output.spool);
    return good;
}

static bool encode_image(struct image *image)
{
    return stats ? print_stats(image)
                 : tiles_encode(image, &settings, &(struct tile_output){.sink = standard_output});
}

static bool encode(const struct input *input, struct reader *reader)
{
    (void)input;
    return images_read(reader, encode_image);
}

static bool read_header(struct reader *reader, struct tiling *tiling)
{
    uint8_t header[TILING_HEADER_SIZE];
    size_t size = reader_copy(reader, header, sizeof header);

    return !reader->failed && tiling_read_header((struct span){header, size}, tiling);
}

static bool decode(const struct input *input, struct reader *reader)
{
    struct tiling tiling = tiles_tiling(&settings, &image_options.raw);
    bool raw = image_options.raw.width, headed = !raw || reader_peek(reader) == TILING_FIRST_BYTE;

    /* A stream made from --raw input has a header, and the same options give that input back. */
    enum image_layout layout = image_options.bare || (raw && headed) ? LAYOUT_BARE : LAYOUT_NETPBM;

    (void)input;
    tiling.reach = settings.reach;
    do {
        if ((headed && !read_header(reader, &tiling)) ||
            !tiles_decode(reader, &tiling,
                          (struct image_output){.sink = standard_output, .layout = layout}))
            return false;
    } while (headed && reader_peek(reader) == TILING_FIRST_BYTE);
    return reader_peek(reader) < 0 ? !reader->failed : fail("has more bytes after its last tile");
}

static void read_settings(void)
{
    for (size_t i = 0; i < modes.count; i++) {
        int family = options_choice(TILE_FAMILY_NAMES, modes.items[i]);

        if (family < 0)
            usage_error("--modes: '%s' is not one of " TILE_FAMILY_NAMES, modes.items[i]);
        settings.allowed[family] = true;
    }
    /* A first tile has nothing to refer to. */
    if (!settings.allowed[FAMILY_LITERAL] && !settings.allowed[FAMILY_MED])
        settings.allowed[modes.count ? FAMILY_LITERAL : FAMILY_MED] = true;
    if (!backend_named(backend, &settings.backend))
        usage_error("%s", error_cause());
    settings.tile = (uint32_t)tile;
    settings.reach = (uint32_t)reach;
    settings.shortlist = (size_t)shortlist;
    settings.in_stream = selection == SELECT_STREAM;
    settings.bare = image_options.bare;
    settings.threads = options.jobs;
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    image_options_check();
    options_exclude("stats", "decode");
    options_exclude("channel", "planar");
    read_settings();
    if (stats) {
        rows_declare("backend tiles literal med ref geom selector_bytes stream_bytes packed");
        rows_start(ROWS_NAMED, NULL);
    } else {
        options_refuse_terminal("give -s, or pipe them to becost, for a table");
    }
    inputs_each(undo ? decode : encode);
    return process_finish();
}
