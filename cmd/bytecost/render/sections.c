#include "sections.h"

#include "bytecost/changes.h"
#include "bytecost/contents.h"
#include "bytecost/levers/levers.h"
#include "bytecost/summary.h"

/* With so many rows, a Markdown report of a change fits in 30 lines. */
enum { MOST_CHANGES = 10 };

/* The page lists as many of the largest parts as fit in this, with their markup. */
enum { PAGE_PARTS_BYTES = 1200000, MARKUP_PER_PART = 220 };

#define LEAST_TYPE_PCT 0.05
#define TOO_LOSSY_PCT 20

void say_gap(void)
{
    if (renderer->form == FORM_TEXT)
        putchar('\n');
}

static void say_changed_kinds(const struct rows *kinds)
{
    struct rows *shown = rows_like(kinds, "");
    double rest = 0;
    bool folded = false;

    for (size_t i = 0; i < kinds->count; i++) {
        if (i >= MOST_CHANGES - 1 && kinds->count > MOST_CHANGES) {
            rest += cell_number(kinds, i, "change");
            continue;
        }
        rows_copy(shown, kinds, i);
        folded |= cell_size(kinds, i, "rows") > 1;
    }
    if (shown->count < kinds->count) {
        rows_copy(shown, rows_create(""), 0);
        rows_set(shown, "part", keep_text("(%zu more)", kinds->count - shown->count + 1));
        rows_set(shown, "change", keep_text("%.0f", rest));
    }
    render_table(shown, keep_text("part%s,old,new,change,change_pct=by,status,note",
                                  folded ? ",rows=count" : ""));
}

static void say_changes(const struct operand *operand)
{
    const struct changes *changes = operand->changes;
    const struct lever *update =
        operand->levers && operand->levers->has_update ? &operand->levers->update : NULL;

    renderer->heading("What changed");
    say_changed_kinds(changes->kinds);
    if (changes->same_size)
        renderer->sentence(keep_text(
            "%s %s changed but kept %s size, %s.", count_text(changes->same_size),
            changes->same_size == 1 ? "part" : "parts", changes->same_size == 1 ? "its" : "their",
            size_text(changes->same_size_bytes)));
    else if (!changes->kinds->count && changes->parts->count)
        renderer->sentence(changes->compared_bytes && !changes->novel
                               ? "Nothing: every part has the same bytes."
                               : "Every part has the same size.");
    if (changes->measured)
        renderer->sentence(
            keep_text("Not in the old version: %s, %s%% of the new%s.", size_text(changes->novel),
                      percent_cell((double)changes->novel, (double)changes->measured),
                      operand->bytes > operand->stored ? ", unpacked" : ""));
    if (update)
        renderer->sentence(
            keep_text("An update of the whole by weightpack --base weighs %s%s, %s%%.",
                      update->sampled ? "about " : "", size_text(update->size),
                      percent_cell((double)update->size, (double)operand->stored)));
}

static void say_treemap(const struct operand *operand)
{
    struct rows *parts = rows_create("within part stored");

    for (const struct leaf *leaf = operand->leaves; leaf < operand->leaves + operand->leaf_count;
         leaf++) {
        const struct file *file = leaf->file;
        bool is_in_file = file && file->parts > 1;

        if (leaf->contents)
            contents_add_rows(parts, leaf, leaf->contents);
        else
            rows_add(parts, is_in_file && operand->file_count > 1 ? file->label : NULL,
                     is_in_file || !file ? leaf->part : file->label, count_cell(leaf->stored));
    }
    render_plot(operand->is_one_model ? run(parts, "sumby -g within,part --fold") : parts,
                "--treemap -g within,part");
}

static void say_table(const struct rows *rows, const char *columns, bool *first)
{
    if (!rows || !rows->count)
        return;
    if (!*first)
        say_gap();
    *first = false;
    render_table(rows, columns);
}

static struct rows *declared_types(const struct rows *types)
{
    struct rows *rows = types ? rows_like(types, "") : NULL;

    for (size_t i = 0; types && i < types->count; i++)
        if (cell(types, i, "dtype") && cell_number(types, i, "share_pct") >= LEAST_TYPE_PCT)
            rows_copy(rows, types, i);
    return rows;
}

static void say_parts(const struct operand *operand)
{
    const struct summary *summary = operand->summary;
    bool compressed = operand->bytes > operand->stored + operand->stored / 100, first = true;
    const char *sizes =
        compressed ? "stored,share_pct=share,bytes=unpacked" : "stored,share_pct=share";
    const char *files = keep_text("part=file,rows=count,%s", sizes);

    if (!summary->files && !summary->kinds)
        return;
    renderer->heading("Where the bytes go");
    if (renderer->form == FORM_HTML)
        say_treemap(operand);
    if (!operand->is_one_model)
        say_table(summary->files, files, &first);
    say_table(operand->layers, keep_text("layer,digest,files,%s", sizes), &first);
    if (summary->kinds && summary->kinds_of) {
        say_gap();
        renderer->sentence(keep_text("In %s:", summary->kinds_of->label));
        first = true;
    }
    say_table(summary->kinds,
              keep_text("part,rows=count,%s%s", sizes,
                        summary->types ? ",values,bits,factor" : ",factor"),
              &first);
    say_table(declared_types(summary->types),
              keep_text("dtype=type,rows=count,%s,values,bits", sizes), &first);
    if (operand->is_one_model)
        say_table(summary->files, files, &first);
    if (operand->has_found_tensors)
        renderer->sentence(
            "A factor is the room that tensors take here, over that of their values.");
    if (summary->packed)
        renderer->sentence(
            keep_text("Tensors such as %s are packed, as by GPTQ or AWQ: each of their integers "
                      "holds several weights, so there are more weights than values.",
                      summary->packed));
}

static void say_levers(const struct operand *operand)
{
    const struct levers *levers = operand->levers;
    struct rows *rows = rows_create("lever detail size saving saving_pct error note");
    size_t lossless = 0, with_error = 0;

    renderer->heading("What would make it smaller");
    if (!levers) {
        renderer->sentence("Only its metadata was read. Download it to measure the levers.");
        return;
    }
    for (const struct lever *lever = levers->items; lever < levers->items + levers->count;
         lever++) {
        uint64_t saving = operand->stored - lever->size;
        bool quantizes = strcmp(lever->kind, "quantize") == 0;

        lossless += !lever->lossy;
        with_error += quantizes;
        rows_add(rows, lever->kind, lever->detail, count_cell(lever->size), count_cell(saving),
                 percent_cell((double)saving, (double)operand->stored),
                 quantizes      ? keep_text("%.4f%% rms", lever->rms_pct)
                 : lever->lossy ? "not lossless"
                                : "lossless",
                 join(lever->apply ? NULL : "at best", ", ",
                      lever->rms_pct > TOO_LOSSY_PCT ? "too lossy"
                      : lever->sampled               ? "sampled"
                                                     : NULL));
    }
    render_table(rows, "lever,detail,size=size after,saving=saves,saving_pct=share,error,note");
    if (!lossless)
        renderer->sentence(keep_text("Lossless saving: %s.", no_lever_reason(operand)));
    if (levers->count - with_error > 1)
        renderer->sentence("Each size is after that lever alone; their savings overlap.");
    if (with_error)
        renderer->sentence(
            "The error is that of the weights, not the accuracy of the model: test that.");
    if (levers->count)
        say_gap();
    for (const struct lever *lever = levers->items; lever < levers->items + levers->count;
         lever++) {
        renderer->sentence(
            join(keep_text("%s %s", lever->kind, lever->detail), ": ", lever->caveat));
        if (lever->apply)
            renderer->command(lever->apply);
    }
}

static void say_every_part(const struct operand *operand, size_t room)
{
    const size_t *order = rows_order(operand->parts, "stored", true);
    struct rows *rows = rows_like(operand->parts, "");

    for (size_t i = 0; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[order[i]];
        size_t size = MARKUP_PER_PART + strlen(leaf->part) + strlen(leaf->within);

        if (size > room)
            break;
        room -= size;
        rows_copy(rows, operand->parts, order[i]);
    }
    renderer->heading("Every part");
    renderer->fold("The largest first");
    render_table(rows, "part,stored,within,dtype=type,shape");
    if (rows->count < operand->leaf_count)
        renderer->sentence("The smaller parts are left out here. --tables keeps them all.");
    renderer->unfold();
}

/* A pull request is about what changed, so in Markdown the rest is then folded away. */
static void say_operand(const struct operand *operand, size_t count)
{
    bool markdown = renderer->form == FORM_MARKDOWN;
    bool folds = markdown && operand->stored && (operand->changes || operand->entropy);

    say_lead(operand);
    if (operand->changes)
        say_changes(operand);
    if (folds && operand->changes)
        renderer->fold("The full report");
    if (operand->stored) {
        say_parts(operand);
        say_levers(operand);
    }
    if (folds && !operand->changes)
        renderer->fold("The entropy of its windows");
    if (operand->entropy)
        say_entropy(operand);
    if (folds)
        renderer->unfold();
    if (renderer->form == FORM_HTML && operand->leaf_count > 1)
        say_every_part(operand, PAGE_PARTS_BYTES / count);
    if (operand->notes.count)
        say_gap();
    for (size_t i = 0; i < operand->notes.count; i++)
        renderer->sentence(operand->notes.items[i]);
}

static void say_comparison(struct operand *const *operands, size_t count)
{
    struct rows *rows = rows_create("name stored size saving_pct verdict");

    for (size_t i = 0; i < count; i++) {
        const struct operand *operand = operands[i];
        const struct lever *best = operand->levers ? operand->levers->best : NULL;

        rows_add(
            rows, operand->name, count_cell(operand->stored), best ? count_cell(best->size) : NULL,
            best ? percent_cell((double)(operand->stored - best->size), (double)operand->stored)
                 : NULL,
            !operand->verdict          ? NULL
            : operand->verdict->within ? "PASS"
                                       : "FAIL");
    }
    render_table(rows, "name,verdict,stored,size=without loss,saving_pct=saves");
}

void say_report(struct operand *const *operands, size_t count, size_t given)
{
    if (renderer->begin)
        renderer->begin(operands[0]->name);
    if (given > 1)
        say_comparison(operands, count);
    for (size_t i = 0; i < count; i++) {
        if (given > 1)
            renderer->separator();
        say_operand(operands[i], count);
    }
    if (renderer->end)
        renderer->end();
}
