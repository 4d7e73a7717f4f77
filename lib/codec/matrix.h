/* Every input by every backend, on all threads. */
#ifndef CODEC_MATRIX_H
#define CODEC_MATRIX_H

#include "codec/backends.h"
#include "codec/trial.h"
#include "input.h"

/* Gets each input or window in order, with one cost for each backend. */
typedef void matrix_report(const struct extent *extent, const struct cost *costs);

/* Trials run together only while their estimated memory is within `memory`, though one always
 * may. Complains of what fails. */
void matrix_run(const struct backends *backends, uint64_t memory, matrix_report *report);

#endif
