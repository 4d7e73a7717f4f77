/* What a tensor is for, as far as its name and its shape tell. */
#ifndef STATS_ROLES_H
#define STATS_ROLES_H

#include <stdbool.h>

/* The state of an optimizer, such as Adam's moments. Master weights are not such state. */
bool role_is_optimizer_state(const char *name);

/* A table of embeddings, or the output matrix, which is often the same tensor. */
bool role_is_embedding(const char *name);

/* Of equal tensors, transformers needs the one of the highest rank, and ties the others to it. */
int role_tie_rank(const char *name);

/* A matrix that llama.cpp does not quantize, by its name in GGUF or in transformers. */
bool role_is_never_quantized(const char *name, bool in_gguf);

/* If llama.cpp cannot run a tensor in this type, the types that it can, in words; otherwise NULL.
 */
const char *role_gguf_refuses(const char *name, const char *shape, const char *type);

/* Whether a `shape` cell has at most one dimension above 1. False for NULL. */
bool role_is_vector(const char *shape);

#endif
