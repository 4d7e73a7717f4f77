/* Byte symbols under a few static tables, in interleaved rANS. bytecost-formats(5) specifies the
 * stream. */
#ifndef WPK_RANS_H
#define WPK_RANS_H

#include "base/buffer.h"

enum { SYMBOLS = 256, SLOT_BITS = 12, SLOTS = 1 << SLOT_BITS, MOST_TABLES = 32, MOST_STATES = 64 };

/* A state stays from this up to 2^32, and moves by 16 bits. */
#define LEAST_STATE (UINT32_C(1) << 16)

/* A key is a table's number times 256, plus the symbol. Appends the stream. */
bool rans_encode(struct buffer *out, const uint16_t *keys, size_t count, unsigned tables);

/* The same for bytes under one table. */
bool rans_encode_bytes(struct buffer *out, const uint8_t *bytes, size_t count);

enum { FILL_STEP = 16 }; /* slots are filled so many at a time, also past a table's end */

struct rans_decoder {
    uint32_t states[MOST_STATES];
    size_t state_count, next;
    struct span words;
    bool starved;
    /* For each slot of each table: its symbol, its place within the symbol's slots from bit 8, and
     * their number less one from bit 20. */
    uint32_t slots[MOST_TABLES * SLOTS + FILL_STEP];
};

/* Takes a stream of `count` symbols off `coded`. These fail without a cause. */
bool rans_open(struct rans_decoder *decoder, struct span *coded, size_t count, unsigned tables);

/* The next symbols, each under its own table or all under one. Multiples of MOST_STATES are
 * quickest. */
void rans_decode(struct rans_decoder *decoder, const uint8_t *tables, uint8_t *symbols,
                 size_t count);
void rans_decode_with_table(struct rans_decoder *decoder, size_t table, uint8_t *symbols,
                            size_t count);

/* Whether the stream ended just as it must. */
bool rans_close(const struct rans_decoder *decoder);

bool rans_decode_bytes(struct rans_decoder *decoder, struct span *coded, uint8_t *bytes,
                       size_t count);

struct rans_run {
    const uint32_t *slots;
    const uint8_t *tables; /* NULL if all are the first of `slots` */
    uint8_t *symbols;
    size_t count;
};

/* The kernels take whole rounds of MOST_STATES symbols. A code has a key's first slot, and from bit
 * 16 their number. Encoding goes backwards, and returns where its words now start; it may write 16
 * bytes before that. Decoding returns how many symbols it did, and leaves the last words alone. */
uint8_t *rans_encode_avx2(uint32_t *states, const uint32_t *codes, const uint16_t *keys,
                          size_t count, uint8_t *words);
uint8_t *rans_encode_avx512(uint32_t *states, const uint32_t *codes, const uint16_t *keys,
                            size_t count, uint8_t *words);
size_t rans_decode_avx2(struct rans_decoder *decoder, struct rans_run run);
size_t rans_decode_avx512(struct rans_decoder *decoder, struct rans_run run);

#endif
