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

/* pack.c: the second pass. */
bool packer_write(const struct packer *packer, struct sink sink);

#endif
