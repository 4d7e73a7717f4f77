/* The coding of floats. A value's level is its exponent and the top two bits of its mantissa. Its
 * symbol is its sign and its level, less the exponent of the level that is expected, whose two
 * mantissa bits choose the table. The other bits are raw, except the lowest ones where those are
 * zero in a whole group. */
#ifndef WPK_CODINGS_FLOATS_H
#define WPK_CODINGS_FLOATS_H

#include "wpk/codings/codings.h"
#include "wpk/codings/planes.h"

/* Step 0 is level 0. A level that has no step is an exception, and is listed apart. */
enum { FLOAT_TABLES = 4, EXPECTED_STEP = 96, HIGHEST_STEP = 127 };

/* In a sparse block, step 0 is a zero, which has no raw bits. */
enum { DENSE, SPARSE };

/* The kernels are compiled for each of these. */
struct float_form {
    size_t size;
    unsigned raw_bits;
};

#define FOR_EACH_FORM(type, function, ...)                                                         \
    ((type)->size == 4            ? function((struct float_form){4, 21}, __VA_ARGS__)              \
     : (type)->mantissa_bits == 7 ? function((struct float_form){2, 5}, __VA_ARGS__)               \
                                  : function((struct float_form){2, 8}, __VA_ARGS__))

KERNEL_BODY uint32_t level_mask(struct float_form form)
{
    return (1u << (8 * form.size - 1 - form.raw_bits)) - 1;
}

bool floats_encode(struct workspace *space, const struct block *block, struct buffer *out);

#endif
