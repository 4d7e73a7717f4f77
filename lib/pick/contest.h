/* Sorting a table's rows into groups, each with its ranking and its baseline. */
#ifndef PICK_CONTEST_H
#define PICK_CONTEST_H

#include "groups.h"
#include "pick/condition.h"
#include "pick/ranking.h"

struct rules {
    char *key;
    struct strings plus;
    char *second; /* the other column of a Pareto set, or NULL */
    bool largest;
    bool grouped; /* by `group`; otherwise by the columns left of `backend` */
    struct strings group;
    struct conditions where, baseline;
    size_t keep;  /* rows a group */
    bool list_na; /* rows without a score are kept too */
};

struct group {
    struct ranking ranking;
    bool has_baseline;
    struct number baseline;
};

/* Starts zeroed but for the rules. */
struct contest {
    struct rules *rules;
    struct groups groups;
    struct index backends;

    bool has_baseline;
    int key, second, backend; /* columns */
    struct index entrants;    /* pairs of a default group and a backend */
};

/* Lists the columns that the rules name, but for the baseline's. */
bool rules_columns(const struct rules *rules, struct strings *columns);

/* A table_use, whose context is the contest. */
bool contest_enter(void *context, struct table *table, bool first);
void contest_free(struct contest *contest);

/* Groups are numbered in order of first appearance, up to groups.count. */
static inline struct group *contest_group(const struct contest *contest, size_t number)
{
    return (struct group *)contest->groups.states.data + number;
}

/* A contender's key with the costs added, as the table has it. */
struct number contest_figure(const struct contest *contest, const struct contender *contender);

#endif
