/* Context mixing for plain bytes: a match model, and hashed contexts of order 0 to 6. No stored
 * format uses it. */
#ifndef MIX_BYTE_MODEL_H
#define MIX_BYTE_MODEL_H

#include "mix/ans.h"

/* The tables are fitted to about `size` bytes. free() ends the model. */
struct byte_model *byte_model_open(uint64_t size);
size_t byte_model_memory(uint64_t size);

uint8_t byte_model_code(struct byte_model *model, struct ans *ans, uint8_t byte);

#endif
