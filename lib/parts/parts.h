/* The parts of a container, and the table of functions behind which every format stands. */
#ifndef PARTS_PARTS_H
#define PARTS_PARTS_H

#include "parts/container.h"

#define FORMAT_NAMES "gguf|npy|tflite|elf|tar|safetensors|onnx|zip"

/* For an offset or a size that the container does not give. */
#define UNKNOWN UINT64_MAX

enum { PART_LIMIT = 10000000, RANK_LIMIT = 64, NESTING_LIMIT = 64 };

struct part {
    const char *name;
    const char *method;        /* NULL means "store", and then `unpacked` is filled in */
    const char *dtype, *shape; /* or NULL */
    const char *file;          /* the other file that holds it, at `place`; or NULL */
    uint64_t offset, bytes, unpacked;

    uint64_t place; /* of a zip member's local header */
    uint32_t crc;
    bool has_crc, encrypted;
    uint8_t lead;  /* bytes before the compressed stream */
    uint8_t width; /* of the values that varints stand for */

    size_t order;
    char **texts; /* owns the strings */
};

struct listing {
    struct container container;
    const struct format *format;
    struct buffer parts;
    size_t count;
    uint64_t text_size;
};

struct format {
    const char *title;
    /* Whether a file that starts so is of this format. */
    bool (*recognize)(struct span head);
    /* Calls parts_add for each part. Failure is left in the container. */
    void (*list)(struct listing *listing);
    /* Optional. Finds an offset that `list` left UNKNOWN, at the cost of another read. Parts of
     * such a format stay in its own order; the others are sorted by offset. */
    void (*locate)(struct listing *listing, struct part *part);
};

extern const struct format format_gguf, format_npy, format_tflite, format_elf, format_tar,
    format_safetensors, format_onnx, format_zip;

/* `format` is a place in FORMAT_NAMES, or -1 to tell from the content. Needs listing_close whether
 * it succeeds or not. */
bool listing_open(struct listing *listing, struct source *source, int format);
void listing_close(struct listing *listing);

static inline struct part *listing_part(const struct listing *listing, size_t number)
{
    return (struct part *)listing->parts.data + number;
}

/* The first part of that name, or NULL, and how many there are. */
struct part *listing_find(const struct listing *listing, const char *name, size_t *count);

bool listing_locate(struct listing *listing, struct part *part);
bool listing_locate_all(struct listing *listing);

/* Sorts by offset. Parts that have none come last. */
void listing_sort(struct listing *listing);

/* For the formats. Both copy the strings and check that the part lies within the container. */
bool parts_add(struct listing *listing, struct part part);
bool parts_replace(struct listing *listing, struct part *old, struct part part);

/* The dimensions of a tensor. Starts zeroed. */
struct dimensions {
    size_t rank;
    uint64_t sizes[RANK_LIMIT];
    char text[RANK_LIMIT * 21];
};

void dimensions_add(struct container *container, struct dimensions *dimensions, uint64_t size);

/* "64x3x3x3" or "scalar" */
const char *dimensions_text(struct dimensions *dimensions);

/* The bytes of that many values of so many bits; UNKNOWN on overflow. */
uint64_t dimensions_bytes(const struct dimensions *dimensions, uint64_t bits);

#endif
