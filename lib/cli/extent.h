/* The stretches of an input that get a row each: its windows under -w, or else the whole. */
#ifndef CLI_EXTENT_H
#define CLI_EXTENT_H

#include "cli/carry.h"

struct extent {
    const struct input *input;
    uint64_t offset, bytes;
};

/* Cuts a stretch of an input at the edges of its windows. */
struct cutter {
    const struct input *input;
    uint64_t offset, end; /* what is left of the stretch */
    uint64_t edge;        /* where the window at `offset` ends */
    bool complete;        /* the latest extent reached the end of its window, or of the input */
    bool done;
};

struct cutter cutter_start(const struct input *input, uint64_t offset, uint64_t end);

/* Returns false after the last extent. An empty stretch gives one extent, which is empty. */
bool cutter_next(struct cutter *cutter, struct extent *extent);

/* Declares `offset` and `bytes`, with `window` before them if asked. */
void extent_declare(bool window);

/* Begins a row, and fills it up to those columns. */
void extent_begin_row(const struct extent *extent);

#endif
