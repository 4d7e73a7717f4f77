/* The table of how many groups each backend won. */
#ifndef PICK_WINS_H
#define PICK_WINS_H

#include "pick/contest.h"

/* Writes a row for every backend that took part, the most wins first. */
bool wins_print(struct contest *contest);

#endif
