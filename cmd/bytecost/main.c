/* bytecost: what a file is made of and what would make it smaller, for people. It measures nothing
 * itself: it starts the filters, reads their tables, judges, and renders. */
#include "bytecost/levers/levers.h"
#include "bytecost/render/sections.h"
#include "bytecost/run/copies.h"
#include "changes.h"
#include "cli/options.h"
#include "cli/process.h"
#include "entropy.h"
#include "summary.h"
#include "tables.h"

static char *base_name, *tables, *limit, *part_limit, *budget;
static bool markdown, html, verbose;
static struct entropy_settings entropy = {.window = "64K", .low = "6.5"};

static const struct flag flags[] = {
    {"--base OLD", "add what has changed since this version", .text = &base_name},
    {"--limit LIMIT", "fail if the whole grew by more: a size or a percentage", .text = &limit},
    {"--part-limit LIMIT", "the same for any one part", .text = &part_limit},
    {"--budget SIZE", "fail if the whole is larger", .text = &budget},
    {"--markdown", "write Markdown, for a pull request", .set = &markdown},
    {"--html", "write one page, with a treemap and every part", .set = &html},
    {"--tables DIR", "keep the tables in this folder", .text = &tables},
    {"--entropy", "add the section on entropy", .set = &entropy.wanted},
    {"-w, --window SIZE", "size of a window (64K)", .text = &entropy.window},
    {"--low BITS", "a window below this entropy is low (6.5)", .text = &entropy.low},
    {"-t, --dtype f16|bf16|f32|f64", "read the lanes as this type (the one found)",
     .text = &entropy.dtype},
    {"--verbose", "print each pipeline that is run", .set = &verbose},
    {"-H, --http-header HEADER", "send 'Key: value', or the lines of @file",
     .list = &job_settings.headers},
    {0},
};

static const struct tool tool = {
    .name = "bytecost",
    .purpose = "Report where the bytes go, and what would make them fewer.",
    .example = "bytecost model.safetensors",
    .operands = "[file-folder-or-URL ...]",
    .flags = flags,
    .common = FLAGS_JOBS | FLAGS_NO_INPUT,
};

static struct strings limits;

/* The filter that a value is for judges it, on an empty input. */
static void check_values(struct job *job)
{
    job_wait(job);
    if (job->status == STATUS_USAGE) {
        const char *cause = message_text(job->messages.items[0]), *advice = strstr(cause, " (see ");

        usage_error("%.*s", advice ? (int)(advice - cause) : (int)strlen(cause), cause);
    }
}

static void add_limit(const char *flag, const char *value)
{
    if (value) {
        list_add(&limits, flag);
        list_add(&limits, value);
    }
}

static void check_flags(void)
{
    options_exclude("markdown", "html");
    if ((limit || part_limit) && !base_name)
        usage_error("--%s needs --base; --budget does not", limit ? "limit" : "part-limit");
    add_limit("--limit", limit);
    add_limit("--part-limit", part_limit);
    add_limit("--budget", budget);
    if (limits.count)
        check_values(job_start(NULL, "sizediff %l /dev/null /dev/null", &limits));
    if (options_given("window low dtype")) {
        entropy.wanted = true;
        check_values(
            job_start(NULL, "winent -w %s --low %s /dev/null", entropy.window, entropy.low));
        check_values(job_start(NULL, "winclass -s -w %s /dev/null", entropy.window));
        check_values(
            job_start(NULL, "fp16split -t %s /dev/null", entropy.dtype ? entropy.dtype : "f16"));
    }
    job_settings.verbose = verbose;
    job_settings.one_at_a_time = options_given("jobs");
    renderer = markdown ? &markdown_renderer : html ? &html_renderer : &text_renderer;
}

static struct operand *measure(const char *name, const struct operand *base)
{
    struct operand *operand = operand_list(name);
    size_t failures = job_failures();

    if (!operand)
        return NULL;
    summary_make(operand);
    if (base)
        changes_find(operand, base);
    if (limits.count)
        verdict_find(operand, base, &limits);
    if (!operand->is_remote) {
        entropy_measure(operand, &entropy);
        levers_find(operand, base);
    }
    if ((operand->incomplete = job_failures() > failures))
        list_add(&operand->notes, "This report is incomplete, since a filter failed.");
    return operand;
}

int main(int argc, char **argv)
{
    const struct operand *base = NULL;
    size_t count = 0;

    options_parse(&tool, argc, argv);
    children_setup(argv[0]);
    check_flags();
    if (tables && !tables_prepare(tables)) {
        complain(tables);
        return process_finish();
    }
    if (base_name && !(base = operand_list(base_name)))
        return process_finish();

    struct operand **operands = keep_zeroed(options.operands.count, sizeof *operands);
    for (size_t i = 0, copies = copies_count(); i < options.operands.count; i++) {
        if ((operands[count] = measure(options.operands.items[i], base)))
            count++;
        copies_drop(copies);
    }
    if (count && tables)
        tables_write(tables, operands, count);
    if (count)
        say_report(operands, count, options.operands.count);
    return process_finish();
}
