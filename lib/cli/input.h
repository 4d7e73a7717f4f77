/* The inputs that the command line asks for: each operand, cut by --skip and --length, or each row
 * of the table given to --ranges. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "io/reader.h"

struct input {
    struct source *source;
    uint64_t offset, end; /* a pipe may end sooner, which only for a range is an error */
    char **cells;         /* the row of a range; NULL for an operand */
};

/* Reads the header of the ranges, if any. It and inputs_next complain for themselves. */
bool inputs_open(void);

/* The columns of the ranges; none without --ranges. */
const struct strings *inputs_columns(void);

/* The next input that can be read; NULL after the last, or once standard output has failed. */
struct input *inputs_next(void);
void input_free(struct input *input);

/* Calls `use` with a reader of each input in turn, and complains where it fails. */
void inputs_each(bool (*use)(const struct input *input, struct reader *reader));

/* A reader, still without a block, from `offset` to `end` within the input. */
struct reader input_reader(const struct input *input, uint64_t offset, uint64_t end);

/* Where a stretch of an input can be read again and again. */
struct stored {
    struct source *source;
    uint64_t offset, bytes;
};

/* That is the input's own source, unless it is a pipe: then the bytes are added to `spool`. */
bool input_store(const struct input *input, uint64_t offset, uint64_t end, struct source *spool,
                 struct stored *stored);

/* A range's cell in the named column; NULL if there is no such column or the cell is missing. */
const char *input_cell(const struct input *input, const char *column);

/* The same for a column of names, in which only NA is missing. */
const char *input_text(const struct input *input, const char *column);

/* Whether the range's bytes are its values themselves, and not protobuf's coding of them. */
bool input_is_plain(const struct input *input);

#endif
