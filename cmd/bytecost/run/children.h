/* The processes of the filters, and the bytes that go to and from them. */
#ifndef BYTECOST_CHILDREN_H
#define BYTECOST_CHILDREN_H

#include <sys/types.h>

#include "io/sink.h"

/* A child's standard input, output and error, and a second input or -1. */
enum { SECOND_INPUT = 3, CHILD_STREAMS };

/* Makes sure that no child outlives this process. Filters are looked for beside `program`, and then
 * in PATH. */
void children_setup(const char *program);

/* Kills those that still run. Safe in a signal handler. */
void children_end(void);

/* The path of a filter, or NULL if it is not installed. */
const char *child_find(const char *name);

/* Closes the descriptors, which become the child's. */
pid_t child_start(char *const *arguments, const int streams[CHILD_STREAMS]);

/* Returns the status of waitpid. */
int child_wait(pid_t child);

void pipe_create(int ends[2]);

/* Our end of a pipe. Either its bytes go to `sink`, or `unsent` is written to it. */
struct channel {
    int fd; /* -1 once it is closed */
    struct sink sink;
    struct span unsent;
    const char *filter; /* named in the progress line while this is open; or NULL */
    const char *cause;  /* of the sink's failure */
    struct channel *next;
};

/* These return the child's end. The channel must stay where it is. */
int channel_read_from(struct channel *channel, struct sink sink);
int channel_write_to(struct channel *channel, struct span bytes);

/* Serves all channels until this one is closed. */
void channel_wait(const struct channel *channel);

#endif
