/* sizediff: what changed between two tables of parts, and whether it is too much. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "limit.h"
#include "renames.h"
#include "table/sizes.h"

static struct comparison comparison;
static struct limit limit, part_limit;
static uint64_t budget = UINT64_MAX;
static char *key;

static bool parse_limit(const char *text)
{
    return limit_parse(&limit, text);
}

static bool parse_part_limit(const char *text)
{
    return limit_parse(&part_limit, text);
}

static bool parse_budget(const char *text)
{
    return limit_parse_size(text, &budget);
}

static const struct flag flags[] = {
    {"-k, --key COLUMN", "the size to compare (stored, or else bytes)", .text = &key},
    {"-g, --group COLUMNS", "what names a part (part)", .words = &comparison.group},
    {"--by-file", "tell apart parts of one name in different files", .set = &comparison.by_file},
    {"--limit LIMIT", "fail if the whole grew by more: a size or a percentage",
     .parse = parse_limit},
    {"--part-limit LIMIT", "the same for any one part", .parse = parse_part_limit},
    {"--budget SIZE", "fail if the new total is larger", .parse = parse_budget},
    {0},
};

static const struct tool tool = {
    .name = "sizediff",
    .purpose = "Compare two tables of parts, the largest growth first, and fail past a limit.",
    .example = "partls -R model.zip > old.tsv && partls -R model.safetensors | sizediff old.tsv -",
    .operands = "old new",
    .flags = flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

static bool both_have(const struct table tables[SIDES], const char *column)
{
    return table_column(&tables[OLD], column) >= 0 && table_column(&tables[NEW], column) >= 0;
}

static const char *usual_key(const struct table tables[SIDES])
{
    char *const *column = size_columns;

    while (*column && !both_have(tables, *column))
        column++;
    return both_have(tables, "stored") ? "stored" : *column;
}

static bool read_tables(struct table tables[SIDES], const struct strings *needed)
{
    const char *culprit = NULL;

    for (int side = OLD; side < SIDES && !culprit; side++)
        if (!table_open(&tables[side], options.operands.items[side], needed))
            culprit = options.operands.items[side];
    if (!culprit && !(comparison.key = key ? key : usual_key(tables))) {
        error_set("has no column stored or bytes in common with the other table; -k names another");
        culprit = options.operands.items[NEW];
    }
    for (int side = OLD; side < SIDES && !culprit; side++)
        if (!comparison_read(&comparison, &tables[side], side))
            culprit = options.operands.items[side];
    if (culprit)
        complain(culprit);
    return !culprit;
}

static bool differ(size_t before, size_t after)
{
    return before != after && before != SIZE_MAX && after != SIZE_MAX;
}

static bool has_other_bytes(const struct version sides[SIDES])
{
    return !sides[OLD].lacks_hash && !sides[NEW].lacks_hash && sides[OLD].hash != sides[NEW].hash;
}

static const char *status_of(const struct compared *part)
{
    const struct version *old = &part->sides[OLD], *new = &part->sides[NEW];

    if (part->renamed)
        return "renamed";
    if (!old->rows || !new->rows)
        return new->rows ? "new" : "gone";
    if (old->size != new->size)
        return new->size > old->size ? "grew" : "shrank";
    return has_other_bytes(part->sides) ? "changed" : "same";
}

/* The part itself is as it was, and only takes more or less room. */
static bool is_recompressed(const struct version sides[SIDES])
{
    const struct version *old = &sides[OLD], *new = &sides[NEW];
    bool is_room = strcasecmp(comparison.key, "stored") == 0 ||
                   strcasecmp(comparison.key, "packed") == 0 ||
                   strcasecmp(comparison.key, "bytes") == 0;

    return comparison.by_file && is_room && old->rows && new->rows && old->size != new->size &&
           !old->lacks_unpacked && !new->lacks_unpacked && old->unpacked == new->unpacked &&
           !has_other_bytes(sides) && !differ(old->dtype, new->dtype) &&
           !differ(old->shape, new->shape);
}

static void write_note(const struct compared *part, char *note, size_t size)
{
    const struct version *old = &part->sides[OLD], *new = &part->sides[NEW];
    const size_t words[][SIDES] = {{old->dtype, new->dtype}, {old->shape, new->shape}};
    int length = part->has_old_name ? snprintf(note, size, "was %.*s", (int)size / 2,
                                               comparison_name(&comparison, part->old_name))
                                    : 0;

    note[length] = '\0';
    for (size_t i = 0; i < LENGTH(words) && old->rows && new->rows; i++)
        if (differ(words[i][OLD], words[i][NEW]))
            length += sprintf(note + length, "%s%s %.200s -> %.200s", length ? ", " : "",
                              i ? "shape" : "dtype",
                              (const char *)interned(&comparison.words, words[i][OLD]).bytes,
                              (const char *)interned(&comparison.words, words[i][NEW]).bytes);
    if (is_recompressed(part->sides))
        sprintf(note + length, "%scompression", length ? ", " : "");
}

static int64_t change_of(const struct version sides[SIDES])
{
    return (int64_t)sides[NEW].size - (int64_t)sides[OLD].size;
}

static void print_row(const char *name, const struct compared *part)
{
    const struct version *sides = part->sides;
    char note[4096];

    write_note(part, note, sizeof note);
    row_begin(NULL, NULL);
    row_text(name);
    row_count(sides[OLD].size);
    row_count(sides[NEW].size);
    row_number(number_subtract(number_of_size(sides[NEW].size), number_of_size(sides[OLD].size)));
    row_fraction(sides[OLD].size ? 100 * (double)change_of(sides) / (double)sides[OLD].size : NAN);
    row_text(status_of(part));
    row_text(note);
    row_end();
}

static int largest_growth_first(const void *first, const void *second)
{
    size_t a = *(const size_t *)first, b = *(const size_t *)second;
    int64_t of_a = change_of(comparison_part(&comparison, a)->sides),
            of_b = change_of(comparison_part(&comparison, b)->sides);

    return of_a != of_b ? (of_a < of_b) - (of_a > of_b)
                        : strcmp(comparison_name(&comparison, a), comparison_name(&comparison, b));
}

/* Returns how many differ. */
static size_t rank_parts(size_t *numbers)
{
    size_t count = 0;

    for (size_t i = 0; i < comparison.names.count; i++) {
        const struct compared *part = comparison_part(&comparison, i);
        const struct version *sides = part->sides;

        if (!part->gave_name &&
            (strcmp(status_of(part), "same") != 0 || differ(sides[OLD].dtype, sides[NEW].dtype) ||
             differ(sides[OLD].shape, sides[NEW].shape)))
            numbers[count++] = i;
    }
    qsort(numbers, count, sizeof *numbers, largest_growth_first);
    return count;
}

static void check_limits(const size_t *numbers, size_t count)
{
    const struct version *totals = comparison.totals;

    if (!limit_check(&limit, "the whole", totals[OLD].size, totals[NEW].size))
        complain(NULL);
    if (totals[NEW].size > budget) {
        error_set("the whole is %" PRIu64 " bytes, over the budget of %" PRIu64, totals[NEW].size,
                  budget);
        complain(NULL);
    }
    for (size_t i = 0; i < count; i++) {
        const struct version *sides = comparison_part(&comparison, numbers[i])->sides;

        if ((sides[OLD].rows || !part_limit.relative) &&
            !limit_check(&part_limit, comparison_name(&comparison, numbers[i]), sides[OLD].size,
                         sides[NEW].size))
            complain(NULL);
    }
}

static bool print_changes(void)
{
    bool matched = comparison_finish(&comparison) && renames_by_hash(&comparison) &&
                   (!comparison.by_file || renames_by_version(&comparison));
    size_t *numbers = matched ? allocate(comparison.names.count, sizeof *numbers) : NULL;

    if (!numbers)
        return false;
    size_t count = rank_parts(numbers);
    rows_start(ROWS_PASSED, NULL);
    print_row("(all)",
              &(struct compared){.sides = {comparison.totals[OLD], comparison.totals[NEW]}});
    for (size_t i = 0; i < count; i++)
        print_row(comparison_name(&comparison, numbers[i]),
                  comparison_part(&comparison, numbers[i]));
    fflush(stdout);
    output_check();
    check_limits(numbers, count);
    free(numbers);
    return true;
}

int main(int argc, char **argv)
{
    static struct strings needed;
    struct table tables[SIDES] = {0};

    options_parse(&tool, argc, argv);
    if (options.operands.count != SIDES)
        usage_error("takes two tables, the old and the new");
    if (strcmp(options.operands.items[OLD], "-") == 0 &&
        strcmp(options.operands.items[NEW], "-") == 0)
        usage_error("the two tables cannot both come from standard input");
    rows_declare("part old new change change_pct status note");
    options_need_memory(comparison.group.count || strings_add(&comparison.group, "part"));
    for (size_t i = 0; i < comparison.group.count; i++)
        options_need_memory(strings_add(&needed, comparison.group.items[i]));
    options_need_memory(!comparison.by_file || strings_add(&needed, "within"));
    options_need_memory(!key || strings_add(&needed, key));
    if (read_tables(tables, &needed) && !print_changes())
        complain(NULL);
    table_close(&tables[OLD]);
    table_close(&tables[NEW]);
    comparison_free(&comparison);
    return process_finish();
}
