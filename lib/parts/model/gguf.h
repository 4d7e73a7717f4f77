/* What a writer of GGUF shares with the reader. */
#ifndef PARTS_MODEL_GGUF_H
#define PARTS_MODEL_GGUF_H

#include <stdint.h>

/* ggml's number for a little-endian dtype such as "q4_k" or "type42"; -1 if it has none. */
int64_t gguf_type_number(const char *dtype);

#endif
