/* tabfmt: a table for people, or some of its rows and columns for the next tool. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/options.h"
#include "cli/process.h"
#include "cli/tables.h"
#include "pivot.h"
#include "table/backlog.h"
#include "table/condition.h"

enum { PIVOT_ROW, PIVOT_COLUMN, PIVOT_VALUE, PIVOT_NAMES };

static struct strings picked, headings, pivot_names, where;
static bool exact, markdown, html, tsv, mark_least;
static struct layout layout;

static const struct flag flags[] = {
    {"-c, --columns COLUMNS", "only these, in this order; COLUMN=HEADING renames",
     .words = &picked},
    {"--where CONDITION", "only such rows: 'bytes>=1M'; repeatable", .list = &where},
    {"--pivot ROW,COLUMN,VALUE", "make a matrix", .words = &pivot_names},
    {"--mark-least", "with --pivot, put a star on the least of each row", .set = &mark_least},
    {"--exact", "keep the digits, without units", .set = &exact},
    {"--markdown", "write a Markdown table", .set = &markdown},
    {"--html", "write an HTML table", .set = &html},
    {"--tsv", "write a table for the next tool", .set = &tsv},
    {"-N, --no-header", "omit the header", .set = &layout.no_header},
    {0},
};

static const struct tool tool = {
    .name = "tabfmt",
    .purpose = "Align a table for people, with sizes in binary units and percentages marked.",
    .example = "partls -R model.zip | tabfmt -c part,bytes,stored",
    .operands = "[table ...]",
    .flags = flags,
    .common = FLAGS_JOBS,
};

static struct conditions conditions;
static struct backlog rows;
static struct pivot pivot;
static int places[COLUMN_LIMIT]; /* of the picked columns */

static bool keep_rows(void *unused, struct table *table, bool first)
{
    (void)unused;
    if (first)
        conditions_bind(&conditions, table);
    while (table_next(table)) {
        conditions_note(&conditions, table);
        if (!backlog_add(&rows, table))
            return false;
    }
    return !table->failed;
}

struct pass {
    bool (*use)(struct layout *layout, char *const *cells); /* NULL to fill the matrix */
};

static bool pass_row(void *context, const struct table *table)
{
    static char *cells[COLUMN_LIMIT];
    const struct pass *pass = context;
    bool met;

    layout.decimal_comma = table->dialect == DIALECT_SEMICOLONS;
    if (!conditions_test(&conditions, table, &met))
        return false;
    for (size_t i = 0; met && i < picked.count; i++)
        cells[i] = table->row.items[places[i]];
    if (!met || pass->use)
        return !met || pass->use(&layout, cells);
    return pivot_add(&pivot, cells[PIVOT_ROW], cells[PIVOT_COLUMN], cells[PIVOT_VALUE]) ||
           (!error_is(ERROR_MEMORY) &&
            fail_reworded("line %" PRIu64 ": %s", table->line, error_cause()));
}

static struct units units_for(const char *column)
{
    return exact ? (struct units){0} : units_of(column);
}

static bool write_table(struct table *table)
{
    bool all = !picked.count;

    for (size_t i = 0; i < (all ? table->columns.count : picked.count); i++) {
        if (all && !strings_add(&picked, table->columns.items[i]))
            return false;
        places[i] = all ? (int)i : table_column(table, picked.items[i]);
    }
    if (pivot_names.count)
        return backlog_replay(&rows, table, pass_row, &(struct pass){NULL}) &&
               pivot_write(&pivot, &layout, picked.items[PIVOT_ROW],
                           units_for(picked.items[PIVOT_VALUE]), mark_least);
    if (!(layout.columns = allocate(layout.count = picked.count, sizeof *layout.columns)))
        return false;
    for (size_t i = 0; i < layout.count; i++)
        layout.columns[i] = (struct column){all ? picked.items[i] : headings.items[i],
                                            .units = units_for(picked.items[i])};
    return backlog_replay(&rows, table, pass_row, &(struct pass){layout_measure}) &&
           layout_begin(&layout) &&
           backlog_replay(&rows, table, pass_row, &(struct pass){layout_write});
}

static void check_flags(struct strings *needed)
{
    options_exclude("pivot", "columns");
    options_exclude("markdown", "html tsv");
    options_exclude("tsv", "html mark-least");
    if (options_given("pivot") && pivot_names.count != PIVOT_NAMES)
        usage_error("--pivot takes three columns: ROW,COLUMN,VALUE");
    if (mark_least && !pivot_names.count)
        usage_error("--mark-least needs --pivot");
    if (picked.count > COLUMN_LIMIT)
        usage_error("--columns takes at most %d", COLUMN_LIMIT);
    layout.form = markdown ? FORM_MARKDOWN : html ? FORM_HTML : tsv ? FORM_TSV : FORM_TEXT;
    picked = pivot_names.count ? pivot_names : picked;
    for (size_t i = 0; i < picked.count; i++) {
        char *equals = strchr(picked.items[i], '=');

        if (equals)
            *equals = '\0';
        options_need_memory(strings_add(&headings, equals ? equals + 1 : picked.items[i]) &&
                            strings_add(needed, picked.items[i]));
    }
    for (size_t i = 0; i < where.count; i++)
        if (!conditions_add(&conditions, where.items[i]))
            usage_error("--where: %s", error_cause());
    options_need_memory(conditions_columns(&conditions, needed));
}

int main(int argc, char **argv)
{
    static struct strings needed;
    struct table table = {0};

    options_parse(&tool, argc, argv);
    check_flags(&needed);
    if (tables_read(&table, &needed, keep_rows, NULL)) {
        if (write_table(&table))
            layout_end(&layout);
        else
            complain(options.operands.count == 1 ? options.operands.items[0] : NULL);
    }
    free(layout.columns);
    buffer_free(&layout.text);
    pivot_free(&pivot);
    backlog_free(&rows);
    table_close(&table);
    return process_finish();
}
