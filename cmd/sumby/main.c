/* sumby: the rows of a table, added up by group. */
#include <strings.h>

#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "cli/tables.h"
#include "totals.h"

static struct totals totals;
static char *pattern;
static int top;

static const struct flag flags[] = {
    {"-g, --group COLUMNS", "what makes a group (part with the next three, else none)",
     .words = &totals.group},
    {"--fold", "turn the numbers in part into *", .set = &totals.rewrite.fold},
    {"--depth N", "keep the first N pieces of part", .integer = &totals.rewrite.depth, .min = 1,
     .max = 65535},
    {"--match REGEX", "keep what this matches of part; the rest is (other)", .text = &pattern},
    {"-c, --columns COLUMNS", "what to add up (the sizes, values and times)",
     .words = &totals.sums},
    {"-k, --key COLUMN", "for the order and share_pct (stored, or the first sum)",
     .text = &totals.key},
    {"--top N", "add all but N groups up as (other)", .integer = &top, .min = 1, .max = INT32_MAX},
    {"--geomean COLUMN", "append its geometric mean; repeatable", .words = &totals.geomeans},
    {"--max COLUMN", "append its maximum; repeatable", .words = &totals.maxima},
    {0},
};

static const struct tool tool = {
    .name = "sumby",
    .purpose = "Add up the rows of a table by group, the largest first.",
    .example = "partls -R model.safetensors | sumby --fold",
    .operands = "[table ...]",
    .flags = flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

static struct strings needed;

static void need(const char *flag, const struct strings *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        if (strings_find(columns, columns->items[i]) < (int)i)
            usage_error("--%s: '%s' is given twice", flag, columns->items[i]);
        options_need_memory(strings_add(&needed, columns->items[i]));
    }
}

static void check_flags(void)
{
    static const char *const computed[] = {"rows", "ratio_pct", "share_pct"};
    bool rewrites = options_given("fold depth match");

    if (pattern && !rewrite_set_pattern(&totals.rewrite, pattern)) {
        options_need_memory(!error_is(ERROR_MEMORY));
        usage_error("--match: '%s' %s", pattern, error_cause());
    }
    if (totals.group.count == 1 && !*totals.group.items[0])
        totals.group.count = 0;
    options_need_memory(!rewrites ||
                        strings_add(options_given("group") ? &needed : &totals.group, "part"));
    options_need_memory(!totals.key || strcasecmp(totals.key, "rows") == 0 ||
                        strings_add(&needed, totals.key));
    for (size_t i = 0; i < LENGTH(computed); i++)
        if (strings_find(&totals.sums, computed[i]) >= 0 ||
            (i && totals.key && strcasecmp(totals.key, computed[i]) == 0))
            usage_error("'%s' is a column that sumby works out, and cannot be added up",
                        computed[i]);
    need("group", &totals.group);
    need("columns", &totals.sums);
    need("geomean", &totals.geomeans);
    need("max", &totals.maxima);
}

int main(int argc, char **argv)
{
    struct table table = {0};

    options_parse(&tool, argc, argv);
    check_flags();
    if (tables_read(&table, &needed, totals_read, &totals) && !totals_print(&totals, (size_t)top))
        complain(NULL);
    totals_free(&totals);
    table_close(&table);
    return process_finish();
}
