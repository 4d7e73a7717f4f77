/* Rows of a table, set aside to be read again after the last. Starts zeroed. */
#ifndef TABLE_BACKLOG_H
#define TABLE_BACKLOG_H

#include "table/table.h"

struct backlog {
    struct source *spool; /* NULL until it has a row */
};

bool backlog_add(struct backlog *backlog, const struct table *table);

/* Makes each row in turn the table's current one, and calls `use`. */
bool backlog_replay(const struct backlog *backlog, struct table *table,
                    bool (*use)(void *context, const struct table *table), void *context);
void backlog_free(struct backlog *backlog);

#endif
