/* Reading the table of commands. */
#include "commands.h"

#include <ctype.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "table/table.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

enum { MOST_COMMANDS = 128 };

static void no_version(char *text, size_t size)
{
    snprintf(text, size, "NA");
}

/* Nothing is known of a command, so it counts as a middling one. */
static struct encode_cost encode_cost(const struct backend *backend, uint64_t size)
{
    (void)backend;
    return (struct encode_cost){200, 64 << 20, .reach = size};
}

const struct codec codec_command = {"command", .max_level = NO_LEVELS, .library = "command",
                                    .version = no_version, .encode_cost = encode_cost};

/* Only a plain first word can be looked up. Builtins count as installed. */
static bool check_installed(const char *text, char **missing)
{
    size_t length = strcspn(text += strspn(text, " "), " ");
    int status = 0;
    pid_t child;

    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)text[i]) && !strchr("_-+./", text[i]))
            return true;
    char *word = text_format("%.*s", (int)length, text);
    char *arguments[] = {"sh", "-c", "command -v -- \"$1\" >/dev/null 2>&1", "sh", word, NULL};
    if (word && !*missing && posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ) == 0 &&
        waitpid(child, &status, 0) == child && status) {
        *missing = word;
        return true;
    }
    bool good = word;
    free(word);
    return good;
}

static bool add_command(struct backends *commands, const struct table *table)
{
    static struct command all[MOST_COMMANDS];
    static struct backends known;
    const char *name = cells_trim(table->row.items[table_column(table, "backend")]);
    struct backend backend = {&codec_command, .hint = &all[commands->count]};

    if (commands->count == MOST_COMMANDS)
        return fail("there are more than %d commands", MOST_COMMANDS);
    if (!*name || strchr(name, ',') || strlen(name) >= sizeof backend.name)
        return fail("a backend's name must have 1 to %zu bytes, and no comma",
                    sizeof backend.name - 1);
    if (backends_add(&known, name) || backends_find(commands, name))
        return fail("'%s' is already the name of a backend or a set", name);
    struct command *command = &all[commands->count];
    command->encode = duplicate(table->row.items[table_column(table, "encode")]);
    command->decode = duplicate(table->row.items[table_column(table, "decode")]);
    if (!command->encode || !command->decode)
        return false;
    if (!*command->encode || !*command->decode)
        return fail("'%s' lacks a command", name);
    snprintf(backend.name, sizeof backend.name, "%s", name);
    backends_add_one(commands, &backend);
    return check_installed(command->encode, &command->missing) &&
           check_installed(command->decode, &command->missing);
}

bool commands_read(struct backends *commands, const char *path)
{
    static char *names[] = {"backend", "encode", "decode"};
    static const struct strings needed = {.items = names, .count = LENGTH(names)};
    struct table table = {0};
    bool good =
        !is_url(path) || fail("is a URL; commands are run only from a table on this machine");

    good = good && table_open(&table, path, &needed);
    while (good && table_next(&table))
        good = *table.row.items[0] == '#' || add_command(commands, &table) ||
               (!error_is(ERROR_MEMORY) &&
                fail_reworded("line %" PRIu64 ": %s", table.line, error_cause()));
    good = good && !table.failed;
    table_close(&table);
    return good;
}
