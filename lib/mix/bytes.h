/* The mixed coder for plain bytes: a match layer, and votes from the one to six bytes before.
 * No stored format uses it. */
#ifndef MIX_BYTES_H
#define MIX_BYTES_H

#include "mix/ans.h"

/* The tables are fitted to about `size` bytes. free() ends the model. */
struct byte_model *bytes_open(uint64_t size);
size_t bytes_memory(uint64_t size);

uint8_t bytes_code(struct byte_model *model, struct ans *ans, uint8_t byte);

#endif
