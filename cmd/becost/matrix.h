/* Every input by every backend, on all threads. */
#ifndef BECOST_MATRIX_H
#define BECOST_MATRIX_H

#include "backends/backends.h"
#include "base/workers.h"
#include "cli/batch.h"
#include "roundtrip.h"

struct matrix_settings {
    const struct backends *backends;
    struct budget budget;
    int repeats;
};

/* Fills in the costs: for each entry, one per backend. Complains of what fails. A byte of an entry
 * counts as `weight` bytes of progress. */
void matrix_measure(const struct matrix_settings *settings, const struct batch_entry *entries,
                    size_t count, double weight, struct cost *costs);

#endif
