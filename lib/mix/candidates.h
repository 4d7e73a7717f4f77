/* Whole pixels coded as candidate colours, with exclusion and escape as in PPM: first run mode,
 * then the colours of earlier matches and contexts, one binary decision each, and at last the
 * residual.
 *
 * A colour is 32 bits: the pixel itself where it fits, and else its index in a colour cache. */
#ifndef MIX_CANDIDATES_H
#define MIX_CANDIDATES_H

#include "mix/candidate_contexts.h"
#include "mix/residual.h"

enum { CACHE_BITS = 18 };

/* model.c sets the pointers, to zeroed memory. */
struct candidate_model {
    struct matcher matcher;
    struct color_stats *color_stats;
    uint32_t table_bits;
    union pixel *cache; /* NULL if a pixel fits a colour */
    uint32_t sample_bits;

    uint32_t grid; /* the side of the image's own tiles, or 0 */
    uint32_t grid_row;
    uint64_t *prefixes; /* for each tile across, a hash of its pixels so far */

    uint32_t run; /* length of the current run */
    struct weight tile_runs[8 /* count */][8 /* pixels into the tile */][16 /* pattern */];
    struct weight flat_runs[8 /* run length */][16 /* pattern */];
    struct candidate_weights tables;
};

/* Codes the current row. A pixel that is no candidate goes to `residuals`. */
void candidates_code_row(struct candidate_model *model, struct residual_model *residuals,
                         struct ans *ans, struct rows *rows);

#endif
