/* An input's bytes by class, what deflate makes of each, and what a remedy would save. */
#ifndef WINCLASS_LEVERS_H
#define WINCLASS_LEVERS_H

#include "cli/input.h"

/* A window has to be held until its class is known. */
enum { LEVERS_WINDOW_LIMIT = 16 << 20 };

#define LEVERS_COLUMNS "class bytes share_pct packed slack lever saving"

/* Writes a row for each class that the input has. */
bool levers_print(const struct input *input, struct reader *reader);

#endif
