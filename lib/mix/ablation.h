/* Ablation: `make bench` builds the model with one technique left out at a time, to measure what
 * each saves. In the tools USES is constant, and costs nothing. */
#ifndef MIX_ABLATION_H
#define MIX_ABLATION_H

enum technique {
    NO_TECHNIQUE,
    RUN_MODE,
    COLOR_STATS,
    MATCH_MODEL,
    TILE_GRID,
    PALETTE,
    SUBTRACT_GREEN,
    LEAST_SQUARES,
    PREDICTOR_BLEND,
    ERROR_CONTEXTS,
    CROSS_CHANNEL,
    TECHNIQUES
};

extern enum technique left_out;

#ifdef MIX_ABLATION
#define USES(technique) ((technique) != left_out)
#else
#define USES(technique) 1
#endif

#endif
