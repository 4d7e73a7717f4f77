/* Commands as backends. */
#ifndef BECOST_COMMANDS_H
#define BECOST_COMMANDS_H

#include "backends/backends.h"
#include "roundtrip.h"

/* The `hint` of its backends is a struct command. It has no coders. */
extern const struct codec codec_command;

struct command {
    char *encode, *decode;
    char *missing; /* a program that it starts with and that is not installed, or NULL */
};

/* Adds the rows of a table of `backend encode decode`. */
bool commands_read(struct backends *commands, const char *path);

/* Call once, while this process is still small. */
bool commands_start(double timeout);

/* On any thread. */
bool command_run(const struct backend *backend, struct stored input, struct cost *cost);

#endif
