/* Counts streams a piece at a time, on several threads, with the result of one.
 *
 * A parse that starts anywhere soon falls into step with the true one. So each thread parses a
 * piece from a little before its start, and notes some places at which it rests. The true parse
 * then takes over the tokens from the first of these that it meets, which is nearly always the
 * piece's start. Up to there, the piece is parsed again. */
#ifndef CODEC_DEFLATE_JOIN_H
#define CODEC_DEFLATE_JOIN_H

#include "codec/deflate/count.h"
#include "codec/pieces.h"

enum { DEFLATE_PIECE = 512 << 10 };

/* A counter ends with its stream's size as its position. One but the first stays unused if its
 * stream is empty. */
bool deflate_count_streams(struct streams streams, int level, int threads,
                           struct deflate_counter counters[MOST_STREAMS]);

#endif
