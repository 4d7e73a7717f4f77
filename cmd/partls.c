/* partls: the members, tensors or sections of a container, or the bytes of one. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "io/file.h"
#include "parts/extract.h"
#include "parts/flags.h"

static char *wanted;
static bool gaps, offsets, external;
static int format = -1;

static const struct flag flags[] = {
    {"-x, --extract PART", "write this part's bytes, unpacked and checked", .text = &wanted},
    {"--gaps", "add a row for each stretch that no part covers", .set = &gaps},
    {"--offsets", "find a remote zip's offsets too, by more requests", .set = &offsets},
    {"--external", "list ONNX external data under its own file's name", .set = &external},
    {"--format " FORMAT_NAMES, "take it for this format", .choice = &format},
    {0},
};

static const struct tool tool = {
    .name = "partls",
    .purpose = "List the parts of a zip, safetensors, GGUF, npy, ONNX, TFLite, ELF or tar file.",
    .example = "partls model.safetensors | fp16split -r -",
    .operands = "[file-or-URL ...]",
    .flags = flags,
    .shared = http_flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

static void row_size(uint64_t size)
{
    if (size == UNKNOWN)
        row_missing(1);
    else
        row_count(size);
}

static void print_part(const char *path, const struct part *part)
{
    row_begin(path, NULL);
    row_text(part->name);
    row_size(part->offset);
    row_size(part->bytes);
    row_size(part->unpacked);
    row_size(part->bytes);
    row_percent(part->bytes, part->unpacked == UNKNOWN ? 0 : part->unpacked);
    row_text(part->method);
    row_text(part->dtype);
    row_text(part->shape);
    row_end();
}

static void print_gap(const char *path, uint64_t from, uint64_t to)
{
    if (from < to)
        print_part(path, &(struct part){"(gap)", "store", .offset = from, .bytes = to - from,
                                        .unpacked = to - from});
}

/* The file's name comes from the model, so it must not lead out of the model's folder. */
static void print_external(const char *path, struct part part)
{
    const char *slash = strrchr(path, '/');
    char file[PATH_MAX];
    int folder = slash ? (int)(slash + 1 - path) : 0;

    if (snprintf(file, sizeof file, "/%s/", part.file) >= PATH_MAX - folder - 2 ||
        strstr(file, "/../") || file[1] == '/') {
        error_set("%.200s: the place of its data, '%.200s', is not within the model's folder",
                  part.name, part.file);
        complain(path);
        return;
    }
    snprintf(file, sizeof file, "%.*s%s%s", folder, path, slash ? "" : "./", part.file);
    part.offset = part.place;
    part.method = "store";
    print_part(file, &part);
}

static bool print_listing(struct listing *listing, const char *path)
{
    uint64_t covered = 0;

    if ((!listing->container.source->remote || offsets || gaps) && !listing_locate_all(listing))
        return false;
    if (gaps)
        listing_sort(listing);
    for (size_t i = 0; i < listing->count; i++) {
        const struct part *part = listing_part(listing, i);

        if (gaps && !part->file) {
            print_gap(path, covered, part->offset);
            covered = MAX(covered, part->offset + part->bytes);
        }
        if (part->file && external)
            print_external(path, *part);
        else if (!part->file || !gaps)
            print_part(path, part);
    }
    if (gaps)
        print_gap(path, covered, listing->container.size);
    return true;
}

static bool extract(struct listing *listing, const char *path)
{
    size_t count;
    struct part *part = listing_find(listing, wanted, &count);

    /* The name may have been copied from the table, with its escapes. */
    if (!part) {
        escape_undo(wanted);
        part = listing_find(listing, wanted, &count);
    }
    if (count > 1)
        notice(path, "several parts have that name; this is the first");
    return part ? part_extract(listing, part, standard_output)
                : fail("has no part '%.200s'; leave out -x to list them", wanted);
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    options_exclude("extract", "gaps external");
    http_flags_check();
    if (wanted && options.operands.count > 1)
        usage_error("--extract takes one file");
    if (wanted) {
        options_refuse_terminal("leave out -x for a table");
    } else {
        rows_declare("part offset bytes unpacked packed ratio_pct method dtype shape");
        rows_start(ROWS_NAMED, NULL);
    }
    for (size_t i = 0; i < options.operands.count && !output_failed(); i++) {
        const char *path = options.operands.items[i];
        struct source *source = is_url(path) ? http_open(path, &http_options) : file_open(path);
        struct listing listing = {0};

        if (!source || !listing_open(&listing, source, format) ||
            !(wanted ? extract : print_listing)(&listing, path))
            complain(path);
        listing_close(&listing);
        source_close(source);
    }
    return process_finish();
}
