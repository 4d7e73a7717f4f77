/* The addresses that the rows name, and the model files at or in them. */
#ifndef PARTCAT_ORIGINS_H
#define PARTCAT_ORIGINS_H

#include "cli/watch.h"
#include "parts/tensors.h"

struct origin {
    char *address;
    struct tensor_views views;
    bool asked;                /* for those */
    bool is_local, is_special; /* the latter: local, but not a regular file */
    size_t folder;   /* the length of the address's start that its rows are relative to, or 0 */
    bool is_operand; /* of partls, as far as its rows tell */
};

/* Starts zeroed, but for the `output` of the watches, which is NULL if nothing is written. */
struct origins {
    struct watch named; /* all the files, for the output's permissions */
    struct watch read;  /* those with tensors, which must not change */

    struct intern_table addresses;
    struct buffer items;        /* pointers to the origins */
    struct intern_table places; /* an address and a `within` of a tensor, each with its NUL */
    struct source *recent[2];
};

/* Adds the address if it is new, and fails if it is the output. */
struct origin *origins_add(struct origins *origins, const char *address);

/* Learns from a row whether the file was listed as one of a folder. `within` may be NULL, and so is
 * `part` for a tensor. */
void origin_note_row(struct origin *origin, const char *within, const char *part);

/* Fails if the output lies in a folder that was listed. */
bool origins_spare_folders(const struct origins *origins);

/* Gets its views, and notes the container in it. `within` may be NULL. */
bool origins_ask(struct origins *origins, struct origin *origin, const char *within);

/* The caller closes it. */
struct source *origins_open(struct origins *origins, const struct origin *origin);

/* Calls `use` on each container of tensors. `format` and `container` are NULL unless it is
 * safetensors or GGUF. */
typedef bool container_use(void *context, const char *address, const struct format *format,
                           struct container *container);
bool origins_each_container(struct origins *origins, container_use *use, void *context);

void origins_free(struct origins *origins);

/* Opens a model's file for its header. The container needs container_close in any case. */
bool header_open(struct container *container, const char *address, const struct format **format);

#endif
