/* bytecost: what a file is made of and what would make it smaller, for people. It measures nothing
 * itself: it starts the filters, reads their tables, judges, and renders. */
#include "bytecost/apply/apply.h"
#include "bytecost/render/sections.h"
#include "bytecost/run/copies.h"
#include "changes.h"
#include "cli/options.h"
#include "cli/process.h"
#include "contents.h"
#include "entropy.h"
#include "io/folder.h"
#include "summary.h"
#include "tables.h"

static char *base_name, *tables, *limit, *part_limit, *budget, *lever, *output;
static struct strings sources;
static bool markdown, html, verbose;
static struct entropy_settings entropy = {.window = "64K", .low = "6.5"};

static const struct flag flags[] = {
    {"--apply LEVER[=DETAIL]", "take one lever, and check the result", .text = &lever},
    {"-o, --output OUTPUT", "with --apply, the new file or folder", .text = &output},
    {"--source MODEL", "find its tensors in parts with no type; repeatable", .list = &sources},
    {"--base OLD", "add what has changed since this version, or its listing", .text = &base_name},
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
    options_exclude("apply",
                    "markdown html tables limit part-limit budget entropy window low dtype");
    if (output && !lever)
        usage_error("-o needs --apply; a report goes to standard output");
    if (lever && options.operands.count > 1)
        usage_error("--apply takes one operand");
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

static bool may_be_compiled(const struct operand *operand)
{
    return has_free_layout(operand) && entropy_class_share(operand->entropy, "text") +
                                               entropy_class_share(operand->entropy, "random") <
                                           0.5;
}

static struct operand *with_tensors(struct operand *operand)
{
    if (operand && sources.count && operand_has_bytes(operand))
        contents_find_tensors(operand, &sources);
    return operand;
}

static struct operand *measure(const char *name, const struct operand *base)
{
    struct operand *operand = operand_list(name, base);
    size_t failures = job_failures();

    if (!with_tensors(operand))
        return NULL;
    summary_make(operand);
    if (base)
        changes_find(operand, base);
    if (limits.count)
        verdict_find(operand, base, &limits);
    if (!operand->is_remote) {
        levers_start(operand, base, NULL);
        entropy_measure(operand, &entropy);
        levers_finish(operand);
    }
    if (!sources.count && may_be_compiled(operand))
        list_add(&operand->notes,
                 "If it was compiled from a model, --source MODEL gives it tensor by tensor.");
    if ((operand->incomplete = job_failures() > failures))
        list_add(&operand->notes, "This report is incomplete, since a filter failed.");
    return operand;
}

/* Only as much is measured as that kind of lever needs, and nothing is written after a failure. */
static void take_lever(const char *name, const char *detail, const struct operand *base)
{
    bool possible = (!is_url(name) || fail("--apply needs it on disk, so download it first")) &&
                    (!output || apply_may_write(output, name));
    struct operand *operand = possible ? with_tensors(operand_list(name, base)) : NULL;

    if (operand && !operand->listed_whole)
        possible = fail("no lever is taken. %s", operand->warnings.items[0]);
    if (!possible)
        complain(name);
    if (!possible || !operand)
        return;
    summary_make(operand);
    levers_start(operand, base, lever);
    if (options_choice("drop|dedupe|narrow", lever) < 0)
        entropy_measure(operand, &entropy);
    levers_finish(operand);
    if (!job_failures())
        apply(operand, lever, detail, output);
}

/* Cuts the value of --apply in two, and returns the second. */
static const char *split_lever(void)
{
    char *equals = strchr(lever, '=');

    if (equals)
        *equals = '\0';
    if (options_choice(LEVER_KINDS, lever) < 0)
        usage_error("--apply: '%s' is not one of " LEVER_KINDS, lever);
    for (size_t length = output ? strlen(output) : 0; length > 1 && output[--length] == '/';)
        output[length] = '\0';
    return equals ? equals + 1 : "";
}

int main(int argc, char **argv)
{
    const struct operand *base = NULL;
    size_t count = 0;

    options_parse(&tool, argc, argv);
    children_setup(argv[0]);
    check_flags();
    const char *detail = lever ? split_lever() : NULL;
    if (tables && !folder_make(tables)) {
        complain(tables);
        return process_finish();
    }
    if (sources.count && !job_check(job_start(NULL, "partls -R -- %l", &sources)))
        return process_finish();
    if (base_name && !(base = with_tensors(operand_list_base(base_name))))
        return process_finish();
    if (lever) {
        take_lever(options.operands.items[0], detail, base);
        return process_finish();
    }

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
