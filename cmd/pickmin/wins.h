/* The table of how many groups each contestant won. */
#ifndef PICKMIN_WINS_H
#define PICKMIN_WINS_H

#include "selection.h"

/* Writes a row for every contestant that took part, the most wins first. */
bool wins_print(struct selection *selection);

#endif
