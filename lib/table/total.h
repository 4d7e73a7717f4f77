/* A spreadsheet's rows of totals, which would be counted twice. */
#ifndef TABLE_TOTAL_H
#define TABLE_TOTAL_H

#include "table/table.h"

/* The sums of one column of one table so far. Starts zeroed. */
struct running_total {
    double all, section; /* the latter since the last total */
    uint64_t rows;
    bool warned;
};

enum total_verdict {
    TOTAL_NOT,     /* an ordinary row */
    TOTAL_SUSPECT, /* counts as one, but the user should know */
    TOTAL_CERTAIN, /* is to be left out */
};

/* Judges the current row by its label and its cell in `column`. For the last two verdicts,
 * error_cause() has the words for a notice. */
enum total_verdict total_judge(struct running_total *total, const struct table *table, int column);

#endif
