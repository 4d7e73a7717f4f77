/* Nested groups of rows as rectangles, each with an area in proportion to its sum. */
#ifndef ENTPLOT_TREEMAP_H
#define ENTPLOT_TREEMAP_H

#include "table/table.h"

enum { MOST_TREE_LEVELS = 8 };

/* The caller sets `groups`, `area` and `title`, and the rest starts zeroed. */
struct treemap {
    struct strings groups;
    const char *area, *title; /* without an area, it is stored or else bytes */
    struct intern_table keys; /* for each node: the number of its parent, and its label */
    struct buffer nodes, key;
};

/* A table_use, whose context is the map. */
bool treemap_read(void *context, struct table *table, bool first);
bool treemap_draw(struct treemap *map);
void treemap_free(struct treemap *map);

#endif
