/* An operand's first lines. */
#include "bytecost/changes.h"
#include "bytecost/entropy.h"
#include "bytecost/levers/levers.h"
#include "bytecost/summary.h"
#include "sections.h"

enum { MOST_NAMED = 3, MOST_REASONS = 3 };

/* Windows of this class must be this share of the operand, for it to be called compressed. */
#define RANDOM_SHARE 0.9

static const char *counted(uint64_t count, const char *noun)
{
    return keep_text("%s %s%s", count_text(count), noun, count == 1 ? "" : "s");
}

const char *change_text(uint64_t old, uint64_t new)
{
    const char *sign = new < old ? "-" : "+";
    uint64_t change = new < old ? old - new : new - old;
    const char *text = keep_text("%s%s", sign, size_text(change));

    return old ? keep_text("%s (%s%s%%)", text, sign, percent_cell((double)change, (double)old))
               : text;
}

static void say_verdict(const struct verdict *verdict)
{
    struct strings first = {.items = verdict->reasons.items,
                            .count = MIN(verdict->reasons.count, MOST_REASONS)};
    const char *reasons = list_join(&first, "; ");

    if (verdict->reasons.count > first.count)
        reasons = keep_text("%s; and %zu more", reasons, verdict->reasons.count - first.count);
    renderer->lead(verdict->within ? "PASS" : "FAIL",
                   verdict->within ? "within the limits" : reasons, NULL);
}

static const char *size_line(const struct operand *operand)
{
    const struct summary *summary = operand->summary;
    const char *line = size_text(operand->stored);

    if (operand->changes) {
        const struct operand *base = operand->changes->base;

        line = base->stored == operand->stored
                   ? keep_text("%s, the same as %s", line, base->name)
                   : keep_text("%s, %s from %s", line, change_text(base->stored, operand->stored),
                               base->name);
    }
    if (operand->bytes > operand->stored + operand->stored / 100)
        line = keep_text("%s, %s unpacked", line, size_text(operand->bytes));
    if (operand->file_count > 1 || operand->is_folder)
        line = keep_text("%s, in %s", line, counted(operand->file_count, "file"));
    else if (!summary->values && operand->leaf_count > 1)
        line = keep_text("%s, in %s", line, counted(operand->leaf_count, "part"));
    if (!summary->values || !summary->types)
        return line;
    line = keep_text("%s, with %s%s in %s", line, counted(summary->values, "value"),
                     summary->packed ? ", some packed," : "", counted(summary->tensors, "tensor"));
    return summary->untyped > operand->stored / 10
               ? keep_text("%s and %s with no declared type", line, size_text(summary->untyped))
               : line;
}

/* The largest groups, until they are over half. */
static const char *largest(const struct rows *groups, const char *column)
{
    const char *text = NULL;
    double sum = 0;

    for (size_t i = 0, named = 0; i < groups->count && named < MOST_NAMED && sum <= 50; i++) {
        double share = cell_number(groups, i, "share_pct");

        if (cell_is(groups, i, column, "(other)"))
            continue;
        text = join(text, ", ",
                    keep_text("%s %.*f%%", cell_name(groups, i, column), share < 1 ? 2 : 0, share));
        sum += share;
        named++;
    }
    return text ? keep_text("%s: %s", sum > 50 ? "Most of it" : "The largest", text) : NULL;
}

static const char *contents_line(const struct operand *operand)
{
    const struct summary *summary = operand->summary;
    const struct rows *groups =
        summary->files && !operand->is_one_model && !operand->has_found_tensors ? summary->files
                                                                                : summary->kinds;
    const char *line = groups ? largest(groups, "part") : NULL;

    if (!line && operand->entropy && (line = largest(operand->entropy->classes, "class")))
        line = keep_text("%s, judged by the bytes alone", line);
    return line ? line : keep_text("Most of it: %s", operand->leaves[0].part);
}

const char *no_lever_reason(const struct operand *operand)
{
    const struct entropy *entropy = operand->entropy;

    if (!operand->levers)
        return "only its metadata was read; download it to measure the levers";
    if (operand->incomplete)
        return "not known, since a filter failed";
    if (operand->stored < 1024)
        return "none; it is too small to gain from a lever";
    if (entropy && entropy_class_share(entropy, "random") * (double)entropy->bytes >=
                       RANDOM_SHARE * (double)operand->bytes)
        return "none; its entropy is that of noise, so it is already compressed, or encrypted";
    return "none of 0.5% or more was found";
}

static void say_saving(const struct operand *operand, const char *title, const struct lever *lever)
{
    uint64_t saving = operand->stored - lever->size;
    const char *line = keep_text(
        "%s: %s%s (%s%%)%s", title, lever->sampled ? "about " : "", size_text(saving),
        percent_cell((double)saving, (double)operand->stored), lever->apply ? "" : " at best");

    if (strcmp(lever->kind, "drop") == 0 || !lever->apply)
        line = keep_text("%s, %s %s", line, lever->kind, lever->detail);
    if (lever->lossy && lever->apply)
        line = keep_text("%s (%s)", line, lever->caveat);
    renderer->lead(NULL, join(keep_text("%s:", line), " ", lever->apply ? NULL : lever->caveat),
                   lever->apply);
}

static void say_best(const struct operand *operand)
{
    const struct levers *levers = operand->levers;

    if (levers && levers->best)
        say_saving(operand, "Best lossless saving", levers->best);
    else
        renderer->lead(NULL, keep_text("Best lossless saving: %s", no_lever_reason(operand)), NULL);
    if (levers && levers->best_drop)
        say_saving(operand, "Best saving by leaving something out", levers->best_drop);
}

void say_lead(const struct operand *operand)
{
    if (operand->verdict)
        say_verdict(operand->verdict);
    if (!operand->stored && !operand->changes) {
        renderer->lead(operand->name, "empty", NULL);
        return;
    }
    renderer->lead(operand->name, size_line(operand), NULL);
    if (operand->stored) {
        renderer->lead(NULL, contents_line(operand), NULL);
        say_best(operand);
    }
    for (size_t i = 0; i < operand->warnings.count; i++)
        renderer->lead(NULL, operand->warnings.items[i], NULL);
}
