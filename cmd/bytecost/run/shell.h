/* Commands as text for a POSIX shell. They are only shown, and never run here. */
#ifndef BYTECOST_SHELL_H
#define BYTECOST_SHELL_H

#include "bytecost/run/memory.h"

/* The text as one word, on one line. */
const char *shell_word(const char *text);

/* The same for a path, which must not pass for an option. */
const char *shell_path(const char *path);

#endif
