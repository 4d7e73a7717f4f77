/* The command line. A flag is declared once; parsing and --help come from that declaration, and
 * the completions from --help. This is the only part of lib/ that exits. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/workers.h"

/* One of the pointers says where the value goes, and so how it is read. */
struct flag {
    const char *synopsis; /* "-l, --level N", "--full", "--emit hi|lo|planes" */
    const char *help;
    bool *set, *clear; /* of two flags that share a variable, the later wins */
    char **text;
    struct strings *list;  /* every occurrence */
    struct strings *words; /* every occurrence, cut at commas */
    int *choice;           /* the place of the value among the alternatives in the synopsis */
    int *integer;          /* from min to max */
    uint64_t *size;        /* at least min */
    double *real;
    bool (*parse)(const char *text);
    int min, max;
};

enum common_flags {
    FLAGS_ROWS = 1,     /* -N -n -L */
    FLAGS_EXTENTS = 2,  /* -w --skip --length -r */
    FLAGS_JOBS = 4,     /* -j */
    FLAGS_NO_INPUT = 8, /* and so no -H */
};

struct tool {
    const char *name, *purpose, *example;
    const char *operands;              /* "[file ...]" if NULL */
    const struct flag *flags, *shared; /* each ends with {0}; `shared` may be NULL */
    unsigned common;
};

/* The flags that the tools have in common. A tool may preset `window`. */
extern struct options {
    struct strings operands;
    bool no_header;
    char *name, *ranges;
    struct strings label_keys, label_values;
    int jobs;
    uint64_t window, skip, length; /* no windows: 0; no length: UINT64_MAX */
} options;

/* Starts the process and reads the arguments. Exits on --help, --version and wrong usage. */
void options_parse(const struct tool *tool, int argc, char **argv);

/* Flags are named here by their long names without the dashes, several with spaces between. */
bool options_given(const char *names);

/* It is wrong usage to give the flag `name` along with any of `others`. */
void options_exclude(const char *name, const char *others);

/* The threads of -j, and half of the machine's memory. */
struct budget options_budget(void);

/* For a tool that is about to write bytes. `advice` says how to get something readable. */
void options_refuse_terminal(const char *advice);

/* The place of `word` in "a|b|c", or -1. */
int options_choice(const char *alternatives, const char *word);

/* Ends the tool, with a message, if an allocation made while setting up has failed. */
void options_need_memory(bool allocated);

_Noreturn void usage_error(const char *format, ...) PRINTF_LIKE(1);

#endif
