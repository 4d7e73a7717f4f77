/* What a tensor is for, as far as its name and its shape tell. */
#ifndef STATS_ROLES_H
#define STATS_ROLES_H

#include <stdbool.h>

/* If the tensor is the state of Adam, SGD or one of their variants, the word of its name that says
 * so, such as "exp_avg"; otherwise NULL. Master weights are not such state. */
const char *role_optimizer_state(const char *name);

/* A table of embeddings, or the output matrix, which is often the same tensor. */
bool role_is_embedding(const char *name);

/* A matrix of a GGUF model that llama.cpp needs in the type that it has. */
bool role_is_never_quantized(const char *name);

/* Whether a `shape` cell has at most one dimension above 1. False for NULL. */
bool role_is_vector(const char *shape);

#endif
