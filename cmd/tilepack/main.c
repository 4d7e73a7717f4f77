/* tilepack: an image as a .tpk file, the image back from one, or what one holds. */
#include <stdio.h>

#include "base/machine.h"
#include "cli/input.h"
#include "cli/process.h"
#include "cli/row.h"
#include "image/flags.h"
#include "profile.h"
#include "unpack.h"

static struct tpk_options settings = {.planar = ANY, .color = ANY};
static struct strings backends;
static int profile;
static bool undo, stats, mapping, png;

static const struct flag flags[] = {
    {"-p, --profile " PROFILE_NAMES, "quick to decode, or smallest (balanced)", .choice = &profile},
    {"-b, --backends BACKENDS", "try only these, with commas between", .words = &backends},
    {"--layout " TPK_LAYOUT_NAMES, "try only this layout", .choice = &settings.planar},
    {"-c, --color " COLOR_NAMES, "try only this colour transform", .choice = &settings.color},
    {"--max-memory SIZE", "the most that decoding may need (the machine's)",
     .size = &settings.memory, .min = 1},
    {"-d, --decode", "restore the image, as Netpbm", .set = &undo},
    {"--png", "with -d, as PNG", .set = &png},
    {"--map", "print the bits that each tile would take", .set = &mapping},
    {"-s, --stats", "check a packed file and print what it holds", .set = &stats},
    {0},
};

static const struct tool tool = {
    .name = "tilepack",
    .purpose = "Pack a PNG or Netpbm image without loss, or unpack it.",
    .example = "tilepack -p maximum shot.png | tilepack -s",
    .flags = flags,
    .shared = image_flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

static void print_cost(void *path, struct tile_cost cost)
{
    row_begin(path, NULL);
    row_count(cost.x);
    row_count(cost.y);
    row_count(cost.width);
    row_count(cost.height);
    row_fraction(cost.bits);
    row_end();
}

static bool pack_image(struct image *image)
{
    if (mapping)
        return tpk_map(image, &settings, print_cost, (void *)image->reader->source->path);
    return tpk_pack(image, &settings, standard_output);
}

static bool pack(const struct input *input, struct reader *reader)
{
    (void)input;
    if (!image_options.raw.width && reader_starts_with(reader, TPK_MAGIC, sizeof TPK_MAGIC - 1))
        return fail("is packed already; -d restores it, and -s says what it holds");
    return images_read(reader, pack_image);
}

static bool print_stats(struct reader *reader)
{
    static const char *const transforms[] = {"", "+subgreen", "+ycocg"};
    struct tpk_header header;
    char layout[32];
    uint64_t size;

    if (!tpk_inspect(reader, &header, &size))
        return false;
    struct backend backend = tpk_backend(&header);
    snprintf(layout, sizeof layout, "%s%s", header.planar ? "planar" : "interleaved",
             transforms[header.color]);
    row_begin(reader->source->path, NULL);
    row_count(header.shape.width);
    row_count(header.shape.height);
    row_count(header.shape.channels);
    row_text(backend.name);
    row_text(layout);
    row_count(size);
    row_count(tpk_memory(&header));
    row_end();
    return true;
}

static bool read_packed(const struct input *input, struct reader *reader)
{
    struct image_output output = {standard_output, png                  ? LAYOUT_PNG
                                                   : image_options.bare ? LAYOUT_BARE
                                                                        : LAYOUT_NETPBM};

    (void)input;
    do {
        if (!(stats ? print_stats(reader) : tpk_unpack(reader, settings.memory, output)))
            return false;
    } while (reader_peek(reader) == (uint8_t)TPK_MAGIC[0]);
    return reader_peek(reader) < 0 ? !reader->failed : fail("has more bytes after its last chunk");
}

static void read_settings(void)
{
    settings.profile = (enum profile)profile;
    settings.budget = options_budget();
    if (!backends_add_each(&settings.backends, &backends) || !tpk_check_options(&settings))
        usage_error("%s", error_cause());
    if (mapping && !tpk_tries_mix(&settings))
        usage_error(
            "--map: zlib, zstd and brotli cannot tell the bits of a tile; give -p maximum or -b mix");
    if (image_options.bare)
        usage_error("--bare goes with -d; a .tpk file always has its header");
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    image_options_check();
    options_exclude("decode", "stats profile backends layout color raw");
    options_exclude("stats", "profile backends layout color raw bare max-memory");
    options_exclude("map", "decode stats");
    options_exclude("png", "bare");
    if (png && !undo)
        usage_error("--png goes with -d");
    if (!settings.memory)
        settings.memory = undo ? machine_memory() : UINT64_MAX;
    if (!undo && !stats)
        read_settings();
    if (stats || mapping) {
        rows_declare(stats ? "width height channels backend layout packed dec_mem"
                           : "x y width height bits");
        rows_start(ROWS_NAMED, NULL);
    } else {
        options_refuse_terminal(undo ? "give -s for a table"
                                     : "pipe them to tilepack -s for a table");
    }
    inputs_each(undo || stats ? read_packed : pack);
    return process_finish();
}
