/* pickmin: the winning row of each group of a table. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "cli/tables.h"
#include "selection.h"
#include "wins.h"

static struct rules rules = {.key = "packed", .keep = 1, .by = "backend"};
static struct strings where, baseline;
static int top;
static bool all, median;

static const struct flag flags[] = {
    {"-k, --key COLUMN", "the column to minimize (packed)", .text = &rules.key},
    {"--largest", "maximize it instead", .set = &rules.largest},
    {"--plus COLUMN", "add this column to the key; repeatable", .words = &rules.plus},
    {"-g, --group COLUMNS", "what makes a group (the columns left of backend)",
     .words = &rules.group},
    {"-B, --baseline BACKEND", "the control row (the highest zlib), or COLUMN=VALUE,...",
     .words = &baseline},
    {"--where CONDITION", "let only such rows win: 'dec_mem<=8M'; repeatable", .list = &where},
    {"--top N", "keep the best N rows of each group", .integer = &top, .min = 1, .max = INT32_MAX},
    {"--all", "keep every row, best first", .set = &all},
    {"--median", "keep the middle row instead of the best", .set = &median},
    {"--pareto COLUMN", "keep the rows unbeaten on the key and this column", .text = &rules.second},
    {"--wins", "count each backend's wins instead", .set = &rules.wins},
    {"--by COLUMN", "with --wins, who competes, in place of backend", .text = &rules.by},
    {0},
};

static const struct tool tool = {
    .name = "pickmin",
    .purpose = "Print the row of each group that has the smallest key, against a baseline.",
    .example = "becost model.bin | pickmin --where 'dec_mem<=8M'",
    .operands = "[table ...]",
    .flags = flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

static struct strings needed;

static void read_rules(void)
{
    options_exclude("wins", "top all median pareto");
    options_exclude("pareto", "top all median");
    options_exclude("median", "top all");
    options_exclude("all", "top");
    if (options_given("by") && !rules.wins)
        usage_error("--by needs --wins");
    rules.keep = all || median || rules.second ? SIZE_MAX : (size_t)MAX(top, 1);
    rules.list_na = all;
    rules.grouped = options_given("group");
    if (rules.group.count == 1 && !*rules.group.items[0])
        rules.group.count = 0;
    for (size_t i = 0; i < where.count; i++)
        if (!conditions_add(&rules.where, where.items[i]))
            usage_error("--where: %s", error_cause());
    for (size_t i = 0; i < baseline.count; i++)
        if (strchr(baseline.items[i], '=')
                ? !conditions_add(&rules.baseline, baseline.items[i])
                : !conditions_add_equal(&rules.baseline, "backend", baseline.items[i]))
            usage_error("--baseline: %s", error_cause());
}

static bool list_needed(void)
{
    return rules_columns(&rules, &needed) && (!rules.wins || strings_add(&needed, rules.by)) &&
           conditions_columns(&rules.baseline, &needed);
}

static void print_group(const struct selection *selection, struct group *group)
{
    const struct candidate *candidates = ranking_settle(&group->ranking, rules.keep);
    struct number control = group->baseline_rank ? group->baseline : (struct number){.value = NAN};

    if (rules.second)
        ranking_keep_pareto(&group->ranking);
    if (median)
        ranking_keep_median(&group->ranking);
    for (size_t i = 0; i < group->ranking.count && !isnan(candidates[0].score.value); i++) {
        struct number figure = selection_figure(selection, &candidates[i]);
        double change = number_subtract(figure, control).value;

        row_begin(NULL, candidates[i].cells);
        row_number(control);
        row_fraction(control.value != 0 ? 100 * change / fabs(control.value) : NAN);
        if (isnan(figure.value)) {
            row_missing(2);
        } else {
            row_count(candidates[i].ties);
            if (top || all)
                row_count(i + 1);
        }
        row_end();
    }
}

static bool print_results(struct selection *selection, struct table *table)
{
    if (!selection_finish(selection, table) ||
        !rows_start(ROWS_PASSED, rules.wins ? NULL : &table->columns))
        return false;
    for (size_t i = 0; !rules.wins && i < selection->groups.count; i++)
        print_group(selection, selection_group(selection, i));
    return !rules.wins || wins_print(selection);
}

int main(int argc, char **argv)
{
    struct selection selection = {.rules = &rules};
    struct table table = {0};

    options_parse(&tool, argc, argv);
    read_rules();
    if (rules.wins)
        rows_declare_one(rules.by);
    rows_declare(rules.wins   ? "wins"
                 : top || all ? "baseline change_pct ties rank"
                              : "baseline change_pct ties");
    options_need_memory(list_needed());
    if (tables_read(&table, &needed, selection_read, &selection) &&
        !print_results(&selection, &table))
        complain(NULL);
    selection_free(&selection);
    table_close(&table);
    return process_finish();
}
