#include "contents.h"

#include "io/address.h"

/* partfind looks in the parts that are at least this large, and this share of the operand. */
enum { LEAST_SEARCHED = 1024, SEARCHED_ONE_IN = 1000 };

#define CONTENT_COLUMNS "part bytes dense shape zero_pct source_zero_pct"

static struct rows *searched_ranges(const struct operand *operand)
{
    struct rows *ranges = rows_create("name offset bytes leaf");

    for (size_t i = 0; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        if (leaf->role == ROLE_OPAQUE && leaf->measurable &&
            leaf->bytes >= MAX(LEAST_SEARCHED, operand->bytes / SEARCHED_ONE_IN)) {
            rows_copy(ranges, operand->parts, i);
            rows_set(ranges, "leaf", count_cell(i));
        }
    }
    ranges->command = rows_as_command(ranges);
    return ranges;
}

static struct leaf *leaf_of(const struct operand *operand, const struct rows *rows, size_t row)
{
    return &operand->leaves[MIN(cell_size(rows, row, "leaf"), operand->leaf_count - 1)];
}

/* `tensors` are the rows of partfind -s. The zeros that a tensor has in its source are no padding.
 */
static void add_tensors(struct operand *operand, const struct rows *tensors,
                        const struct strings *sources)
{
    const struct rows *zeros = run(NULL, "partls -R -- %l | winent -s -r -", sources);
    const struct row_index *by_part = rows_index(zeros, "part");

    for (size_t i = 0; i < tensors->count; i++) {
        struct leaf *leaf = leaf_of(operand, tensors, i);

        if (!cell_size(tensors, i, "bytes") || cell(tensors, i, "copy_of"))
            continue;
        if (!leaf->contents)
            leaf->contents = rows_create(CONTENT_COLUMNS);
        leaf->contents->command = tensors->command;
        rows_copy(leaf->contents, tensors, i);
        rows_set(leaf->contents, "source_zero_pct",
                 cell(zeros, row_find(by_part, cell_name(tensors, i, "part")), "zero_pct"));
        operand->has_found_tensors = true;
    }
}

void contents_find_tensors(struct operand *operand, const struct strings *sources)
{
    const struct rows *ranges = searched_ranges(operand);
    struct strings *flags = list_create();

    if (!operand_can_use(operand, "partfind", "the tensors of --source"))
        return;
    if (!ranges->count) {
        list_add(&operand->warnings,
                 "Note: --source is not used: no large part lacks a declared type");
        return;
    }
    for (size_t i = 0; i < sources->count; i++) {
        list_add(flags, "--source");
        list_add(flags, sources->items[i]);
    }
    struct job *tensors = job_start(ranges, "partfind %l -s -r -", flags);
    struct job *pieces = job_start(ranges, "partfind %l -r -", flags);

    job_wait(pieces);
    if (!job_check(tensors))
        return;
    const struct rows *rest = run(job_rows(pieces), "sumby -g leaf,part -c bytes");
    add_tensors(operand, job_printed(tensors), sources);
    for (size_t i = 0; i < rest->count; i++)
        if (*cell_name(rest, i, "part") == '(' && leaf_of(operand, rest, i)->contents)
            rows_copy(leaf_of(operand, rest, i)->contents, rest, i);
    if (tensors->messages.count)
        list_add(&operand->warnings,
                 keep_text("Note: %s", message_text(tensors->messages.items[0])));
}

const struct rows *contents_of(const struct leaf *leaf)
{
    if (leaf->contents)
        return leaf->contents;
    const struct rows *classes =
        run(NULL, "winclass -w 16K --skip %s --length %s -- %a | sumby -g class -c bytes",
            count_cell(leaf->offset), count_cell(leaf->bytes), leaf->name);
    struct rows *contents = rows_create("part bytes");

    for (size_t i = 0; i < classes->count; i++)
        rows_add(contents, keep_text("(%s)", cell_name(classes, i, "class")),
                 cell(classes, i, "bytes"));
    return contents;
}

void contents_add_rows(struct rows *to, const struct leaf *leaf, const struct rows *contents)
{
    const char *own = strcmp(leaf->part, "(whole)") == 0 ? NULL : leaf->part;
    const char *within = join(leaf->within, ADDRESS_SEPARATOR, own);
    double bytes = 0;
    uint64_t given = 0;

    for (size_t i = 0; i < contents->count; i++) {
        bytes += cell_number(contents, i, "bytes");
        uint64_t due = (uint64_t)(bytes / (double)leaf->bytes * (double)leaf->stored + 0.5);

        rows_copy(to, contents, i);
        rows_set(to, "name", leaf->name);
        rows_set(to, "within", *within ? within : NULL);
        rows_set(to, "unpacked", cell(contents, i, "bytes"));
        rows_set(to, "packed", cell(contents, i, "bytes"));
        rows_set(to, "stored", count_cell(due - given));
        given = due;
    }
}
