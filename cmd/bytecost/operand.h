/* What is known of one operand. Each step fills in a group of fields, from the filters' tables. */
#ifndef BYTECOST_OPERAND_H
#define BYTECOST_OPERAND_H

#include "base/intern.h"
#include "base/text.h"
#include "bytecost/run/job.h"

enum role {
    ROLE_TYPED,
    ROLE_OPAQUE,    /* payload with no declared type */
    ROLE_STRUCTURE, /* headers, padding and metadata */
    ROLE_UNUSED,    /* a storage's bytes that no tensor uses */
};

/* A row of partls -R. */
struct leaf {
    const char *name, *part, *within; /* `within` is empty at the top */
    const char *dtype;                /* or NULL */
    uint64_t offset, bytes, stored;
    enum role role;
    bool measurable;   /* its bytes can be read as they are */
    bool deleted;      /* by a later layer of an image */
    struct file *file; /* NULL for the headers and padding of an archive */
};

enum format {
    FORMAT_OTHER,
    FORMAT_ZIP,
    FORMAT_COMPRESSED, /* gzip, zstd, xz or .wpk */
    FORMAT_ELF,
    FORMAT_PNG,
    FORMAT_NETPBM,
    /* Models that hold a program too, so that partcat cannot write their like. */
    FORMAT_ONNX,
    FORMAT_TFLITE,
    FORMAT_OTHER_MODEL,
    /* Models that are just tensors. */
    FORMAT_NUMPY,
    FORMAT_TORCH,
    FORMAT_SAFETENSORS,
    FORMAT_GGUF,
};

/* A file as people mean it: not a folder or an archive, and not one tensor or section. */
struct file {
    const char *path;    /* within the operand; empty for the operand itself */
    const char *label;   /* the same, for people */
    const char *address; /* NULL unless it lies on disk as it is */
    enum format format;
    uint64_t stored, bytes, opaque; /* the last is the part of `stored` with that role */
    size_t parts;
    bool damaged;
};

struct operand {
    const char *name;
    bool is_remote, is_folder, is_pipe;
    struct strings notes; /* sentences for the end of the report */
    bool incomplete;      /* a filter has failed */

    /* listing.c */
    struct rows *parts;
    struct leaf *leaves;
    size_t leaf_count;
    uint64_t stored, bytes;
    const char *largest_source; /* the file or unpacked member with the most leaves' bytes */
    struct intern_table leaf_keys;
    struct buffer key_leaves;

    /* files.c and layers.c */
    enum format format;
    struct file *files;
    size_t file_count;
    bool is_one_model;
    struct rows *layers; /* of a container image, or NULL */

    struct summary *summary;
    struct entropy *entropy; /* NULL if that section is left out */
    struct levers *levers;   /* NULL for a URL */
    struct changes *changes; /* NULL without a base */
    struct verdict *verdict; /* NULL without limits */
};

/* listing.c. Complains, and returns NULL if there is nothing to report on. */
struct operand *operand_list(const char *name);

/* The leaf that a row of a filter is about, or NULL. */
struct leaf *operand_leaf(const struct operand *operand, const struct rows *rows, size_t row);

/* The rows of the leaves that pass a test. */
struct rows *operand_rows(const struct operand *operand, bool (*test)(const struct leaf *leaf));
bool leaf_is_measurable(const struct leaf *leaf);

/* If the build lacks this filter, says what is left out. */
bool operand_can_use(struct operand *operand, const char *filter, const char *for_what);

/* files.c */
void files_find(struct operand *operand);

static inline bool file_is_model(const struct file *file)
{
    return file && file->format >= FORMAT_ONNX;
}

/* layers.c: if the operand is an OCI or Docker image, adds up its layers and marks deleted files.
 */
void layers_find(struct operand *operand);

#endif
