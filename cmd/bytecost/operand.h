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
    const char *dtype, *aliases;      /* either may be NULL */
    const char *key;                  /* of a checkpoint's tensor in its state_dict, or NULL */
    const char *link;                 /* the member that a tar's hard link stands for, or NULL */
    uint64_t offset, bytes, stored;
    enum role role;
    bool measurable;       /* its bytes can be read as they are */
    bool deleted;          /* by a later layer of an image */
    struct file *file;     /* NULL for the headers and padding of an archive */
    struct rows *contents; /* NULL unless partfind has found tensors in it */
};

/* What a name in the column `container` means to the report. */
struct format {
    const char *name;
    bool is_archive;       /* it holds files */
    bool is_stream;        /* it holds one compressed file */
    bool is_zip;           /* its members are compressed one by one */
    bool is_image;         /* tilepack reads it */
    bool is_model;         /* it holds tensors */
    const char *rewritten; /* the format in which partcat writes its like; NULL if it cannot */
};

/* A file as people mean it: not a folder or an archive, and not one tensor or section. */
struct file {
    const char *path;    /* within the operand; empty for the operand itself */
    const char *label;   /* the same, for people */
    const char *address; /* NULL unless it lies on disk as it is */
    const struct format *format;
    struct leaf *first, *end;       /* its leaves lie between these, perhaps among others */
    uint64_t stored, bytes, opaque; /* the last is the part of `stored` with that role */
    size_t parts;
    bool damaged;
    bool has_settings; /* it is a checkpoint that holds more than tensors, such as labels */
};

struct operand {
    const char *name;
    bool is_remote, is_folder, is_pipe;
    bool is_listing;         /* a base that is a table of partls -R */
    struct strings warnings; /* what partls has said of it, for the first lines */
    struct strings notes;    /* sentences for the end of the report */
    bool listed_whole;       /* partls met no error */
    bool incomplete;         /* a filter has failed */

    /* listing.c */
    struct rows *parts;
    struct leaf *leaves;
    size_t leaf_count;
    uint64_t stored, bytes;
    const char *member;         /* if the operand is compressed, the name of its one part */
    const char *largest_source; /* the file or unpacked member with the most leaves' bytes */
    struct intern_table leaf_keys;
    struct buffer key_leaves;

    /* files.c and layers.c */
    const struct format *format;
    struct file *files;
    size_t file_count;
    struct intern_table file_paths;
    bool is_one_model;
    bool is_collection;  /* versions of a model, or a Hugging Face cache */
    bool is_cache;       /* its files are named by their hashes */
    struct rows *layers; /* of a container image, or NULL */
    bool has_compressed_layers;

    bool has_found_tensors; /* contents.c */
    struct summary *summary;
    struct entropy *entropy; /* NULL if that section is left out */
    struct levers *levers;   /* NULL for a URL */
    struct changes *changes; /* NULL without a base */
    struct verdict *verdict; /* NULL without limits */
};

/* listing.c. Complains, and returns NULL if there is nothing to report on. */
struct operand *operand_list(const char *name, const struct operand *base);

/* The same for a base, which may also be a saved listing. */
struct operand *operand_list_base(const char *name);

static inline bool operand_has_bytes(const struct operand *operand)
{
    return !operand->is_remote && !operand->is_listing;
}

/* The leaf that a row of a filter is about, or NULL. */
struct leaf *operand_leaf(const struct operand *operand, const struct rows *rows, size_t row);

/* The rows of the leaves that pass a test. */
struct rows *operand_rows(const struct operand *operand, bool (*test)(const struct leaf *leaf));
bool leaf_is_measurable(const struct leaf *leaf);

/* If the build lacks this filter, says what is left out. */
bool operand_can_use(struct operand *operand, const char *filter, const char *for_what);

/* files.c */
void files_find(struct operand *operand);

/* The file with this path, or NULL. */
const struct file *file_at(const struct operand *operand, const char *path);

/* A text that is the same for the shards of one model, and for a model and its data file. */
const char *model_of(const struct file *file);

/* What follows the last slash, and the path of another name in the same folder. */
const char *path_name(const char *path);
const char *path_beside(const char *path, const char *name);

static inline bool file_is(const struct file *file, const char *format)
{
    return file && strcmp(file->format->name, format) == 0;
}

static inline bool file_is_model(const struct file *file)
{
    return file && file->format->is_model;
}

/* layers.c: if the operand is an OCI or Docker image, adds up its layers and marks deleted files.
 */
void layers_find(struct operand *operand);

#endif
