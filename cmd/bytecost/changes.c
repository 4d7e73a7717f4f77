#include "changes.h"

#include <math.h>
#include <stdlib.h>

#include "cli/process.h"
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
struct homes {
    struct intern_table parts;
    const char **labels;
};

static void add_homes(struct homes *homes, const struct operand *operand)
{
    for (size_t i = 0, number; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];
        const char *full = join(leaf->within, ADDRESS_SEPARATOR, leaf->part), *label = leaf->part;

        if (leaf->file && strcmp(leaf->file->path, full) == 0)
            label = leaf->file->label;
        else if (leaf->file && operand->file_count > 1)
            label = join(leaf->file->label, ADDRESS_SEPARATOR, leaf->part);
        else if (operand->file_count > 1)
            label = full;
        need(intern(&homes->parts, leaf->part, strlen(leaf->part), &number));
        homes->labels[number] = label;
        need(intern(&homes->parts, full, strlen(full), &number));
        homes->labels[number] = label;
    }
}

/* The rows that took more or less room, each with its file and its place. */
static struct rows *resized_parts(struct changes *changes, const struct operand *operand)
{
    const struct rows *parts = changes->parts;
    struct rows *resized = rows_like(parts, "place");
    size_t most = 2 * (operand->leaf_count + changes->base->leaf_count);
    struct homes homes = {.labels = keep_zeroed(most, sizeof *homes.labels)};

    add_homes(&homes, changes->base);
    add_homes(&homes, operand);
    for (size_t i = 1; i < parts->count; i++) {
        const char *part = cell_name(parts, i, "part");
        size_t home = intern_lookup(&homes.parts, part, strlen(part));

        if (cell_is(parts, i, "status", "changed") && !cell(parts, i, "note")) {
            changes->same_size++;
            changes->same_size_bytes += cell_size(parts, i, "new");
        } else if (cell_size(parts, i, "old") || cell_size(parts, i, "new")) {
            rows_copy(resized, parts, i);
            rows_set(resized, "part", home == SIZE_MAX ? part : homes.labels[home]);
            rows_set(resized, "place", count_cell(resized->count - 1));
        }
    }
    intern_free(&homes.parts);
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
    struct rows *tables[VERSIONS] = {base->parts, operand->parts};

    changes->base = base;
    if (operand->is_remote || base->is_remote)
        list_add(&operand->notes, "The versions are compared by the sizes of their parts alone.");
    else if (operand_can_use(operand, "dupcost", "what is stored twice, and which bytes changed"))
        compare_bytes(changes, (const struct operand *[]){base, operand}, tables);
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
    for (size_t i = 0; i < job->messages.count; i++) {
        const char *text = message_text(job->messages.items[i]);

        /* A notice about how a limit is read starts with that option. */
        if (verdict->within || starts_with(text, "--")) {
            notice(NULL, text);
            continue;
        }
        list_add(&verdict->reasons, text);
        error_set("%s", text);
        complain(operand->name);
    }
}
