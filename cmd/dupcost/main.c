/* dupcost: how many bytes of each input came earlier, at any alignment and distance. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/intern.h"
#include "base/machine.h"
#include "cli/measure.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "io/address.h"
#include "io/progress.h"
#include "matrix.h"
#include "results.h"
#include "seen.h"
#include "stats/chunker.h"

enum { LARGEST_MEAN = 4 << 20 };

static struct strings bases;
static bool transposes;
static char *only_column, *only_value;
static struct seen seen = {.mean = 8 << 10, .judge = results_judge};

static bool parse_only(const char *text)
{
    free(only_column);
    if (!(only_column = duplicate(text)))
        return false;
    if (!(only_value = strchr(only_column, '=')))
        return fail("is not COLUMN=VALUE");
    *only_value++ = '\0';
    return true;
}

static const struct flag flags[] = {
    {"--base ADDRESS", "count this as seen; repeatable", .list = &bases},
    {"--chunk SIZE", "the mean size of a chunk (8K)", .size = &seen.mean, .min = LEAST_MEAN_CHUNK},
    {"--max-memory SIZE", "double the chunks to stay within this (half the machine's)",
     .size = &seen.memory_limit, .min = 1 << 10},
    {"--transposed", "a matrix is also a copy of its transpose", .set = &transposes},
    {"--remember COLUMN=VALUE", "only such ranges count as seen", .parse = parse_only},
    {0},
};

static const struct tool tool = {
    .name = "dupcost",
    .purpose = "Print how many of each input's bytes came earlier, and its hash.",
    .example = "partls -R model.safetensors | dupcost -r -",
    .flags = flags,
    .common = FLAGS_EXTENTS | FLAGS_ROWS | FLAGS_JOBS,
};

static struct chunker chunker;
static XXH3_state_t *digest;

static struct matrix matrix;

/* The first input with each key, and where its name is in `names`. */
struct firsts {
    struct intern_table keys;
    struct buffer name_places;
};

static struct firsts by_hash, by_matrix;
static struct buffer names;

static bool add_chunk(void *unused, struct span chunk)
{
    static size_t noticed;
    char text[128];

    (void)unused;
    if (!seen_add(&seen, XXH3_64bits(chunk.bytes, chunk.size), chunk.size))
        return false;
    if (noticed < seen.finest) {
        noticed = seen.finest;
        snprintf(text, sizeof text,
                 "the mean chunk is now %" PRIu64 " bytes, to stay within --max-memory",
                 seen.mean << noticed);
        notice(NULL, text);
    }
    return true;
}

static bool add_bytes(void *unused, struct span bytes)
{
    (void)unused;
    XXH3_128bits_update(digest, bytes.bytes, bytes.size);
    return chunker_add(&chunker, bytes) && matrix_add(&matrix, bytes);
}

static const char *find_first(const struct firsts *firsts, const void *key, size_t size)
{
    size_t number = intern_lookup(&firsts->keys, key, size);

    return number == SIZE_MAX ? NULL
                              : (char *)names.data + ((size_t *)firsts->name_places.data)[number];
}

static bool add_first(struct firsts *firsts, const void *key, size_t size, size_t name_place)
{
    size_t number;

    firsts->name_places.size = firsts->keys.count * sizeof name_place;
    return buffer_append(&firsts->name_places, &name_place, sizeof name_place) &&
           intern(&firsts->keys, key, size, &number);
}

/* Ends the hash of an extent, and looks it up. A plain copy goes before a transposed one. */
static bool find_or_add(const char *name, struct result *result)
{
    size_t place = names.size;

    XXH128_canonicalFromHash(&result->hash, XXH3_128bits_digest(digest));
    XXH3_128bits_reset(digest);
    result->transposed = transposes ? "no" : NULL;
    if (!result->extent.bytes)
        return true;
    const char *plain = find_first(&by_hash, &result->hash, sizeof result->hash), *first = plain;
    if (!first && matrix.present &&
        (first = find_first(&by_matrix, &matrix.transposed, sizeof matrix.transposed)))
        result->transposed = "yes";

    bool known =
        plain && (!matrix.present || find_first(&by_matrix, &matrix.own, sizeof matrix.own));
    if (first && !(result->copy_of = duplicate(first)))
        return false;
    return known || seen.frozen ||
           (buffer_append(&names, name, strlen(name) + 1) &&
            add_first(&by_hash, &result->hash, sizeof result->hash, place) &&
            (!matrix.present || add_first(&by_matrix, &matrix.own, sizeof matrix.own, place)));
}

static bool report(const struct extent *extent, void *unused)
{
    const char *part = input_text(extent->input, "part");
    const char *name = options.name ? options.name : extent->input->source->path;
    struct result result = {.extent = *extent};

    (void)unused;
    if (find_or_add(part ? part : name, &result))
        return results_add(result);
    free(result.copy_of);
    return false;
}

static bool conclude(const struct extent *unused)
{
    bool good = chunker_flush(&chunker) && seen_flush(&seen);

    (void)unused;
    XXH3_128bits_reset(digest);
    results_end();
    return good;
}

/* measure_run would not say which range the bytes belong to until they have all come. */
static bool measure_range(const struct input *input, struct reader *reader)
{
    bool good = true;

    if (only_column) {
        const char *cell = input_text(input, only_column);

        seen.frozen = !cell || strcmp(cell, only_value) != 0;
    }
    if (transposes)
        matrix_begin(&matrix, input);
    for (struct span block; good && reader_next(reader, &block);)
        good = add_bytes(NULL, block);
    good = good && !reader->failed &&
           report(&(struct extent){input, input->offset, reader->offset - input->offset}, NULL);
    return conclude(NULL) && good;
}

static bool read_base(const char *address)
{
    struct source *source = source_open(address);
    struct reader reader = {source, .end = source ? source->size : 0};

    progress_expect(reader.end);
    bool good = source && reader_drain(&reader, (struct sink){add_bytes, NULL});
    struct result result = {.extent.bytes = good ? source->size : 0};
    good = good && find_or_add(address, &result) && conclude(NULL);
    free(result.copy_of);
    if (!good)
        complain(address);
    source_close(source);
    return good;
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    if (seen.mean > LARGEST_MEAN)
        usage_error("--chunk is at most %dM", LARGEST_MEAN >> 20);
    options_exclude("transposed", "window");
    if (transposes && !options.ranges)
        usage_error("--transposed needs shapes; give -r the rows of partls -R");
    options_exclude("remember", "window");
    if (only_column && !options.ranges)
        usage_error("--remember needs --ranges");
    seen.memory_limit = seen.memory_limit ? seen.memory_limit : machine_memory() / 2;
    chunker = (struct chunker){(size_t)seen.mean, .sink = {add_chunk, NULL}};
    options_need_memory((digest = XXH3_createState()) || fail_memory());
    XXH3_128bits_reset(digest);
    extent_declare(options.window);
    rows_declare("duplicate duplicate_pct hash copy_of");
    rows_declare(transposes ? "transposed" : "");
    for (size_t i = 0; i < bases.count; i++)
        if (!read_base(bases.items[i]))
            return process_finish();
    if (!transposes && !only_column)
        return measure_run(&(struct measure){
            .in_order = {add_bytes, NULL}, .report = report, .conclude = conclude});
    if (!carry_start_rows())
        return process_finish();
    if (only_column && strings_find(inputs_columns(), only_column) < 0) {
        error_set("has no column '%s'", only_column);
        complain(options.ranges);
    } else {
        inputs_each(measure_range);
    }
    return process_finish();
}
