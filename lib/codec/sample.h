/* A stratified random sample of the units of some streams, drawn in one pass. */
#ifndef CODEC_SAMPLE_H
#define CODEC_SAMPLE_H

#include "codec/estimate.h"

enum {
    UNIT = 64 << 10,
    HISTORY = 32 << 10, /* deflate's window */
    STRATA = 8 * 4,     /* of a stream: by whole bits of entropy, and by how much repeats */
    MOST_UNITS = 1024,
};

/* The bytes stand at HISTORY, after as many as there were before them. */
struct unit {
    size_t stream, stratum, history, size;
    uint64_t order, lot;
    double guess; /* at `packed`, from the cheap measures that every unit gets */
    uint64_t packed;
    uint8_t bytes[HISTORY + UNIT];
};

struct stratum {
    uint64_t units, cut; /* those with a lot above `cut` are not in the sample */
    size_t kept;
    double guesses;
};

struct sample {
    size_t capacity, count;
    uint64_t seed, offered;
    struct stratum strata[MOST_STREAMS][STRATA];
    struct unit *units[MOST_UNITS + 1];
};

void sample_start(struct sample *sample, size_t capacity, uint64_t seed);

/* Counts a full unit, and keeps a copy if it is drawn. */
bool sample_offer(struct sample *sample, struct unit *unit);

/* Adds the estimate for a stream's full units, once each unit in the sample has its `packed`. */
void sample_estimate(const struct sample *sample, size_t stream, struct estimate *estimate);
void sample_free(struct sample *sample);

#endif
