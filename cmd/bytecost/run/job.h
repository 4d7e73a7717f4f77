/* Pipelines of the filters, run with no shell between.
 *
 * A pipeline is written as in a shell, with single spaces between its words and " | " between its
 * stages. A word may be one of these, which take the next argument:
 *
 *     %s  a text, which stays one word
 *     %a  an address; the filter gets its copy, if it has one
 *     %l  a list of addresses or other words, as a struct strings *
 *     %c  a copy that is to be written, as a struct sink; the filter gets a path to write it to
 *     %t  a second table, as a struct rows *; the filter gets a path to read it from
 */
#ifndef BYTECOST_JOB_H
#define BYTECOST_JOB_H

#include "bytecost/run/children.h"
#include "bytecost/run/rows.h"

enum { MOST_STAGES = 4 };

extern struct job_settings {
    bool verbose;
    bool one_at_a_time;     /* and each filter gets -j */
    struct strings headers; /* for partls */
} job_settings;

struct job {
    int status;              /* the highest exit status, or -1 if a filter was killed */
    struct strings messages; /* of the filters, each with its name in front */

    const char *command;
    struct stage {
        const char *filter;
        struct strings arguments;
        pid_t child;
        struct channel errors;
        struct buffer said;
    } stages[MOST_STAGES];
    size_t stage_count;
    struct channel inputs[2], output; /* the second input may be an output too */
    struct buffer tables[2];          /* what goes into `inputs` */
    struct source *printed;           /* unless it goes to a sink */
    bool ended;
};

/* `input` may be NULL. */
struct job *job_start(const struct rows *input, const char *pipeline, ...);
struct job *job_start_into(struct sink sink, const char *pipeline, ...);

void job_wait(struct job *job);

/* Waits, and returns whether all went well. Only status 1 with a message is left to the caller: of
 * any other failure it complains. */
bool job_try(struct job *job);

/* Waits, and complains of any failure. */
bool job_check(struct job *job);

/* The table that an ended job has printed, which has no rows if there is none. Call it once. */
struct rows *job_printed(struct job *job);

/* job_check, then job_printed; after a failure there are no rows. */
struct rows *job_rows(struct job *job);
#define run(...) job_rows(job_start(__VA_ARGS__))

/* A shell command that prints the table. */
const char *rows_as_command(const struct rows *rows);

/* A message without its filter's name. */
const char *message_text(const char *message);

/* How many jobs have been complained of. */
size_t job_failures(void);

#endif
