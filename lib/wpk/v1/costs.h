/* What each command of a .wpk file of version 1 takes, without decoding any. */
#ifndef WPK_V1_COSTS_H
#define WPK_V1_COSTS_H

#include "wpk/v1/commands.h"

/* The command's name is not NULL. The literals of a segment share their frame by length. */
typedef bool cost_use(void *context, const struct v1_command *command, uint64_t packed);

/* Reads and checks all of the file, which may be a pipe, and gives its size. */
bool v1_costs(struct source *packed, cost_use *use, void *context, uint64_t *file_size);

#endif
