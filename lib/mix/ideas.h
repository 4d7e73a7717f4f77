/* The ideas in the model, so that `make bench` can leave each out and show what it pays. In the
 * tools all are in, and USES costs nothing. */
#ifndef MIX_IDEAS_H
#define MIX_IDEAS_H

enum idea {
    IDEA_NONE,
    IDEA_RUNS,
    IDEA_TALLIES,
    IDEA_MATCHES,
    IDEA_GRID,
    IDEA_SEEN,
    IDEA_TRANSFORM,
    IDEA_LINEAR,
    IDEA_BLEND,
    IDEA_NEAR_ERRORS,
    IDEA_CHANNELS,
    IDEAS
};

extern enum idea left_out;

#ifdef MIX_ABLATION
#define USES(idea) ((idea) != left_out)
#else
#define USES(idea) 1
#endif

#endif
