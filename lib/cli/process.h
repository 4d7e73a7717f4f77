/* A tool's messages, checked standard output, and the exit status. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include <sys/types.h>

#include "io/sink.h"

enum { STATUS_DONE, STATUS_FAILED, STATUS_USAGE };

void process_start(const char *tool);
mode_t process_umask(void);

/* Prints `tool: file: text`. `file` may be NULL. */
void notice(const char *file, const char *text);

/* Gives notice of the latest error and makes the status STATUS_FAILED. Silent if it has just said
 * the same, and once standard output has failed, which process_finish reports. */
void complain(const char *file);

/* Flushes standard output and returns the exit status. */
int process_finish(void);

extern const struct sink standard_output;

/* Call right after writing to stdout by other means, while errno still holds the cause. */
bool output_check(void);

/* Whether a write has failed, so that further work is useless. Safe on any thread. */
bool output_failed(void);
bool output_is_terminal(void);

#endif
