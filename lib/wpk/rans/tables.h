/* The tables of a rANS stream. A symbol's weight is stored as its square root, whose error is about
 * that of the count itself. */
#ifndef WPK_RANS_TABLES_H
#define WPK_RANS_TABLES_H

#include "base/bits.h"
#include "wpk/rans/rans.h"

enum { LONGEST_TABLE = 3 + SYMBOLS * 17 / 8 }; /* bytes */

/* Both give the slots of each symbol, or return false if the table is unused. A damaged table is
 * unused too, and leaves the reader past its end. */
bool table_write(struct bit_writer *writer, const uint32_t counts[SYMBOLS],
                 uint16_t slots[SYMBOLS]);
bool table_read(struct bit_reader *reader, uint16_t slots[SYMBOLS]);

#endif
