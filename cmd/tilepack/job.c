#include "job.h"

#include <stdio.h>
#include <strings.h>

#include "cli/process.h"
#include "cli/row.h"
#include "image/flags.h"
#include "io/spool.h"
#include "pack.h"
#include "unpack.h"

enum { METADATA_MEMORY = 1 << 20 };

void job_set_output(struct job *job, const char *path, struct sink sink)
{
    const char *suffix = path ? strrchr(path, '.') : NULL;

    job->output.sink = sink;
    if (job->output.layout == LAYOUT_NETPBM && suffix &&
        (strcasecmp(suffix, ".png") == 0 || strcasecmp(suffix, ".apng") == 0))
        job->output.layout = LAYOUT_PNG;
}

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

static bool pack_image(const struct job *job, struct reader *reader)
{
    struct png_metadata metadata;
    struct image image = {0};

    png_metadata_open(&metadata, true, spool_create(METADATA_MEMORY));
    bool good =
        metadata.spool &&
        (image_options.raw.width ? image_open_bare(&image, reader, &image_options.raw, false)
                                 : image_open(&image, reader, job->strips ? NULL : &metadata)) &&
        (job->action == ACTION_MAP
             ? tpk_map(&image, &job->options, print_cost, (void *)reader->source->path)
             : tpk_pack(&image, &job->options, job->output.sink));

    if (good)
        images_give_notices(&image);
    image_close(&image);
    source_close(metadata.spool);
    return good;
}

static bool pack_all(const struct job *job, struct reader *reader)
{
    if (!image_options.raw.width && reader_starts_with(reader, TPK_MAGIC, sizeof TPK_MAGIC - 1))
        return fail("is packed already; -d restores it, and -s says what it holds");
    do {
        if (!pack_image(job, reader))
            return false;
    } while (reader_peek(reader) >= 0);
    return !reader->failed;
}

static bool print_stats(struct reader *reader)
{
    static const char *const transforms[] = {"", "+subgreen", "+ycocg"};
    struct tpk_summary summary;
    const struct tpk_header *header = &summary.header;
    char layout[32];

    if (!tpk_inspect(reader, &summary))
        return false;
    struct backend backend = tpk_backend(header);
    snprintf(layout, sizeof layout, "%s%s", header->planar ? "planar" : "interleaved",
             transforms[header->color]);
    row_begin(reader->source->path, NULL);
    row_count(summary.shown.width);
    row_count(summary.shown.height);
    row_count(summary.shown.channels);
    row_text(backend.name);
    row_text(layout);
    row_count(summary.size);
    row_count(tpk_memory(header));
    row_end();
    return true;
}

static bool unpack_image(struct job *job, struct reader *reader)
{
    struct budget budget = {.threads = job->options.budget.threads, .memory = job->options.memory};
    uint64_t size = 0;

    if (job->action == ACTION_TEST)
        return tpk_unpack(
            reader, budget,
            (struct image_output){.sink = counting_sink(&size), .layout = LAYOUT_BARE}, false);
    if (!tpk_unpack(reader, budget, job->output, job->restores_png))
        return false;
    if (++job->images_written == 2 && job->output.layout == LAYOUT_PNG)
        notice(reader->source->path,
               "several images go into one output, and a viewer shows only the first PNG");
    return true;
}

bool job_run(struct job *job, struct reader *reader)
{
    if (job_reads_images(job))
        return pack_all(job, reader);
    do {
        if (!(job->action == ACTION_STATS ? print_stats(reader) : unpack_image(job, reader)))
            return false;
    } while (reader_peek(reader) == (uint8_t)TPK_MAGIC[0]);
    return reader_peek(reader) < 0 ? !reader->failed : fail("has more bytes after its last chunk");
}
