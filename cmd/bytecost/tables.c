#include "tables.h"

#include <errno.h>

#include "bytecost/levers/levers.h"
#include "changes.h"
#include "cli/process.h"
#include "summary.h"

static struct rows *parts_of(const struct operand *operand)
{
    struct rows *rows = keep_zeroed(1, sizeof *rows);
    int first_key = strings_find(&operand->parts->columns, "key");

    /* Without the columns of --long, which come last. */
    *rows = *operand->parts;
    rows->columns.count = first_key < 0 ? rows->columns.count : (size_t)first_key;
    return rows;
}

static struct rows *changes_of(const struct operand *operand)
{
    return operand->changes->parts;
}

static struct rows *levers_of(const struct operand *operand)
{
    struct rows *rows =
        rows_create("name lever detail lossless size saving saving_pct rms_pct command sampled "
                    "apply output caveat");

    for (size_t i = 0; operand->levers && i < operand->levers->count; i++) {
        const struct lever *lever = &operand->levers->items[i];
        uint64_t saving = operand->stored - lever->size;

        rows_add(rows, operand->name, lever->kind, lever->detail, lever->lossy ? "no" : "yes",
                 count_cell(lever->size), count_cell(saving),
                 percent_cell((double)saving, (double)operand->stored),
                 keep_text("%.4f", lever->rms_pct), lever->command, lever->sampled ? "yes" : "no",
                 lever->apply, lever->output, lever->caveat);
    }
    return rows;
}

static void write_table(const char *path, const struct rows *rows)
{
    FILE *file = fopen(path, "w");

    if (file)
        rows_write(rows, file);
    bool good = file && fflush(file) == 0 && !ferror(file);
    int error = errno;
    if (file && fclose(file) != 0 && good) {
        good = false;
        error = errno;
    }
    if (!good) {
        error_set("%s", strerror(error));
        complain(path);
    }
}

void tables_write(const char *folder, struct operand *const *operands, size_t count)
{
    static const struct {
        const char *name;
        struct rows *(*of)(const struct operand *operand);
    } tables[] = {
        {"parts", parts_of},   {"kinds", summary_all_kinds}, {"types", summary_all_types},
        {"levers", levers_of}, {"changes", changes_of},
    };

    for (size_t i = 0; i < LENGTH(tables); i++) {
        struct rows *all = NULL;

        if (tables[i].of == changes_of && !operands[0]->changes)
            continue;
        for (size_t j = 0; j < count; j++) {
            const struct rows *own = tables[i].of(operands[j]);

            all = all ? all : rows_like(own, "");
            for (size_t row = 0; row < own->count; row++)
                rows_copy(all, own, row);
        }
        if (all)
            write_table(keep_text("%s/%s.tsv", folder, tables[i].name), all);
    }
}
