#include "changes.h"

#include <math.h>
#include <stdlib.h>

#include "cli/process.h"
#include "contents.h"
#include "io/address.h"

/* The index of a version in arrays. */
enum { OLD, NEW, VERSIONS };

/* One run of dupcost hashes the old parts and then the new, and finds the new in the old. Fills in
 * each version's rows with their hashes. */
static void compare_bytes(struct changes *changes, const struct operand *const versions[VERSIONS],
                          struct rows *hashed[VERSIONS])
{
    struct rows *ranges = rows_create("version name part offset bytes");
    size_t next = 0;

    for (int side = OLD; side < VERSIONS; side++)
        for (size_t i = 0; i < versions[side]->leaf_count; i++)
            if (versions[side]->leaves[i].measurable) {
                rows_copy(ranges, versions[side]->parts, i);
                rows_set(ranges, "version", side == OLD ? "old" : "new");
            }
    struct rows *found = run(ranges, "dupcost --remember version=old -r -");
    if (found->count != ranges->count)
        return;
    changes->compared_bytes = true;
    for (int side = OLD; side < VERSIONS; side++) {
        hashed[side] = rows_like(versions[side]->parts, "hash");
        for (size_t i = 0; i < versions[side]->leaf_count; i++) {
            const struct leaf *leaf = &versions[side]->leaves[i];

            rows_copy(hashed[side], versions[side]->parts, i);
            if (!leaf->measurable)
                continue;
            rows_set(hashed[side], "hash", cell(found, next, "hash"));
            if (side == NEW) {
                changes->measured += leaf->bytes;
                changes->novel += leaf->bytes - cell_size(found, next, "duplicate");
            }
            next++;
        }
    }
}

/* A part with no declared type changes by class if it is this large, and this share of the whole.
 */
enum { LEAST_OPENED = 64 << 10, OPENED_ONE_IN = 10 };

/* The old version of a new part that has no declared type, or NULL. */
static const struct leaf *counterpart(const struct operand *base, const struct leaf *leaf)
{
    const struct leaf *found = NULL;

    for (const struct leaf *old = base->leaves; old < base->leaves + base->leaf_count; old++)
        if (old->role == ROLE_OPAQUE && old->measurable && old->bytes &&
            strcmp(old->part, leaf->part) == 0 &&
            (!found || strcmp(old->within, leaf->within) == 0))
            found = old;
    return found;
}

/* Chooses the leaves that change by what is in them: contents[version][leaf] is set for those. A
 * section of a program says more by its own name, and so does a part that is all of one class. */
static void choose_opened(const struct operand *const versions[VERSIONS],
                          struct rows *const tables[VERSIONS],
                          const struct rows **contents[VERSIONS])
{
    for (size_t i = 0; i < versions[NEW]->leaf_count; i++) {
        const struct leaf *new = &versions[NEW]->leaves[i];
        bool by_class = new->role == ROLE_OPAQUE &&new->measurable &&new->file &&
                        (file_is_model(new->file) || file_is(new->file, "")) &&
                        new->bytes >= MAX(LEAST_OPENED, versions[NEW]->bytes / OPENED_ONE_IN);
        const struct leaf *old = new->contents || by_class ? counterpart(versions[OLD], new) : NULL;
        size_t place = old ? (size_t)(old - versions[OLD]->leaves) : 0;

        if (!old || cell_is(tables[OLD], place, "hash", cell_name(tables[NEW], i, "hash")) ||
            (old->bytes == new->bytes && !new->contents))
            continue;
        const struct rows *before = contents_of(old), *after = contents_of(new);
        if (before->count && after->count && (new->contents || before->count + after->count > 2)) {
            contents[OLD][place] = before;
            contents[NEW][i] = after;
        }
    }
}

static void open_parts(const struct operand *const versions[VERSIONS],
                       struct rows *tables[VERSIONS])
{
    const struct rows **contents[VERSIONS];

    for (int side = OLD; side < VERSIONS; side++)
        contents[side] = keep_zeroed(versions[side]->leaf_count, sizeof *contents[side]);
    choose_opened(versions, tables, contents);
    for (int side = OLD; side < VERSIONS; side++) {
        struct rows *opened = rows_like(tables[side], "");

        for (size_t i = 0; i < versions[side]->leaf_count; i++)
            if (contents[side][i])
                contents_add_rows(opened, &versions[side]->leaves[i], contents[side][i]);
            else
                rows_copy(opened, tables[side], i);
        tables[side] = opened;
    }
}

/* sizediff refuses a table without rows, so that no gate passes by accident. Here an empty folder
 * has been listed in full. */
static const struct rows *never_empty(const struct rows *parts)
{
    struct rows *rows = rows_create("part within stored bytes");

    rows_add(rows, "(whole)", NULL, "0", "0");
    return parts->count ? parts : rows;
}

/* sizediff gives a part's file only where that tells it from another. This has the others' files.
 */
struct part_files {
    struct intern_table parts;
    const char **labels;
};

static void add_part_files(struct part_files *files, const struct operand *operand)
{
    for (size_t i = 0; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];
        const char *full = join(leaf->within, ADDRESS_SEPARATOR, leaf->part), *label = leaf->part;

        if (leaf->file && strcmp(leaf->file->path, full) == 0)
            label = leaf->file->label;
        else if (leaf->file && operand->file_count > 1)
            label = join(leaf->file->label, ADDRESS_SEPARATOR, leaf->part);
        else if (operand->file_count > 1)
            label = full;
        files->labels[set_add(&files->parts, leaf->part)] = label;
        files->labels[set_add(&files->parts, full)] = label;
    }
}

/* The rows that took more or less room, each with its file and its place. */
static struct rows *resized_parts(struct changes *changes, const struct operand *operand)
{
    const struct rows *parts = changes->parts;
    struct rows *resized = rows_like(parts, "place");
    size_t most = 2 * (operand->leaf_count + changes->base->leaf_count);
    struct part_files files = {.labels = keep_zeroed(most, sizeof *files.labels)};

    add_part_files(&files, changes->base);
    add_part_files(&files, operand);
    for (size_t i = 1; i < parts->count; i++) {
        const char *part = cell_name(parts, i, "part");
        size_t known = intern_lookup(&files.parts, part, strlen(part));

        if (cell_is(parts, i, "status", "changed") && !cell(parts, i, "note")) {
            changes->same_size++;
            changes->same_size_bytes += cell_size(parts, i, "new");
        } else if (cell_size(parts, i, "old") || cell_size(parts, i, "new")) {
            rows_copy(resized, parts, i);
            rows_set(resized, "part", known == SIZE_MAX ? part : files.labels[known]);
            rows_set(resized, "place", count_cell(resized->count - 1));
        }
    }
    intern_free(&files.parts);
    return resized;
}

/* A kind with one part keeps that part's own name. */
static struct rows *fold_by_kind(const struct rows *resized)
{
    struct rows *kinds = rows_create("part rows old new change change_pct status note distance");
    struct rows *folded = run(resized, "sumby --fold -g part,status -c old,new,change --max place");

    for (size_t i = 0; i < folded->count; i++) {
        size_t place = (size_t)cell_size(folded, i, "place_max");
        double change = cell_number(folded, i, "change");
        bool alone = cell_size(folded, i, "rows") == 1;
        const char *note = cell(resized, place, "note");

        rows_copy(kinds, folded, i);
        if (alone)
            rows_set(kinds, "part", cell_name(resized, place, "part"));
        rows_set(kinds, "note", alone || !note ? note : keep_text("such as %s", note));
        rows_set(kinds, "change_pct", percent_cell(change, cell_number(folded, i, "old")));
        rows_set(kinds, "distance", keep_text("%.0f", fabs(change)));
    }
    struct rows *ordered = rows_like(kinds, "");
    const size_t *order = rows_order(kinds, "distance", true);
    for (size_t i = 0; i < kinds->count; i++)
        rows_copy(ordered, kinds, order[i]);
    return ordered;
}

void changes_find(struct operand *operand, const struct operand *base)
{
    struct changes *changes = operand->changes = keep_zeroed(1, sizeof *changes);
    const struct operand *versions[VERSIONS] = {base, operand};
    struct rows *tables[VERSIONS] = {base->parts, operand->parts};

    changes->base = base;
    for (size_t i = 0; i < base->warnings.count; i++)
        list_add(&operand->notes, keep_text("Of the base. %s.", base->warnings.items[i]));
    if (!operand_has_bytes(operand) || !operand_has_bytes(base))
        list_add(&operand->notes, "The versions are compared by the sizes of their parts alone.");
    else if (operand_can_use(operand, "dupcost", "what is stored twice, and which bytes changed"))
        compare_bytes(changes, versions, tables);
    if (changes->compared_bytes)
        open_parts(versions, tables);
    changes->parts =
        run(never_empty(tables[NEW]), "sizediff --by-file %t -", never_empty(tables[OLD]));
    changes->kinds = fold_by_kind(resized_parts(changes, operand));
}

/* The same tables have been compared, or need no comparing, so status 1 means a limit. */
void verdict_find(struct operand *operand, const struct operand *base, const struct strings *limits)
{
    struct verdict *verdict = keep_zeroed(1, sizeof *verdict);
    struct job *job = job_start(never_empty(operand->parts), "sizediff --by-file %l %t -", limits,
                                never_empty((base ? base : operand)->parts));

    verdict->within = job_try(job);
    if (job->status && (job->status != STATUS_FAILED || !job_printed(job)->count)) {
        job_check(job);
        return;
    }
    operand->verdict = verdict;
    for (size_t i = 0; i < job->messages.count && !verdict->within; i++)
        list_add(&verdict->reasons, message_text(job->messages.items[i]));
    if (!operand->listed_whole) {
        verdict->within = false;
        list_add(&verdict->reasons, "it could not be listed whole, so its size is not known");
    }
    for (size_t i = 0; i < verdict->reasons.count; i++) {
        error_set("%s", verdict->reasons.items[i]);
        complain(operand->name);
    }
}
