/* The parts of a container, and the table of functions behind which every format stands. */
#ifndef PARTS_PARTS_H
#define PARTS_PARTS_H

#include "base/intern.h"
#include "parts/container.h"
#include "parts/spending.h"

/* For an offset or a size that the container does not give. */
#define UNKNOWN UINT64_MAX

enum { PART_LIMIT = 10000000, RANK_LIMIT = 64, NESTING_LIMIT = 64 };

/* From this size on, what a format keeps beside its tensors or members is a part too. */
enum { LARGE_PART = 4096 };

/* What recognize needs of a file's start. */
enum { SIGNATURE_SIZE = 1024 };

/* Room for the short name of a format, and a separator. */
enum { FORMAT_NAME_SIZE = 16 };

/* What a member of a tar is. Any other part counts as a file. */
enum member_kind { MEMBER_FILE, MEMBER_FOLDER, MEMBER_HARDLINK, MEMBER_SYMLINK, MEMBER_SPECIAL };

struct part {
    const char *name;
    const char *method;        /* NULL means "store", and then `unpacked` is filled in */
    const char *dtype, *shape; /* or NULL */
    const char *file;          /* the other file that holds it, at `place`; or NULL */
    const char *label;         /* the tensor that a member holds, in a detailed listing; or NULL */
    const char *link;          /* the target of a link in a tar, or NULL */
    uint64_t offset, bytes, unpacked;
    enum member_kind entry;
    uint32_t key_start; /* where in a checkpoint's tensor's name its key in its state_dict starts */

    const char *strides;  /* in values, if the bytes are not those of `shape` in row-major order */
    const char *aliases;  /* the other tensors in its bytes, joined by commas; or NULL */
    const char *obstacle; /* why its values alone are not the tensor: a constant, or NULL */
    struct listing *held; /* the tensors in a compressed member, in a detailed listing; owned */

    /* Its unpacked bytes, if they can be read from the middle; the listing owns them. */
    struct source *contents;
    uint64_t from_base; /* how many of its unpacked bytes may lie in another file */

    uint64_t place; /* of a zip member's local header */
    uint32_t crc;
    bool has_crc, encrypted, has_descriptor;
    bool guessed;      /* the offset was worked out, and not read */
    bool overhead;     /* not payload; its name is in parentheses */
    bool replaced;     /* by the parts that it holds, or by the part that it is an alias of */
    bool joined;       /* stands for tensors that are parts too */
    bool column_major; /* its own library gives `shape` the other way round */
    bool damaged;      /* as was found in unpacking or reading it */
    uint8_t lead;      /* bytes before the compressed stream */
    uint8_t field;     /* the number of the protobuf field that holds its values */
    uint8_t bits;      /* of the values that varints stand for */

    uint32_t order, key; /* as it was added, and in the listing's `keys` */
    char **texts;        /* owns the strings */
};

static inline bool part_is_tensor(const struct part *part)
{
    return part->dtype && part->shape && !part->file && !part->joined;
}

/* Whether its bytes lie in the container as they are. */
static inline bool part_is_stored(const struct part *part)
{
    return strcmp(part->method, "store") == 0 && !part->encrypted;
}

/* A stretch that is no part, but whose purpose is known. Parts may lie within it. */
struct filler {
    uint64_t offset, end;
    const char *name; /* one of these */
};
extern const char filler_header[], filler_padding[], filler_gap[];

struct listing {
    struct container container;
    const struct format *format;
    const char *format_name; /* the format's, or a more exact one, as for a zip that is an npz */
    struct buffer parts;
    size_t count;
    uint64_t text_size;

    /* A detailed listing also has what it takes to name every byte, and its shapes have the
     * outermost dimension first. */
    bool detailed;
    struct buffer fillers;
    uint64_t alignment; /* any shorter stretch that is left before a part is padding */

    uint32_t split_number, split_count; /* of a GGUF model in several files; the first is 0 */
    bool is_checkpoint;
    uint64_t other_values; /* in a checkpoint's pickle, beside its tensors */
    const char *label;     /* what the container around it calls its tensors, or NULL */

    bool unknown;       /* it failed because the file is of no format that we open */
    const char *notice; /* for the user, or NULL */
    char *fault;        /* why a detailed listing lacks some detail, or NULL */
    bool fault_is_damage;

    void *state; /* the format's own, or NULL */

    struct intern_table keys;
    struct buffer keyed; /* the part of each key, as uint32_t */
};

enum match {
    MATCH_NONE,
    MATCH_HINT,   /* other files may start so, and a fault only means that this is one of those */
    MATCH_LIKELY, /* from here on, a fault means that the file is damaged */
    MATCH_MAGIC,
    MATCH_PROOF, /* beats a magic that is there by chance, as in a tar member's name */
};

struct format {
    const char *title;
    enum match (*recognize)(struct span head);
    /* Calls parts_add for each part. Failure is left in the container. */
    void (*list)(struct listing *listing);
    /* Optional. Finds an offset that `list` left UNKNOWN, at the cost of another read. Parts of
     * such a format stay in its own order; the others are sorted by offset. */
    void (*locate)(struct listing *listing, struct part *part);
    /* Optional. Locates all the parts, and adds what only their content can tell. */
    void (*complete)(struct listing *listing);
    /* Optional, for the part of a wrapper that no coder unpacks. `spending` may be NULL. */
    bool (*unpack)(struct listing *listing, struct spending *spending, struct sink sink);
    /* For a part that has `contents`: its stored bytes that went into those before `offset`. */
    bool (*spent)(struct listing *listing, uint64_t offset, uint64_t *packed);
    /* For a format that leaves a `state`. */
    void (*release)(void *state);
    bool holds_files; /* and not tensors or sections */
    bool is_wrapper;  /* around one compressed file */
};

extern const struct format format_gguf, format_npy, format_tflite, format_elf, format_tar,
    format_safetensors, format_onnx, format_zip, format_pte, format_coreml, format_torch, format_ar,
    format_gzip, format_zstd, format_xz, format_png, format_ptd, format_distcp, format_wpk;

/* Bytes in which another file or member says that tensors lie. It cannot be recognized. */
extern const struct format format_tensor_data;

/* The format that a file's first bytes suggest, or NULL. */
const struct format *format_recognize(struct span head, enum match *match);

/* The short name of one format, and those of all, joined by "|". */
const char *format_name(const struct format *format);
const char *format_names(void);

/* `format` is a place in format_names(), or -1 to tell from the content. Needs listing_close
 * whether it succeeds or not. */
bool listing_open(struct listing *listing, struct source *source, int format, bool detailed);
void listing_close(struct listing *listing);

/* Removes all parts, so that another format can be tried. */
void listing_clear(struct listing *listing);

static inline struct part *listing_part(const struct listing *listing, size_t number)
{
    return (struct part *)listing->parts.data + number;
}

bool listing_locate(struct listing *listing, struct part *part);

/* Finds what listing_open leaves out because it takes a read for each part. */
bool listing_complete(struct listing *listing);

/* Makes one part of the tensors that share bytes. listing_complete does it for a detailed listing.
 */
bool listing_join_aliases(struct listing *listing);

/* Sorts by offset. Parts that have none come last. */
void listing_sort(struct listing *listing);

/* A part's key is its name, with #2, #3 and so on if an earlier part has that. listing_index makes
 * the keys, once; parts that are added later have none. */
bool listing_index(struct listing *listing);
struct part *listing_lookup(const struct listing *listing, const char *key, size_t size);

/* For the formats. Both copy the strings and check that the part lies within the container. */
bool parts_add(struct listing *listing, struct part part);
bool parts_replace(struct listing *listing, struct part *old, struct part part);

/* Adds the part "(metadata KEY)". */
void parts_add_metadata(struct listing *listing, const char *key, uint64_t offset, uint64_t bytes);

/* Does nothing unless the listing is detailed. */
void parts_add_filler(struct listing *listing, const char *name, uint64_t offset, uint64_t end);

/* The dimensions of a tensor. Starts zeroed. */
struct dimensions {
    size_t rank;
    uint64_t sizes[RANK_LIMIT];
    char text[RANK_LIMIT * 21];
};

void dimensions_add(struct container *container, struct dimensions *dimensions, uint64_t size);

void dimensions_reverse(struct dimensions *dimensions);

/* "64x3x3x3" or "scalar" */
const char *dimensions_text(struct dimensions *dimensions);

/* The bytes of that many values of so many bits; UNKNOWN on overflow. */
uint64_t dimensions_bytes(const struct dimensions *dimensions, uint64_t bits);

#endif
