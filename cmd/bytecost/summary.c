#include "summary.h"

#include "contents.h"

enum { MOST_GROUPS = 11 };

/* In percent. A grouping serves if its largest groups cover this much, and if none alone does. */
#define COVERED 85
#define LEAST_GROUP 0.1

/* Ways to group, from the finest, as options of sumby. If none serves, the one that covers most. */
static const char *const tensor_groupings[] = {"--fold",
                                               "--fold --match [^./]+[.][^./]+$",
                                               "--fold --depth 4",
                                               "--fold --depth 3",
                                               "--fold --depth 2",
                                               "--fold --depth 1",
                                               NULL};
static const char *const file_groupings[] = {"-g part",
                                             "--fold",
                                             "--match ^.*/",
                                             "--match ^([^/]*/){1,3}",
                                             "--match ^([^/]*/){1,2}",
                                             "--match ^[^/]*/",
                                             "--match [.][^./]+$",
                                             NULL};

static bool is_other(const struct rows *groups, size_t row)
{
    return cell_is(groups, row, "part", "(other)");
}

static double rest_pct(const struct rows *groups)
{
    double rest = 0;

    for (size_t i = 0; i < groups->count; i++)
        rest += is_other(groups, i) ? cell_number(groups, i, "share_pct") : 0;
    return rest;
}

static struct rows *top_groups(const struct rows *parts, const char *grouping, size_t top)
{
    return run(parts, keep_text("sumby %s --top %zu", grouping, top));
}

/* Returns the groups, with those that are too small to matter in the last, "(other)". */
static struct rows *choose_groups(const struct rows *parts, const char *const *groupings,
                                  const char **chosen)
{
    struct rows *groups = top_groups(parts, *chosen = groupings[0], MOST_GROUPS);

    for (size_t i = 1; rest_pct(groups) > 100 - COVERED && groupings[i]; i++) {
        struct rows *coarser = top_groups(parts, groupings[i], MOST_GROUPS);

        if (rest_pct(coarser) < rest_pct(groups) &&
            cell_number(coarser, 0, "share_pct") <= COVERED) {
            groups = coarser;
            *chosen = groupings[i];
        }
    }
    size_t large = 0;
    while (large < groups->count && cell_number(groups, large, "share_pct") >= LEAST_GROUP)
        large++;
    return large && large + 1 < groups->count ? top_groups(parts, *chosen, large) : groups;
}

/* Appends the bits per value, for the groups in which all bytes are values. */
static struct rows *with_bits(const struct rows *groups, const struct rows *parts,
                              const char *grouping, const char *column)
{
    struct rows *rows = rows_like(groups, "bits");
    struct rows *typed =
        run(parts, keep_text("tabfmt --tsv --where values!=NA | sumby %s", grouping));
    const struct row_index *by_name = rows_index(typed, column);

    for (size_t i = 0; i < groups->count; i++) {
        const char *name = cell_name(groups, i, column);
        double bytes = cell_number(groups, i, "bytes"), values = cell_number(groups, i, "values");

        rows_copy(rows, groups, i);
        if (values > 0 && !is_other(groups, i) &&
            bytes == cell_number(typed, row_find(by_name, name), "bytes"))
            rows_set(rows, "bits", keep_text("%.2f", 8 * bytes / values));
    }
    return rows;
}

/* The operand's parts, with the tensors that partfind has found in place of those that hold them.
 */
static struct rows *with_found_tensors(const struct operand *operand)
{
    struct rows *parts = rows_like(operand->parts, "dense");

    for (size_t i = 0; i < operand->leaf_count; i++)
        if (operand->leaves[i].contents)
            contents_add_rows(parts, &operand->leaves[i], operand->leaves[i].contents);
        else
            rows_copy(parts, operand->parts, i);
    return parts;
}

/* Appends the room that each kind of found tensor takes, over that of its values. */
static struct rows *with_factor(const struct rows *groups, const struct rows *parts,
                                const char *grouping)
{
    const struct rows *sums =
        run(parts, keep_text("tabfmt --tsv --where dense!=NA | sumby %s -c bytes,dense", grouping));
    const struct row_index *by_part = rows_index(sums, "part");
    struct rows *rows = rows_like(groups, "factor");

    for (size_t i = 0; i < groups->count; i++) {
        size_t row = row_find(by_part, cell_name(groups, i, "part"));

        rows_copy(rows, groups, i);
        if (cell_size(sums, row, "dense") && !is_other(groups, i))
            rows_set(rows, "factor",
                     keep_text("%.2f",
                               cell_number(sums, row, "bytes") / cell_number(sums, row, "dense")));
    }
    return rows;
}

static struct rows *all_groups(const struct operand *operand, const struct rows *parts,
                               const char *grouping, const char *column)
{
    struct rows *groups = run(parts, keep_text("sumby -n %%s %s", grouping), operand->name);

    return with_bits(groups, parts, grouping, column);
}

struct rows *summary_all_kinds(const struct operand *operand)
{
    if (!operand->has_found_tensors)
        return all_groups(operand, operand->parts, "--fold", "part");
    const struct rows *parts = with_found_tensors(operand);
    return with_factor(all_groups(operand, parts, "--fold", "part"), parts, "--fold");
}

struct rows *summary_all_types(const struct operand *operand)
{
    return all_groups(operand, operand->parts, "-g dtype", "dtype");
}

static struct rows *sum_files(const struct operand *operand)
{
    struct rows *files = rows_create("part stored bytes");
    uint64_t stored = operand->stored, bytes = operand->bytes;
    const char *grouping;

    for (const struct file *file = operand->files; file < operand->files + operand->file_count;
         file++) {
        rows_add(files, file->label, count_cell(file->stored), count_cell(file->bytes));
        stored -= file->stored;
        bytes -= MIN(bytes, file->bytes ? file->bytes : file->stored);
    }
    if (stored)
        rows_add(files, "(headers and padding)", count_cell(stored), count_cell(bytes));
    return choose_groups(files, file_groupings, &grouping);
}

/* One model's tensors add up over its shards. Other files' parts mean nothing together, so only
 * those of a file that is most of the operand are given. */
static void sum_kinds(const struct operand *operand, struct summary *summary)
{
    struct rows *parts = operand->parts;
    const char *grouping;

    if (operand->has_found_tensors) {
        parts = with_found_tensors(operand);
    } else if (operand->file_count > 1 && !operand->is_one_model) {
        for (size_t i = 0; i < operand->file_count; i++)
            if (operand->files[i].stored > operand->stored / 2)
                summary->kinds_of = &operand->files[i];
        parts = rows_like(parts, "");
        for (size_t i = 0; summary->kinds_of && i < operand->leaf_count; i++)
            if (operand->leaves[i].file == summary->kinds_of)
                rows_copy(parts, operand->parts, i);
    }
    if (parts->count < 2 && !operand->has_found_tensors)
        return;
    summary->kinds = choose_groups(parts, tensor_groupings, &grouping);
    if (summary->values)
        summary->kinds = with_bits(summary->kinds, parts, grouping, "part");
    if (operand->has_found_tensors)
        summary->kinds = with_factor(summary->kinds, parts, grouping);
}

/* By the names that GPTQ, AWQ, compressed-tensors and bitsandbytes give them. */
static bool is_packed(const struct leaf *leaf)
{
    return leaf->dtype && (leaf->dtype[0] == 'i' || leaf->dtype[0] == 'u') &&
           (ends_with(leaf->part, "qweight") || ends_with(leaf->part, "weight_packed") ||
            strstr(leaf->part, ".quant_state.bitsandbytes") || ends_with(leaf->part, "_blocks"));
}

void summary_make(struct operand *operand)
{
    struct summary *summary = operand->summary = keep_zeroed(1, sizeof *summary);
    uint64_t typed = 0;

    for (size_t i = 0; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        summary->values += cell_size(operand->parts, i, "values");
        summary->tensors += leaf->role == ROLE_TYPED;
        summary->untyped += leaf->role == ROLE_OPAQUE ? leaf->stored : 0;
        typed += leaf->role == ROLE_TYPED ? leaf->stored : 0;
        if (!summary->packed && is_packed(leaf))
            summary->packed = leaf->part;
    }
    if (!operand->stored)
        return;
    if (operand->file_count > 1)
        summary->files = sum_files(operand);
    sum_kinds(operand, summary);
    if (typed && typed >= operand->stored / 10)
        summary->types = summary_all_types(operand);
}
