/* partls: the members, tensors or sections of a container, or the bytes of one. */
#include <stdio.h>
#include <unistd.h>

#include "cli/options.h"
#include "cli/outfile.h"
#include "cli/process.h"
#include "cli/row.h"
#include "io/headers.h"
#include "partls.h"

static char *wanted, *tee_path;
static bool recursive, serving;
static struct plain_settings plain;
static struct recursive_settings walk = {.levels = -1};
static int format = -1;
static struct resolver resolver = {.http = {headers_by_url, .timeout = 20}};

static char format_synopsis[256];

static const struct flag flags[] = {
    {"-R, --recursive", "every byte: open folders and containers within containers",
     .set = &recursive},
    {"--depth N", "with -R, open no more than N levels", .integer = &walk.levels, .min = 1,
     .max = 64},
    {"--long", "with -R, add a checkpoint's keys and a tar's links", .set = &walk.is_long},
    {"--tee FILE", "with -R, also write what a gzip, zstd or xz file unpacks to",
     .text = &tee_path},
    {"-x, --extract PART", "write this part's bytes, unpacked and checked; A::B is B in A",
     .text = &wanted},
    {"--gaps", "add a row for each stretch that no part covers", .set = &plain.gaps},
    {"--offsets", "find a remote zip's offsets too, by more requests", .set = &plain.offsets},
    {"--external", "list external data under its own file's name", .set = &plain.external},
    {format_synopsis, "read it as this format", .choice = &format},
    {"--timeout SECONDS", "give up on a silent server after this long (20)",
     .integer = &resolver.http.timeout, .min = 1, .max = 86400},
    {"--serve", "open addresses for another tool, which starts it", .set = &serving},
    {0},
};

static const struct tool tool = {
    .name = "partls",
    .purpose = "List the parts of a model, an archive, a compressed file or, with -R, a folder.",
    .example = "partls -R model.zip | winent -s -r -",
    .operands = "[address ...]",
    .flags = flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

/* Without a name, the one part of a compressed stream would say nothing. */
static bool check_named(const struct listing *listing, const struct source *source)
{
    return wanted || source->seekable || !listing->format->is_wrapper ||
           fail(
               "is not a container but one compressed stream; add -R, or pipe it in through `%s -dc`",
               listing->format == &format_wpk ? "weightpack" : listing->format->title);
}

static void open_container(const char *address)
{
    int depth;
    struct source *source = resolver_open(&resolver, address, &depth);
    struct listing listing = {0};

    if (!source || !listing_open(&listing, source, format, false) ||
        !check_named(&listing, source) ||
        !(wanted ? extract_path(&listing, wanted, format) : list_parts(&listing, address, plain)))
        complain(address);
    listing_close(&listing);
    source_close(source);
}

static void list_and_tee(const char *address)
{
    struct watch watch = {.output = tee_path};
    struct outfile file;

    if (watch_add(&watch, address) && outfile_open(&file, tee_path, false)) {
        file.permissions = watch.permissions;
        walk.tee = file.sink;
        bool whole = list_leaves(&resolver, address, walk);
        if (!outfile_close(&file, whole) && whole)
            complain(NULL);
    } else {
        complain(address);
    }
    watch_free(&watch);
}

int main(int argc, char **argv)
{
    snprintf(format_synopsis, sizeof format_synopsis, "--format %s", format_names());
    options_parse(&tool, argc, argv);
    options_exclude("extract", "gaps external recursive");
    options_exclude("recursive", "format");
    if (options_given("depth long tee") && !recursive)
        usage_error("--%s needs --recursive", tee_path ? "tee" : walk.is_long ? "long" : "depth");
    if ((wanted || tee_path) && options.operands.count > 1)
        usage_error("--%s takes one file", wanted ? "extract" : "tee");
    if (tee_path && output_descriptor(tee_path) == STDOUT_FILENO)
        usage_error("--tee cannot share standard output with the table");
    if (serving)
        serve(&resolver);
    if (wanted) {
        options_refuse_terminal("leave out -x for a table");
    } else {
        rows_declare(PART_COLUMNS);
        rows_declare(recursive ? LEAF_COLUMNS : "");
        rows_declare(walk.is_long ? LONG_COLUMNS : "");
        rows_start(ROWS_NAMED, NULL);
    }
    walk.shown_as = options.name;
    options.name = recursive ? NULL : options.name;
    for (size_t i = 0; i < options.operands.count && !output_failed(); i++)
        if (tee_path)
            list_and_tee(options.operands.items[i]);
        else if (recursive)
            list_leaves(&resolver, options.operands.items[i], walk);
        else
            open_container(options.operands.items[i]);
    resolver_free(&resolver);
    return process_finish();
}
