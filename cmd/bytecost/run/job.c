#include "job.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/process.h"
#include "copies.h"
#include "io/spool.h"
#include "shell.h"

struct job_settings job_settings;
static size_t failures;

/* Returns the table as text, with the paths of the copies or with the real addresses. */
static struct buffer table_text(const struct rows *rows, bool for_filter)
{
    struct rows *translated = rows_like(rows, "");
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);

    need(stream || fail_memory());
    for_filter = for_filter && copies_count();
    for (size_t i = 0; for_filter && i < rows->count; i++) {
        rows_copy(translated, rows, i);
        rows_set(translated, "name", copies_path(cell_name(rows, i, "name")));
    }
    rows_write(for_filter ? translated : rows, stream);
    bool written = !ferror(stream);
    need((fclose(stream) == 0 && written && text) || fail_memory());
    return (struct buffer){.data = text, .size = size};
}

const char *rows_as_command(const struct rows *rows)
{
    struct buffer table = table_text(rows, false);
    struct buffer format = {0};
    for (const char *at = table.data; *at; at++) {
        const char *escape = *at == '\t'   ? "\\t"
                             : *at == '\n' ? "\\n"
                             : *at == '\\' ? "\\\\"
                                           : NULL;

        need(buffer_append(&format, escape ? escape : at, escape ? 2 : 1));
    }
    need(buffer_append(&format, "", 1));
    buffer_free(&table);
    return keep_text("printf %%b %s", shell_word(keep(format.data)));
}

/* A table that the report has made itself is spelled out. */
static const char *command_of(const struct rows *rows)
{
    return rows->command ? rows->command : job_settings.verbose ? rows_as_command(rows) : "";
}

/* Builds the stages, and the same in the words of a shell. */
struct builder {
    struct job *job;
    struct strings *shown;
    const struct rows *second;
    struct sink copy;
};

static void add_word(struct builder *builder, const char *real, const char *shown)
{
    list_add(&builder->job->stages[builder->job->stage_count - 1].arguments, real);
    if (shown)
        list_add(builder->shown, shell_word(shown));
}

/* These are not our filters, and take no -j. */
static bool is_foreign(const char *program)
{
    return strcmp(program, "cat") == 0 || strcmp(program, "gzip") == 0 ||
           strcmp(program, "xz") == 0;
}

/* A header may hold a token, so only a file of them is shown. */
static void add_stage(struct builder *builder, const char *filter)
{
    const char *path = child_find(filter), *jobs = keep_text("%d", options.jobs);

    need(path || fail("%s is not installed beside bytecost, nor in PATH", filter));
    builder->job->stages[builder->job->stage_count++].filter = filter;
    add_word(builder, path, filter);
    if (job_settings.one_at_a_time && !is_foreign(filter)) {
        add_word(builder, "-j", "-j");
        add_word(builder, jobs, jobs);
    }
    for (size_t i = 0; strcmp(filter, "partls") == 0 && i < job_settings.headers.count; i++) {
        const char *header = job_settings.headers.items[i];

        add_word(builder, "-H", *header == '@' ? "-H" : NULL);
        add_word(builder, header, *header == '@' ? header : NULL);
    }
}

static void build(struct builder *builder, const char *pipeline, va_list arguments)
{
    struct strings *words = list_create();

    need(strings_split(words, keep_text("%s", pipeline), ' '));
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];

        if (!i || strcmp(words->items[i - 1], "|") == 0) {
            add_stage(builder, word);
        } else if (strcmp(word, "|") == 0) {
            list_add(builder->shown, word);
        } else if (*word != '%') {
            add_word(builder, word, word);
        } else if (word[1] == 't') {
            builder->second = va_arg(arguments, const struct rows *);
            add_word(builder, "/dev/fd/3", "/dev/fd/3");
        } else if (word[1] == 'c') {
            builder->copy = va_arg(arguments, struct sink);
            add_word(builder, "/dev/fd/3", "/dev/null");
        } else if (word[1] == 'l') {
            const struct strings *list = va_arg(arguments, const struct strings *);

            for (size_t j = 0; j < list->count; j++)
                add_word(builder, copies_path(list->items[j]), list->items[j]);
        } else {
            const char *text = va_arg(arguments, const char *);

            add_word(builder, word[1] == 'a' ? copies_path(text) : text, text);
        }
    }
}

static int feed(struct job *job, size_t number, const struct rows *rows)
{
    if (rows)
        job->tables[number] = table_text(rows, true);
    return channel_write_to(&job->inputs[number], buffer_span(&job->tables[number]));
}

static void start_stages(const struct builder *builder, const struct rows *input, struct sink sink)
{
    struct job *job = builder->job;
    int in = feed(job, 0, input), ends[2] = {-1, -1};
    int extra = builder->second       ? feed(job, 1, builder->second)
                : builder->copy.write ? channel_read_from(&job->inputs[1], builder->copy)
                                      : -1;

    for (size_t i = 0; i < job->stage_count; i++, in = ends[0], extra = -1) {
        struct stage *stage = &job->stages[i];
        int errors = channel_read_from(&stage->errors, buffer_sink(&stage->said));

        if (i + 1 < job->stage_count)
            pipe_create(ends);
        else
            ends[1] = channel_read_from(&job->output, sink);
        stage->errors.filter = stage->filter;
        list_add(&stage->arguments, NULL);
        stage->child = child_start(stage->arguments.items, (int[]){in, ends[1], errors, extra});
    }
}

static void collect_messages(struct job *job, struct stage *stage)
{
    const char *name = keep_text("%s: ", stage->filter);
    struct strings *lines = list_create();

    need(buffer_append(&stage->said, "", 1) && strings_split(lines, stage->said.data, '\n'));
    for (size_t i = 0; i < lines->count; i++) {
        char *line = lines->items[i];

        escape_undo(line);
        line += starts_with(line, name) ? strlen(name) : 0;
        size_t subject = strcspn(line, ":");
        if (*line)
            list_add(&job->messages,
                     keep_text("%s%s%s", name,
                               copies_address(keep_text("%.*s", (int)subject, line)),
                               line + subject));
    }
}

/* From the last stage back, since one that fails ends those before it by SIGPIPE. */
void job_wait(struct job *job)
{
    if (job->ended)
        return;
    job->ended = true;
    channel_wait(&job->output);
    channel_wait(&job->inputs[1]);
    const char *cause = job->output.cause ? job->output.cause : job->inputs[1].cause;
    if (cause) {
        list_add(&job->messages, keep_text("%s: %s", job->stages[0].filter, cause));
        job->status = -1;
    }
    for (size_t i = job->stage_count; i-- > 0;) {
        struct stage *stage = &job->stages[i];
        size_t known = job->messages.count;

        channel_wait(&stage->errors);
        collect_messages(job, stage);
        int status = child_wait(stage->child);
        if (!status || (job->status && WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE))
            continue;
        bool explained = WIFEXITED(status) && job->messages.count > known;
        if (!explained)
            list_add(
                &job->messages,
                WIFEXITED(status)
                    ? keep_text("%s: ended with status %d", stage->filter, WEXITSTATUS(status))
                    : keep_text("%s: was killed: %s", stage->filter, strsignal(WTERMSIG(status))));
        job->status = explained && job->status >= 0 ? MAX(job->status, WEXITSTATUS(status)) : -1;
    }
    for (size_t i = 0; i < LENGTH(job->inputs); i++) {
        channel_wait(&job->inputs[i]);
        buffer_free(&job->tables[i]);
    }
}

static struct job *start(const struct rows *input, struct sink sink, const char *pipeline,
                         va_list arguments)
{
    struct job *job = keep_zeroed(1, sizeof *job);
    struct builder builder = {.job = job, .shown = list_create()};

    job->inputs[1].fd = -1;
    build(&builder, pipeline, arguments);
    job->command = join(input ? command_of(input) : NULL, " | ", list_join(builder.shown, " "));
    if (builder.second)
        job->command = keep_text("%s | { %s; } 3<&0", command_of(builder.second), job->command);
    if (job_settings.verbose)
        fprintf(stderr, "%s\n", job->command);
    if (!sink.write) {
        need((job->printed = spool_create(SIZE_MAX)));
        sink = spool_sink(job->printed);
    }
    start_stages(&builder, input, sink);
    if (job_settings.one_at_a_time)
        job_wait(job);
    return job;
}

struct job *job_start(const struct rows *input, const char *pipeline, ...)
{
    va_list arguments;

    va_start(arguments, pipeline);
    struct job *job = start(input, (struct sink){0}, pipeline, arguments);
    va_end(arguments);
    return job;
}

struct job *job_start_into(struct sink sink, const char *pipeline, ...)
{
    va_list arguments;

    va_start(arguments, pipeline);
    struct job *job = start(NULL, sink, pipeline, arguments);
    va_end(arguments);
    return job;
}

const char *message_text(const char *message)
{
    return strstr(message, ": ") + 2;
}

/* Several filters may meet one cause, such as a full TMPDIR. */
static void complain_of(const struct job *job)
{
    static struct intern_table said;

    failures++;
    for (size_t i = 0; i < job->messages.count; i++) {
        const char *message = job->messages.items[i];
        const char *cause = job->status < 0 ? message : message_text(message);
        size_t known = said.count;

        error_set("%s", message);
        if (set_add(&said, cause) == known)
            complain(NULL);
    }
}

bool job_try(struct job *job)
{
    job_wait(job);
    if (job->status && job->status != STATUS_FAILED)
        complain_of(job);
    return !job->status;
}

bool job_check(struct job *job)
{
    if (!job_try(job) && job->status == STATUS_FAILED)
        complain_of(job);
    return !job->status;
}

struct rows *job_printed(struct job *job)
{
    struct rows *rows =
        job->printed->size ? rows_read(source_share(job->printed)) : rows_create("");

    source_close(job->printed);
    job->printed = NULL;
    if (!rows && !job->status) {
        job->status = -1;
        list_add(&job->messages,
                 keep_text("%s: its table: %s", job->stages[job->stage_count - 1].filter,
                           error_cause()));
        complain_of(job);
    }
    if (!rows)
        return rows_create("");
    int name = strings_find(&rows->columns, "name");
    for (size_t i = 0; name >= 0 && i < rows->count; i++)
        rows_cells(rows, i)[name] = (char *)copies_address(rows_cells(rows, i)[name]);
    rows->command = job->command;
    return rows;
}

struct rows *job_rows(struct job *job)
{
    return job_check(job) ? job_printed(job) : rows_create("");
}

size_t job_failures(void)
{
    return failures;
}
