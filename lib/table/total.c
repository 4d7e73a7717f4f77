#include "table/total.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "base/error.h"

/* "Total", "Total:", "TOTAL (bytes)", "Grand total" and "conv Total", but not "total.bin". */
static bool is_label(const char *cell)
{
    static const char *const words[] = {"total",  "totals", "subtotal", "sum",   "summe",
                                        "gesamt", "totale", "totaal",   "somme", "suma"};

    for (size_t length; *cell; cell += length + (cell[length] != '\0')) {
        length = strcspn(cell, " :()*");
        for (size_t i = 0; length && i < LENGTH(words); i++)
            if (strlen(words[i]) == length && strncasecmp(cell, words[i], length) == 0)
                return true;
    }
    return false;
}

static const char *find_label(const struct table *table)
{
    for (size_t i = 0; i < table->row.count; i++)
        if (isalpha((unsigned char)table->row.items[i][strspn(table->row.items[i], " (*")]) &&
            is_label(table->row.items[i]))
            return table->row.items[i];
    return NULL;
}

static bool nearly_equal(double a, double b)
{
    return fabs(a - b) <= 1e-12 * fabs(a);
}

/* In strict TSV every line is a row, and a part may be named "total". */
enum total_verdict total_judge(struct running_total *total, const struct table *table, int column)
{
    struct number cell;

    if (column < 0 ||
        !number_parse(table->row.items[column], table->dialect == DIALECT_SEMICOLONS, &cell) ||
        isnan(cell.value))
        return TOTAL_NOT;
    bool is_sum =
        total->rows && cell.value != 0 &&
        (nearly_equal(cell.value, total->all) || nearly_equal(cell.value, total->section));
    const char *label = is_sum || !table->strict ? find_label(table) : NULL;
    bool unlabelled = !label && is_sum && total->rows > 1 && !*table->row.items[0];

    if (label && is_sum && !table->strict) {
        total->section = 0;
        error_set("line %" PRIu64 ": '%.80s' is the total of the rows above, and is left out",
                  table->line, label);
        return TOTAL_CERTAIN;
    }
    total->all += cell.value;
    total->section += cell.value;
    if (!total->rows++ || total->warned || !(label || unlabelled))
        return TOTAL_NOT;
    total->warned = true;
    error_set("line %" PRIu64 " looks like a total of other rows, but is counted as one of them",
              table->line);
    return TOTAL_SUSPECT;
}
