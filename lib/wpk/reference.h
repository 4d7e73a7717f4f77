/* The values that a command refers to: earlier in the original or in the base, perhaps of another
 * float type, perhaps transposed. */
#ifndef WPK_REFERENCE_H
#define WPK_REFERENCE_H

#include <pthread.h>

#include "io/source.h"
#include "wpk/types.h"

struct reference {
    uint64_t source; /* the offset of the first value, or of the matrix */
    bool in_base;
    uint8_t type; /* as the values lie there */

    /* If `rows` is not 0, the values are those of this matrix, column by column, from the one that
     * is number `first` in that order. */
    uint64_t rows, columns, first;
};

/* The bytes from `source` on that so many values depend on. */
uint64_t reference_extent(const struct reference *reference, uint64_t count);

/* The same reference, so many values later. */
struct reference reference_after(struct reference reference, uint64_t count);

/* One block of a large transpose needs a little of every row. So many columns are transposed at
 * once, and kept for the next blocks, on whichever thread. Starts as PANELS_EMPTY. */
struct panels {
    pthread_mutex_t lock;
    struct panel {
        struct reference of; /* `first` is the first value that it holds */
        struct buffer values;
    } recent[2]; /* the latest first */
};
#define PANELS_EMPTY ((struct panels){.lock = PTHREAD_MUTEX_INITIALIZER})

void panels_free(struct panels *panels);

/* Where references lead. `panels` may be NULL, and so may `base` if nothing refers to it. */
struct referents {
    struct source *original, *base;
    struct panels *panels;
};

/* Gives `count` values, converted to `type`. That is the reference's own, or both are floats. */
bool reference_read(struct referents referents, struct reference reference, uint8_t type,
                    size_t count, uint8_t *values);

#endif
