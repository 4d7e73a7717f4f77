/* Choosing the variant of the image model, for the mix backend. */
#ifndef BACKENDS_VARIANT_H
#define BACKENDS_VARIANT_H

#include "mix/model.h"

/* Tries each variant on a sample of the rows, which are all in memory. */
bool choose_variant(const struct shape *shape, const uint16_t *rows,
                    struct model_settings *settings);

#endif
