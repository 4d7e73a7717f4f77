#ifndef PARTS_MODEL_SAFETENSORS_H
#define PARTS_MODEL_SAFETENSORS_H

#include "parts/encoding/json.h"

#define SAFETENSORS_METADATA "__metadata__"

enum { SAFETENSORS_LENGTH_SIZE = 8 }; /* of the header's length, which comes first */

/* A key of the metadata is a tie if its value names a tensor, or another tie. Returns that tensor's
 * entry in the header, or NULL. */
const json_t *safetensors_tied_tensor(const json_t *header, const char *key);

#endif
