/* What packing and estimating share. */
#ifndef WEIGHTPACK_PACKER_H
#define WEIGHTPACK_PACKER_H

#include "encode.h"
#include "pack.h"

struct packer {
    const struct packing *packing;
    int threads;
    struct plan plan;
    struct wpk_header header;
    struct buffer files; /* of the original */
    struct buffer names; /* the payload of their record; empty if there are none */
};

/* packer.c: the first pass. Needs packer_close whether it succeeds or not. */
bool packer_open(struct packer *packer, const struct packing *packing);
void packer_close(struct packer *packer);

struct segment_user {
    bool (*wants)(void *context, const struct planned_segment *segment); /* NULL for all */
    bool (*use)(void *context, const struct encoded *encoded);
    void *context;
};

/* packer.c: codes segments on all threads, and hands them over in order. */
bool packer_encode(const struct packer *packer, struct segment_user user);

/* needs.c: plans again without the files of the base that save too little, and lists the others in
 * the header. */
bool packer_choose_needs(struct packer *packer);

/* estimate.c: the size of the segments as the plan expects it, and from a few of them. */
double expected_total(const struct plan *plan);
bool estimate_roughly(const struct packer *packer, uint64_t *size);

/* pack.c: the second pass. */
bool packer_write(const struct packer *packer, struct sink sink);

/* pack.c: adds what a file takes beside its segments and their entries in the index. */
bool packer_add_framing(const struct packer *packer, uint64_t *size);

#endif
