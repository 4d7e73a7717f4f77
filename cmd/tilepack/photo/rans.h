/* The photo coder's entropy coder: one rANS state for each lane, and a static table of tokens for
 * each context. A token is a residual, or the top four bits of a large one. */
#ifndef TILEPACK_FAST_PHOTO_RANS_H
#define TILEPACK_FAST_PHOTO_RANS_H

#include "base/bits.h"
#include "mix/ans.h"

enum {
    LANES = 16,
    SLOT_BITS = 11,
    SLOTS = 1 << SLOT_BITS,
    LEAST_STATE = 1 << 15, /* a state is under 2^31, and moves by 16 bits */
    LARGE_RESIDUAL = 128,  /* from here on, the low bits are stored plainly */
    TOKENS = 200,          /* eight for each of the nine lengths of a large residual */
    IDLE_CONTEXT = 0,      /* has only the token 0, which costs nothing */
    MOST_CONTEXTS = 67,
};

struct photo_rans {
    bool decoding;
    size_t contexts;

    /* rANS decodes in the opposite order, so an encoder first collects its tokens. A key is a
     * context times 256, plus the token. */
    uint16_t *keys, *next_key;
    struct buffer low_bytes;
    struct bit_writer low_writer;

    /* A slot has its token, from bit 8 its place among that token's slots, and from bit 20 their
     * number less one. */
    uint32_t *slots; /* [context][slot] */
    uint32_t states[LANES];
    const uint8_t *words, *words_end;
    struct bit_reader low_reader;
};

/* Either needs photo_rans_close, whether it succeeds or not. */
bool photo_rans_open_encoder(struct photo_rans *rans, size_t contexts, size_t most_keys);
bool photo_rans_open_decoder(struct photo_rans *rans, size_t contexts, struct ans *ans);
void photo_rans_close(struct photo_rans *rans);

/* Call before each stretch of `count` residuals. For a decoder, this checks the stretch before. */
bool photo_rans_prepare(struct photo_rans *rans, size_t count);

bool photo_rans_finish_encoder(struct photo_rans *rans, struct ans *ans);
bool photo_rans_finish_decoder(struct photo_rans *rans);

/* Replace the large residuals of one step by their tokens, and the reverse. */
void photo_rans_to_tokens(struct photo_rans *rans, uint16_t values[LANES]);
void photo_rans_from_tokens(struct photo_rans *rans, uint16_t values[LANES]);

#endif
