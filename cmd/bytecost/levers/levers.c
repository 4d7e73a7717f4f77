/* The list of levers, and the commands that take them. */
#include "levers.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "bytecost/run/shell.h"
#include "cli/watch.h"
#include "io/address.h"

/* The share of the operand that a lever must save. */
#define LEAST_SAVING 0.005
#define LEAST_QUANTIZED 0.1

/* A bound is the best lever only if it saves this share of the operand more than any command. */
#define BOUND_MARGIN 0.01

/* Leaves room for a suffix in a file's name. */
enum { LONGEST_STEM = 200 };

uint64_t size_after(const struct operand *operand, uint64_t saving)
{
    return operand->stored - MIN(saving, operand->stored);
}

bool lever_is_worthwhile(const struct operand *operand, const struct lever *lever)
{
    double saving = (double)operand->stored - (double)lever->size;
    double least = strcmp(lever->kind, "quantize") == 0 ? LEAST_QUANTIZED : LEAST_SAVING;

    return saving > 0 && saving >= least * (double)operand->stored;
}

bool levers_add(struct operand *operand, struct lever lever)
{
    struct levers *levers = operand->levers;
    size_t place = levers->count;

    if (!lever_is_worthwhile(operand, &lever) || levers->count == MOST_LEVERS)
        return false;
    for (; place && !lever.lossy && levers->items[place - 1].lossy; place--)
        levers->items[place] = levers->items[place - 1];
    levers->items[place] = lever;
    levers->count++;
    return true;
}

size_t levers_match(const struct levers *levers, const char *kind, const char *detail,
                    const struct lever **found)
{
    size_t count = 0;

    for (const struct lever *one = levers->items; one < levers->items + levers->count; one++) {
        if (strcmp(one->kind, kind) != 0 || !starts_with(one->detail, detail))
            continue;
        *found = one;
        count++;
        if (strcmp(one->detail, detail) == 0)
            return 1;
    }
    return count;
}

/* Where the current folder lies in the operand, the output goes beside the operand. */
static char *output_stem(const struct operand *operand)
{
    char *real = operand->is_folder ? realpath(operand->name, NULL) : NULL;
    struct span last = address_last_name(operand->name);

    if (!real)
        return operand->is_pipe ? keep_text("input")
                                : keep_text("%.*s", (int)MIN(last.size, LONGEST_STEM), last.bytes);
    keep(real);
    if (!output_is_not_input(".", real))
        return real;
    const char *given = basename(keep_text("%s", operand->name));
    return keep_text("%.*s", LONGEST_STEM, given[strspn(given, ".")] ? given : path_name(real));
}

const char *output_name(const struct operand *operand, const struct lever *lever, unsigned attempt)
{
    char *stem = output_stem(operand), *dot = strrchr(stem, '.');

    if (lever->replaces_suffix && !operand->is_folder && dot && dot > stem)
        *dot = '\0';
    return attempt == 1 ? keep_text("%s%s", stem, lever->suffix)
                        : keep_text("%s-%u%s", stem, attempt, lever->suffix);
}

/* One that no file has, nor another lever of this report. */
static const char *unused_name(const struct operand *operand, const struct lever *lever)
{
    static struct intern_table given;
    struct stat status;

    for (unsigned attempt = 1;; attempt++) {
        const char *name = output_name(operand, lever, attempt);
        size_t known = given.count;

        if (set_add(&given, name) == known && lstat(name, &status) != 0)
            return name;
    }
}

/* The value of --apply, with as few words of the detail as tell the lever from the others. */
static const char *shortest_name(const struct levers *levers, const struct lever *lever)
{
    const char *detail = "";
    const struct lever *found;

    for (size_t length = 0;
         lever->detail[length] && levers_match(levers, lever->kind, detail, &found) > 1;) {
        length += 1 + strcspn(lever->detail + length + 1, " ");
        detail = keep_text("%.*s", (int)length, lever->detail);
    }
    return join(lever->kind, "=", detail);
}

static void write_command(const struct operand *operand, struct lever *lever)
{
    const char *output = shell_path(lever->output = unused_name(operand, lever));

    lever->apply = lever->call[0]
                       ? join(join(lever->call[0], " ", output), " ", lever->call[1])
                       : keep_text("bytecost --apply %s -o %s %s",
                                   shell_word(shortest_name(operand->levers, lever)), output,
                                   operand->is_pipe ? "-" : shell_path(operand->name));
}

static bool is_better(const struct operand *operand, const struct lever *lever,
                      const struct lever *best)
{
    double margin = BOUND_MARGIN * (double)operand->stored;

    return !best || (double)lever->size + (lever->apply ? 0 : margin) <
                        (double)best->size + (best->apply ? 0 : margin);
}

static void conclude(const struct operand *operand, struct levers *levers)
{
    for (struct lever *lever = levers->items; lever < levers->items + levers->count; lever++) {
        if (lever->steps.count)
            write_command(operand, lever);
        if (!lever->lossy && is_better(operand, lever, levers->best))
            levers->best = lever;
        if (lever->lossy && strcmp(lever->kind, "drop") == 0 &&
            (!levers->best || lever->size < levers->best->size) &&
            is_better(operand, lever, levers->best_drop))
            levers->best_drop = lever;
    }
}

const char *listing_through(const struct operand *operand, const char *filter)
{
    return join(keep_text("partls -R %s", shell_path(operand->name)), " | ", filter);
}

static bool is_wanted(const struct levers *levers, const char *kind)
{
    return !levers->wanted || strcmp(levers->wanted, kind) == 0;
}

void levers_start(struct operand *operand, const struct operand *base, const char *kind)
{
    struct levers *levers = operand->levers = keep_zeroed(1, sizeof *levers);

    levers->wanted = kind;
    if (!operand->largest_source)
        return;
    if (is_wanted(levers, "compress"))
        levers->compress = compress_start(operand, base);
    if (is_wanted(levers, "dedupe"))
        levers->dedupe = dedupe_start(operand);
    if (is_wanted(levers, "narrow") || is_wanted(levers, "quantize"))
        levers->floats = floats_start(operand, is_wanted(levers, "quantize"));
}

void levers_finish(struct operand *operand)
{
    struct levers *levers = operand->levers;

    if (!operand->largest_source)
        return;
    if (is_wanted(levers, "drop"))
        drop_find(operand);
    if (levers->dedupe)
        dedupe_finish(operand, levers->dedupe);
    if (levers->floats)
        narrow_finish(operand, levers->floats);
    reshape_find(operand);
    densify_find(operand);
    if (levers->compress)
        compress_finish(operand, levers->compress);
    if (is_wanted(levers, "quantize")) {
        quantize_finish(operand, levers->floats);
        quantize_windows(operand);
    }
    conclude(operand, levers);
}
