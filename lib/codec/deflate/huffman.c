#include "codec/deflate/huffman.h"

#include <stdbool.h>
#include <string.h>

#include "base/error.h"

/* A heap entry holds a subtree's weight, then its height, and then the number of its root. The
 * height breaks ties, and the number does not. */
enum { NODE_BITS = 10, NODE_MASK = (1 << NODE_BITS) - 1 };
enum { WEIGHT_SHIFT = 16, HEIGHT_MASK = (1 << WEIGHT_SHIFT) - 1 - NODE_MASK };

/* A binary heap from index 1. A sentinel follows the last entry. */
struct heap {
    uint32_t entries[MOST_SYMBOLS + 2];
    size_t size;
};

/* The leaves have their symbols' numbers, and the inner nodes those from MOST_SYMBOLS on. */
struct tree {
    uint16_t merged[2 * MOST_SYMBOLS]; /* pairs of siblings, in the order of their parents */
    size_t pairs;
};

static bool at_most(uint32_t a, uint32_t b)
{
    return a <= (b | NODE_MASK);
}

static void sift_down(struct heap *heap, size_t at, uint32_t entry)
{
    uint32_t *entries = heap->entries;

    for (size_t child; (child = 2 * at) <= heap->size; at = child) {
        child += at_most(entries[child + 1], entries[child]);
        if (at_most(entry, entries[child]))
            break;
        entries[at] = entries[child];
    }
    entries[at] = entry;
}

/* Returns the size of the code. Decoders want two symbols, so unused ones make up for any lack. */
static size_t fill_heap(struct heap *heap, const uint32_t *counts, size_t symbols)
{
    heap->size = 0;
    for (size_t symbol = 0; symbol < symbols; symbol++) {
        heap->entries[heap->size + 1] = counts[symbol] << WEIGHT_SHIFT | (uint32_t)symbol;
        heap->size += counts[symbol] != 0;
    }
    size_t size = heap->size ? (heap->entries[heap->size] & NODE_MASK) + 1 : 0;
    while (heap->size < 2)
        heap->entries[++heap->size] = 1 << WEIGHT_SHIFT | (uint32_t)(size <= 2 ? size++ : 0);
    heap->entries[heap->size + 1] = UINT32_MAX;
    for (size_t at = heap->size / 2; at; at--)
        sift_down(heap, at, heap->entries[at]);
    return size;
}

static void merge_lightest(struct heap *heap, struct tree *tree)
{
    uint32_t a = heap->entries[1], last = heap->entries[heap->size];

    heap->entries[heap->size--] = UINT32_MAX;
    sift_down(heap, 1, last);
    uint32_t b = heap->entries[1];
    uint32_t weight = (a >> WEIGHT_SHIFT) + (b >> WEIGHT_SHIFT);
    uint32_t height = MAX(a & HEIGHT_MASK, b & HEIGHT_MASK) + (1 << NODE_BITS);

    sift_down(heap, 1, weight << WEIGHT_SHIFT | height | (uint32_t)(MOST_SYMBOLS + tree->pairs));
    tree->merged[2 * tree->pairs] = a & NODE_MASK;
    tree->merged[2 * tree->pairs++ + 1] = b & NODE_MASK;
}

/* For each pair of nodes that was too deep, the deepest leaf with room below it moves down a level,
 * and one from the last level becomes its sibling. The lengths are then dealt out anew, the longest
 * to the leaves that were merged first. */
static void shorten(struct huffman_code *code, const struct tree *tree, unsigned longest,
                    size_t pairs_too_deep)
{
    unsigned of_length[LONGEST_CODE + 1] = {0};

    for (size_t symbol = 0; symbol < code->size; symbol++)
        of_length[code->lengths[symbol]]++;
    while (pairs_too_deep--) {
        unsigned length = longest - 1;

        while (!of_length[length])
            length--;
        of_length[length]--;
        of_length[length + 1] += 2;
        of_length[longest]--;
    }
    for (size_t i = 0, length = longest; i < 2 * tree->pairs; i++)
        if (tree->merged[i] < MOST_SYMBOLS) {
            while (!of_length[length])
                length--;
            of_length[length]--;
            code->lengths[tree->merged[i]] = (uint8_t)length;
        }
}

void huffman_build(struct huffman_code *code, const uint32_t *counts, size_t symbols,
                   unsigned longest)
{
    struct heap heap;
    struct tree tree = {0};
    uint8_t depths[2 * MOST_SYMBOLS] = {0};
    size_t pairs_too_deep = 0;

    code->size = fill_heap(&heap, counts, symbols);
    while (heap.size > 1)
        merge_lightest(&heap, &tree);
    for (size_t pair = tree.pairs; pair--;) {
        unsigned depth = depths[MOST_SYMBOLS + pair] + 1U;

        pairs_too_deep += depth > longest;
        depths[tree.merged[2 * pair]] = depths[tree.merged[2 * pair + 1]] =
            (uint8_t)MIN(depth, longest);
    }
    memcpy(code->lengths, depths, sizeof code->lengths);
    if (pairs_too_deep)
        shorten(code, &tree, longest, pairs_too_deep);
    code->bits = 0;
    for (size_t symbol = 0; symbol < code->size; symbol++)
        code->bits += counts[symbol] * code->lengths[symbol];
}
