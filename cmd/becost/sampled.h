/* The costs of one input, estimated from a sample of its pieces. */
#ifndef BECOST_SAMPLED_H
#define BECOST_SAMPLED_H

#include "codec/sample.h"
#include "matrix.h"

/* Fills in one cost per backend. Complains of what fails. */
void sampled_measure(const struct matrix_settings *settings, struct sample_settings wanted,
                     const struct batch_entry *entry, struct cost *costs);

#endif
