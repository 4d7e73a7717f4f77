/* Every input by every backend, on all threads. */
#ifndef BECOST_MATRIX_H
#define BECOST_MATRIX_H

#include "backends/backends.h"
#include "base/workers.h"
#include "cli/extent.h"
#include "roundtrip.h"

/* Gets each input or window in order, with one cost for each backend. */
typedef void matrix_report(const struct extent *extent, const struct cost *costs);

/* Complains of what fails. */
void matrix_run(const struct backends *backends, struct budget budget, matrix_report *report);

#endif
