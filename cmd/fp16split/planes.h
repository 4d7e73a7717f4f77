/* Regrouping values by byte lane. bytecost-formats(5) gives the layout. */
#ifndef FP16SPLIT_PLANES_H
#define FP16SPLIT_PLANES_H

#include "io/reader.h"

#define PLANES_NAMES "hi|lo|planes"

enum planes_form { PLANES_HI, PLANES_LO, PLANES_ALL, PLANES_UNDO };

/* Writes the input in that form. A width of 0 stands for bytes that are not floats:
 * they have no high or low lane, and their planes are themselves. */
bool planes_write(struct reader *reader, enum planes_form form, size_t width, size_t phase,
                  struct sink sink);

#endif
