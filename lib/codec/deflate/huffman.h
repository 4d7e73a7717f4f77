/* The lengths of a Huffman code, with zlib's choices among equals. Those do not change what the
 * symbols cost, but they do change the size of the header that lists the lengths. */
#ifndef CODEC_DEFLATE_HUFFMAN_H
#define CODEC_DEFLATE_HUFFMAN_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_SYMBOLS = 286, LONGEST_CODE = 15 };

struct huffman_code {
    uint8_t lengths[MOST_SYMBOLS];
    size_t size;   /* up to the last symbol that has a length */
    uint32_t bits; /* of all the symbols that were counted */
};

/* The counts add up to less than 32,768. */
void huffman_build(struct huffman_code *code, const uint32_t *counts, size_t symbols,
                   unsigned longest);

#endif
