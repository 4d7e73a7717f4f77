#include "cli/options.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "base/number.h"
#include "cli/process.h"
#include "io/headers.h"
#include "io/served.h"
#include "io/source.h"

enum { MOST_FLAGS = 48, MOST_JOBS = 1024, HELP_COLUMN = 26 };

struct options options = {.length = UINT64_MAX};

static const struct tool *this_tool;
static bool help, version;
static struct strings labels, headers;

/* A flag of this tool, with its synopsis taken apart. */
static struct known_flag {
    const struct flag *flag;
    const char *value;
    char letter, name[24];
    bool given;
} known[MOST_FLAGS + 1];

static const struct flag extent_flags[] = {
    {"-w, --window SIZE", "one row per window of this size", .size = &options.window, .min = 1},
    {"--skip SIZE", "start at this offset", .size = &options.skip},
    {"--length SIZE", "stop after this many bytes", .size = &options.length},
    {"-r, --ranges TABLE", "measure the offset and bytes of each row", .text = &options.ranges},
    {0},
};
static const struct flag row_flags[] = {
    {"-n, --name NAME", "value of the name column", .text = &options.name},
    {"-L, --label KEY=VALUE", "add a constant column; repeatable", .list = &labels},
    {"-N, --no-header", "omit the header", .set = &options.no_header},
    {0},
};
static const struct flag job_flags[] = {
    {"-j, --jobs N", "use at most N threads (one per CPU)", .integer = &options.jobs, .min = 1,
     .max = MOST_JOBS},
    {0},
};
static const struct flag address_flags[] = {
    {"-H, --http-header HEADER", "send 'Key: value', or the lines of @file; repeatable",
     .list = &headers},
    {0},
};
static const struct flag basic_flags[] = {
    {"-h, --help", "print this help", .set = &help},
    {"-V, --version", "print the version", .set = &version},
    {0},
};

_Noreturn void usage_error(const char *format, ...)
{
    char text[ERROR_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error_set("%s (see %s --help)", text, this_tool->name);
    complain(NULL);
    exit(STATUS_USAGE);
}

void options_need_memory(bool allocated)
{
    if (!allocated) {
        complain(NULL);
        exit(STATUS_FAILED);
    }
}

static void declare(const struct flag *flag)
{
    static size_t count;

    for (; flag && flag->synopsis; flag++) {
        const char *name = strstr(flag->synopsis, "--") + 2, *space = strchr(name, ' ');
        struct known_flag *entry = &known[count++];

        assert(count <= MOST_FLAGS);
        *entry = (struct known_flag){.flag = flag, .value = space ? space + 1 : NULL};
        if (flag->synopsis[1] != '-')
            entry->letter = flag->synopsis[1];
        snprintf(entry->name, sizeof entry->name, "%.*s", (int)strcspn(name, " "), name);
    }
}

static void print_help(void)
{
    printf("usage: %s [options] %s\n%s\n\n", this_tool->name,
           this_tool->operands ? this_tool->operands : "[file ...]", this_tool->purpose);
    for (const struct known_flag *entry = known; entry->flag; entry++) {
        int width = printf("  %s%s", entry->letter ? "" : "    ", entry->flag->synopsis);

        if (width > HELP_COLUMN) {
            putchar('\n');
            width = 0;
        }
        printf("%*s  %s\n", HELP_COLUMN - width, "", entry->flag->help);
    }
    printf("\nexample: %s\n", this_tool->example);
}

int options_choice(const char *alternatives, const char *word)
{
    for (int place = 0;; place++) {
        size_t length = strcspn(alternatives, "|");

        if (strlen(word) == length && strncmp(alternatives, word, length) == 0)
            return place;
        if (!alternatives[length])
            return -1;
        alternatives += length + 1;
    }
}

static bool store(const struct known_flag *entry, char *text)
{
    const struct flag *flag = entry->flag;
    struct number number;

    if (flag->parse)
        return flag->parse(text);
    if (flag->choice)
        return (*flag->choice = options_choice(entry->value, text)) >= 0 ||
               fail("is not one of %s", entry->value);
    if (flag->size)
        return number_parse_size(text, flag->size) &&
               (*flag->size >= (uint64_t)flag->min || fail("is less than %d", flag->min));
    if (flag->real) {
        if (!number_parse(text, false, &number))
            return false;
        *flag->real = number.value;
        return !isnan(number.value) || fail("is not a number");
    }
    if (flag->integer) {
        if (!number_parse(text, false, &number) || !number.whole || number.value < flag->min ||
            number.value > flag->max)
            return fail("is not a whole number from %d to %d", flag->min, flag->max);
        *flag->integer = (int)number.value;
    } else if (flag->text) {
        *flag->text = text;
        options_need_memory(!is_url(text) || flag->text == &options.name || headers_name_url(text));
    } else {
        options_need_memory(!flag->list || flag->list == &headers || !is_url(text) ||
                            headers_name_url(text));
        options_need_memory(flag->list ? strings_add(flag->list, text)
                                       : strings_split(flag->words, text, ','));
    }
    return true;
}

/* `value` is the one attached to the flag, or NULL to take the next argument if one is needed. */
static void apply(struct known_flag *entry, char *value, char ***argument)
{
    entry->given = true;
    if (!entry->value && value)
        usage_error("--%s takes no value", entry->name);
    if (!entry->value) {
        *(entry->flag->set ? entry->flag->set : entry->flag->clear) = entry->flag->set;
        return;
    }
    if (!value)
        value = *++*argument;
    if (!value)
        usage_error("--%s needs a value: %s", entry->name, entry->value);
    if (!store(entry, value))
        usage_error("--%s: '%s' %s", entry->name, value, error_cause());
}

/* No abbreviations: a flag added later would make them ambiguous and break a script. */
static void parse_long(char ***argument)
{
    char *name = **argument + 2, *equals = strchr(name, '=');
    size_t length = strcspn(name, "=");

    for (struct known_flag *entry = known; entry->flag; entry++)
        if (strlen(entry->name) == length && strncmp(entry->name, name, length) == 0) {
            apply(entry, equals ? equals + 1 : NULL, argument);
            return;
        }
    usage_error("unknown option --%.*s", (int)length, name);
}

static void parse_short(char ***argument)
{
    for (char *letter = **argument + 1; *letter; letter++) {
        struct known_flag *entry = known;

        while (entry->flag && entry->letter != *letter)
            entry++;
        if (!entry->flag)
            usage_error("unknown option -%c", *letter);
        apply(entry, entry->value && letter[1] ? letter + 1 : NULL, argument);
        if (entry->value)
            return;
    }
}

static void split_labels(void)
{
    for (size_t i = 0; i < labels.count; i++) {
        char *key = labels.items[i], *equals = strchr(key, '=');

        if (!equals || equals == key)
            usage_error("--label: '%s' is not KEY=VALUE", key);
        *equals = '\0';
        if (strings_find(&options.label_keys, key) >= 0)
            usage_error("--label: '%s' is given twice", key);
        options_need_memory(strings_add(&options.label_keys, key) &&
                            strings_add(&options.label_values, equals + 1));
    }
}

static void read_headers(void)
{
    for (size_t i = 0; i < options.operands.count; i++)
        options_need_memory(!is_url(options.operands.items[i]) ||
                            headers_name_url(options.operands.items[i]));
    for (size_t i = 0; i < headers.count; i++)
        if (!headers_add(headers.items[i]))
            usage_error("--http-header: %s", error_cause());
}

static void check_ranges(void)
{
    options_exclude("ranges", "skip length");
    if (options.operands.count > 1)
        usage_error("--ranges takes one file; for several, give the table a name column");
    if (options.operands.count && strcmp(options.operands.items[0], "-") == 0 &&
        strcmp(options.ranges, "-") == 0)
        usage_error("the ranges and the bytes cannot both come from standard input");
}

void options_parse(const struct tool *tool, int argc, char **argv)
{
    bool flags_ended = false;

    this_tool = tool;
    process_start(tool->name);
    served_set_program(argc ? argv[0] : "");
    declare(tool->flags);
    declare(tool->shared);
    declare(tool->common & FLAGS_EXTENTS ? extent_flags : NULL);
    declare(tool->common & FLAGS_ROWS ? row_flags : NULL);
    declare(tool->common & FLAGS_JOBS ? job_flags : NULL);
    declare(tool->common & FLAGS_NO_INPUT ? NULL : address_flags);
    declare(basic_flags);
    for (char **argument = argv + 1; argument < argv + argc && !help && !version; argument++) {
        if (flags_ended || (*argument)[0] != '-' || !(*argument)[1])
            options_need_memory(strings_add(&options.operands, *argument));
        else if (strcmp(*argument, "--") == 0)
            flags_ended = true;
        else if ((*argument)[1] == '-')
            parse_long(&argument);
        else
            parse_short(&argument);
    }
    if (help)
        print_help();
    else if (version)
        printf("%s (bytecost) %s\n", tool->name, VERSION);
    if (help || version)
        exit(process_finish());
    split_labels();
    read_headers();
    if (!options.jobs)
        options.jobs = machine_cpus();
    if (options.ranges)
        check_ranges();
    else if (!options.operands.count)
        options_need_memory(strings_add(&options.operands, "-"));
}

/* The first of the named flags that was given. */
static const struct known_flag *first_given(const char *names)
{
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        for (const struct known_flag *entry = known; entry->flag; entry++)
            if (entry->given && strlen(entry->name) == length &&
                strncmp(entry->name, names, length) == 0)
                return entry;
    }
    return NULL;
}

bool options_given(const char *names)
{
    return first_given(names);
}

void options_exclude(const char *name, const char *others)
{
    const struct known_flag *other = first_given(others);

    if (other && options_given(name))
        usage_error("--%s does not go with --%s", name, other->name);
}

struct budget options_budget(void)
{
    return (struct budget){.threads = options.jobs, .memory = machine_memory() / 2};
}

void options_refuse_terminal(const char *advice)
{
    if (output_is_terminal())
        usage_error("will not write bytes to a terminal; redirect them, or %s", advice);
}
