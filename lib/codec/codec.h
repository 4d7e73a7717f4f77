/* The table of functions behind which every compressor stands, and the loop that drives one. */
#ifndef CODEC_CODEC_H
#define CODEC_CODEC_H

#include "io/sink.h"

/* An encoder is given its input in blocks of this size. It is what the brotli command reads at a
 * time, and brotli's qualities 0 and 1 compress each block on its own. */
enum { CODEC_BLOCK = 512 << 10 };

enum { CODER_OUTPUT = 256 << 10 }; /* the size of a coder's `output` */

enum { NO_LEVELS = -1 };

struct backend {
    const struct codec *codec;
    int level;
    bool variant;
    char name[48];
    const void *hint; /* what the caller knows of the input, in the codec's own terms; or NULL */
    bool probe;       /* only the size matters, so the window need be no larger than the input */
    bool untimed;     /* leave `nanoseconds` at 0, which saves system calls */
    int window_bits;  /* for zstd and brotli, in both directions; 0 for the usual */
};

struct out_span {
    uint8_t *bytes;
    size_t size;
};

enum step { STEP_FAILED, STEP_MORE, STEP_DONE };

/* An encoder or a decoder at work. */
struct coder {
    const struct coder_ops *ops;
    struct backend backend;
    uint64_t size; /* of the plain bytes; UINT64_MAX if unknown, which only deflate accepts */
    void *state;
    uint64_t consumed, nanoseconds;
    size_t memory, peak_memory;
    bool done;
    uint8_t *output;
};

struct coder_ops {
    bool (*open)(struct coder *coder);
    /* Moves `input` and `output` past what it used. `last` says that no input follows this. */
    enum step (*step)(struct coder *coder, struct span *input, bool last, struct out_span *output);
    /* Called if `open` has set the state, even if it then failed. */
    void (*close)(struct coder *coder);
    bool concatenates; /* after one stream, `step` goes on with the next */
};

/* What encoding takes, roughly. It decides what starts first and how much runs at once. */
struct encode_cost {
    double nanoseconds_per_byte;
    uint64_t memory;
    uint64_t reach; /* how far back it can find a match */
};

struct codec {
    const char *name;
    int min_level, max_level; /* the latter may be NO_LEVELS */
    const char *variant;      /* the suffix of its other setting, or NULL */
    uint64_t dict_bytes;
    const char *library;
    void (*version)(char *text, size_t size);
    struct encode_cost (*encode_cost)(const struct backend *backend, uint64_t size);
    struct coder_ops encoder, decoder;
    const void *own; /* for functions that several codecs share */
};

extern const struct codec codec_zlib, codec_zstd, codec_brotli, codec_xz;

/* zlib without its wrapper. */
extern const struct coder_ops raw_deflate, raw_inflate;

/* Whole files: any number of streams, with zeros between or after them. */
extern const struct coder_ops gzip_file_decoder, zstd_file_decoder, xz_file_decoder;

/* For their steps: whether, past any zeros after the end of a stream, another begins. */
bool coder_skip_zeros(struct span *input);

/* The size of one piece of a raw deflate stream: `bytes` but for the first `history`, at most 32K,
 * which it may refer to. A piece that is not the last ends at a byte, with a sync flush. */
bool deflate_piece(int level, struct span bytes, size_t history, bool last, uint64_t *packed);

/* Needs coder_close whether it succeeds or not. The figures in the coder outlast that. */
bool coder_open(struct coder *coder, const struct coder_ops *ops, const struct backend *backend,
                uint64_t size);
void coder_close(struct coder *coder);

/* Passes all of `input` through the coder and hands what comes out to `sink`. */
bool coder_pump(struct coder *coder, struct span input, bool last, struct sink sink);

/* An allocator for the libraries that keeps `memory` and `peak_memory`; the context is the coder.
 */
void *coder_allocate(void *context, size_t size);
void coder_release(void *context, void *memory);

#endif
