/* Sorting a table's rows into groups, each with its ranking and its baseline. */
#ifndef PICKMIN_SELECTION_H
#define PICKMIN_SELECTION_H

#include "ranking.h"
#include "table/backlog.h"
#include "table/condition.h"
#include "table/groups.h"

struct rules {
    char *key;
    struct strings plus;
    char *second; /* the other column of a Pareto set, or NULL */
    bool largest;
    bool grouped; /* by `group`; otherwise by the columns left of `by` */
    struct strings group;
    struct conditions where, baseline; /* with no baseline, the highest zlib is the control */
    size_t keep;                       /* rows per group */
    bool list_na;                      /* rows without a score are kept too */
    char *by;                          /* the column of the contestants: backend */
    bool wins;                         /* a group is a `struct winner`, and no rows are kept */
};

/* Both kinds of group start with a bit for each of the first 64 contestants that it has had. */
struct winner {
    uint64_t seen;
    size_t contestant; /* plus one; 0 until a row could win */
    struct number score;
};

struct group {
    uint64_t seen;
    struct ranking ranking;
    int baseline_rank; /* 0 until it has one; a row of a higher rank replaces it */
    struct number baseline;
};

/* Starts zeroed but for the rules. */
struct selection {
    struct rules *rules;
    struct groups groups;
    struct intern_table contestants;

    bool warned;                    /* of a key that may be thousands */
    int key, second, by;            /* columns */
    struct intern_table pairs_seen; /* of a default group and a contestant past those 64 */
    struct backlog backlog;         /* the rows from the first that a condition cannot yet judge */
};

/* Lists the columns that the rules name, but for the baseline's. */
bool rules_columns(const struct rules *rules, struct strings *columns);

/* A table_use, whose context is the selection. */
bool selection_read(void *context, struct table *table, bool first);
/* Call after the last table. */
bool selection_finish(struct selection *selection, struct table *table);
void selection_free(struct selection *selection);

/* Groups are numbered in order of first appearance, up to groups.count. */
static inline struct group *selection_group(const struct selection *selection, size_t number)
{
    return (struct group *)selection->groups.states.data + number;
}

/* A candidate's key with the costs added, as the table has it. */
struct number selection_figure(const struct selection *selection,
                               const struct candidate *candidate);

#endif
