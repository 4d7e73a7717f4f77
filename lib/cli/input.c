#include "cli/input.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "cli/options.h"
#include "cli/process.h"
#include "io/address.h"
#include "io/progress.h"
#include "io/spool.h"
#include "table/table.h"

static size_t operands_done;

static struct {
    struct table table;
    struct source *source; /* of the latest row, since the next is likely to share it */
    struct source *piped;  /* standard input, which cannot be opened twice */
    char *unreadable;      /* a path that has been complained of */
} ranges;

bool inputs_open(void)
{
    static char *names[] = {"offset", "bytes"};
    static const struct strings needed = {.items = names, .count = LENGTH(names)};

    if (!options.ranges || table_open(&ranges.table, options.ranges, &needed))
        return true;
    complain(options.ranges);
    return false;
}

const struct strings *inputs_columns(void)
{
    return &ranges.table.columns;
}

static struct input *create(struct source *source, uint64_t offset, uint64_t end)
{
    struct input *input = allocate(1, sizeof *input);

    if (input) {
        *input = (struct input){.source = source_share(source), .offset = offset, .end = end};
        if (source->remote)
            source->claimed = end;
        progress_expect(end == UNBOUNDED ? UNBOUNDED : end - offset);
    }
    return input;
}

void input_free(struct input *input)
{
    source_close(input->source);
    free(input->cells);
    free(input);
}

static struct input *open_operand(const char *path)
{
    struct source *source = source_open(path);
    struct input *input = NULL;

    if (source) {
        uint64_t end = options.length == UNBOUNDED ? UNBOUNDED : options.skip + options.length;

        input = create(source, options.skip, MAX(options.skip, MIN(end, source->size)));
    }
    if (!input)
        complain(path);
    source_close(source);
    return input;
}

static const char *cell_of(char *const *cells, const char *column)
{
    int place = cells ? table_column(&ranges.table, column) : -1;

    return place < 0 || number_is_missing(cells[place]) ? NULL : cells[place];
}

const char *input_cell(const struct input *input, const char *column)
{
    return cell_of(input->cells, column);
}

static const char *text_of(char *const *cells, const char *column)
{
    int place = cells ? table_column(&ranges.table, column) : -1;

    return place < 0 || !*cells[place] || strcmp(cells[place], "NA") == 0 ? NULL : cells[place];
}

const char *input_text(const struct input *input, const char *column)
{
    return text_of(input->cells, column);
}

static bool is_protobuf(const char *method)
{
    return method && (strcasecmp(method, "varint") == 0 || strcasecmp(method, "protobuf") == 0);
}

bool input_is_plain(const struct input *input)
{
    return !is_protobuf(input_cell(input, "method"));
}

/* The stored bytes of a compressed member say nothing about its content. */
static bool check_measurable(void)
{
    const char *method = cell_of(ranges.table.row.items, "method");
    const char *part = text_of(ranges.table.row.items, "part");

    if (!method || strcasecmp(method, "store") == 0 || strcasecmp(method, "stored") == 0 ||
        is_protobuf(method))
        return true;
    if (strcasecmp(method, "external") == 0)
        return fail("%s lies in another file, so it is skipped; `partls --external` names that one",
                    part ? part : "a range");
    return fail("%s is compressed (%s), so it is skipped; `partls -R` or `partls -x` unpacks it",
                part ? part : "a range", method);
}

static bool open_range_source(const char *path)
{
    bool standard = strcmp(path, "-") == 0;

    if (ranges.source && strcmp(ranges.source->path, path) == 0)
        return true;
    if (standard && strcmp(options.ranges, "-") == 0)
        return fail("the ranges do not name a file; give it as an operand");
    source_close(ranges.source);
    ranges.source = standard && ranges.piped ? source_share(ranges.piped) : source_open(path);
    if (!ranges.source)
        return false;
    if (standard && !ranges.piped)
        ranges.piped = source_share(ranges.source);
    return true;
}

static bool claim(struct source *source, uint64_t offset, uint64_t end)
{
    uint8_t last;
    size_t got;

    if (!source->seekable && !source->remote) {
        if (offset < source->claimed)
            return fail("the range at %" PRIu64 " starts before the previous one ends; "
                        "ranges of a pipe must ascend without overlap",
                        offset);
        /* Nothing will be read for an empty range, so see now whether the pipe gets that far. */
        if (offset == end && end > source->claimed && !source_read(source, end - 1, &last, 1, &got))
            return false;
        source->claimed = end <= source->size ? end : source->claimed;
    }
    return end <= source->size || reader_past_end(source, end);
}

/* Spaces may be part of a name, but around one of these words they are only padding. */
static void trim_words(struct table *table)
{
    static const char *const columns[] = {"method", "dtype"};

    for (size_t i = 0; i < LENGTH(columns); i++) {
        int place = table_column(table, columns[i]);

        if (place >= 0)
            table->row.items[place] = cells_trim(table->row.items[place]);
    }
}

/* An operand stands for the file in a row's name. If the row is from partls -R and names a part of
 * that file, it means the same part of the operand. NULL on failure. */
static const char *address_of_range(void)
{
    static char *joined;
    int place = table_column(&ranges.table, "name");
    const char *name = place < 0 ? "-" : ranges.table.row.items[place];

    if (!options.operands.count)
        return name;
    const char *operand = options.operands.items[0];
    size_t length = strlen(operand);
    const char *parts =
        strncmp(name, operand, length) == 0 && strncmp(name + length, ADDRESS_SEPARATOR, 2) == 0
            ? name + length
            : name + address_root(name);
    if (table_column(&ranges.table, "within") < 0 || !*parts || strcmp(name, operand) == 0)
        return operand;
    free(joined);
    return joined = text_format("%s%s", operand, parts);
}

/* The size of a remote compressed file's part is known only once it is unpacked. */
static bool is_whole_part(const char *path)
{
    return is_url(path) && path[address_root(path)] && !cell_of(ranges.table.row.items, "bytes");
}

static struct input *open_range(void)
{
    struct table *table = &ranges.table;
    const char *path = address_of_range(), *culprit = path;
    struct input *input = NULL;
    uint64_t offset, bytes = 0;

    if (!path) {
        complain(NULL);
        return NULL;
    }

    if (ranges.unreadable && strcmp(ranges.unreadable, path) == 0)
        return NULL;
    trim_words(table);
    if (!check_measurable()) {
        complain(path);
        return NULL;
    }
    if (!table_size(table, table_column(table, "offset"), &offset) ||
        (!is_whole_part(path) && !table_size(table, table_column(table, "bytes"), &bytes))) {
        culprit = options.ranges;
    } else if (!open_range_source(path)) {
        free(ranges.unreadable);
        ranges.unreadable = duplicate(path);
    } else {
        uint64_t end = is_whole_part(path) ? MAX(ranges.source->size, offset) : offset + bytes;

        input = claim(ranges.source, offset, end) ? create(ranges.source, offset, end) : NULL;
    }
    if (input && (input->cells = strings_copy(&table->row)))
        return input;
    if (input)
        input_free(input);
    complain(culprit);
    return NULL;
}

struct input *inputs_next(void)
{
    struct input *input = NULL;

    while (!input && !output_failed()) {
        if (options.ranges ? !table_next(&ranges.table) : operands_done == options.operands.count)
            break;
        input =
            options.ranges ? open_range() : open_operand(options.operands.items[operands_done++]);
    }
    if (ranges.table.failed)
        complain(options.ranges);
    return input;
}

struct reader input_reader(const struct input *input, uint64_t offset, uint64_t end)
{
    return (struct reader){
        .source = input->source, .offset = offset, .end = end, .exact = input->cells != NULL};
}

bool input_store(const struct input *input, uint64_t offset, uint64_t end, struct source *spool,
                 struct stored *stored)
{
    struct reader reader = input_reader(input, offset, end);
    uint64_t start = spool->size;
    bool good = input->source->seekable || reader_drain(&reader, spool_sink(spool));

    *stored = input->source->seekable ? (struct stored){input->source, offset, end - offset}
                                      : (struct stored){spool, start, spool->size - start};
    return good;
}

void inputs_each(bool (*use)(const struct input *input, struct reader *reader))
{
    for (struct input *input; (input = inputs_next());) {
        struct reader reader = input_reader(input, input->offset, input->end);

        if (!reader_allocate(&reader, READER_BLOCK) || !use(input, &reader))
            complain(input->source->path);
        reader_free(&reader);
        input_free(input);
    }
}
