/* The header of a .tpk file, and the memory that it commits a decoder to. bytecost-formats(5)
 * specifies it. */
#ifndef TILEPACK_HEADER_H
#define TILEPACK_HEADER_H

#include "backends/backends.h"
#include "image/color.h"
#include "mix/model.h"
#include "tiles/tiling.h"

#define TPK_MAGIC "\x89TPK"
#define TPK_LAYOUT_NAMES "interleaved|planar"

enum { TPK_HEADER_SIZE = 23, TPK_TILE = 16, QUICK_MIX = 1 };

enum tpk_backend { TPK_ZLIB, TPK_ZSTD, TPK_BROTLI, TPK_MIX, TPK_FAST, TPK_BACKENDS };

extern const struct codec *const tpk_codecs[TPK_FAST]; /* fast is not a backend of becost */

struct tpk_header {
    struct shape shape;
    enum tpk_backend backend;
    uint8_t level;         /* only for -s */
    bool planar;           /* each strip has its planes one after another */
    bool ranked;           /* mix codes the ranks of the values in use */
    bool has_metadata;     /* it was a PNG, and was not stripped */
    bool compact_metadata; /* as of version 2 */
    enum color color;
    uint8_t tile;        /* for mix, the grid */
    uint8_t window_bits; /* bytes; for mix pixels, or 0 for residuals only; for fast, of a band */
    uint8_t table_bits;  /* of mix; with no window, QUICK_MIX or 0 */
};

void tpk_write_header(const struct tpk_header *header, uint8_t bytes[TPK_HEADER_SIZE]);

/* The first checks only the magic and the version, which say whether the rest can be understood. */
bool tpk_check_version(struct span bytes);
bool tpk_read_header(const uint8_t bytes[TPK_HEADER_SIZE], struct tpk_header *header);

struct backend tpk_backend(const struct tpk_header *header);
/* TPK_BACKENDS if a .tpk file cannot hold it. */
enum tpk_backend tpk_backend_id(const struct backend *backend);
struct model_settings tpk_model_settings(const struct tpk_header *header);

/* The tiles of one plane or of the whole, and the bytes in all of them. */
struct tiling tpk_tiling(const struct tpk_header *header);
uint64_t tpk_stream_size(const struct tpk_header *header, uint32_t rows);

/* The most that decoding allocates, on one thread. */
uint64_t tpk_memory(const struct tpk_header *header);

/* Lowers the bounds by one step, or returns false if they are at their least. */
bool tpk_shrink(struct tpk_header *header);

/* Lowers the bounds until the decoder fits in the memory, or returns false. */
bool tpk_fit(struct tpk_header *header, uint64_t memory);

#endif
