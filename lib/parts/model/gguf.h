/* What a writer of GGUF shares with the reader. */
#ifndef PARTS_MODEL_GGUF_H
#define PARTS_MODEL_GGUF_H

#include "parts/container.h"

/* Some types of the metadata's values. */
enum { GGUF_U16 = 2, GGUF_U32 = 4, GGUF_I32 = 5, GGUF_STRING = 8, GGUF_ARRAY = 9 };

enum { GGUF_DEFAULT_ALIGNMENT = 32 };

/* A place in the header. Failure is left in the container. */
struct gguf_reader {
    struct container *container;
    uint64_t at;
    size_t count_size; /* of a count, a length or a dimension */
    uint64_t values;   /* the strings and arrays that have been passed over */
};

/* Reads the version, and sets the container's byte order. The count of the tensors comes next. */
struct gguf_reader gguf_start(struct container *container);
uint64_t gguf_next_number(struct gguf_reader *reader, size_t size);

/* 0 for a string or an array, and for an unknown type, which is damage. */
size_t gguf_value_size(struct container *container, uint64_t type);

/* ggml's number for a little-endian dtype such as "q4_k" or "type42"; -1 if it has none. */
int64_t gguf_type_number(const char *dtype);

#endif
