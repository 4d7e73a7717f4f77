#include "figure.h"

#include <math.h>

#include "base/error.h"

struct figure figure_of_cell(enum figure_kind kind, struct number cell)
{
    if (kind == FIGURE_GEOMEAN)
        cell = (struct number){log(cell.value), .decimals = cell.decimals};
    return isnan(cell.value) ? (struct figure){.missing = 1} : (struct figure){cell, .known = 1};
}

bool figure_merge(enum figure_kind kind, struct figure *figure, const struct figure *other)
{
    struct number *own = &figure->value, new = other->value;
    bool whole = new.whole && (own->whole || !figure->known);

    figure->missing += other->missing;
    if (!other->known)
        return true;
    if (!figure->known || (kind == FIGURE_MAX && number_compare(new, *own) > 0))
        *own = new;
    else if (kind == FIGURE_GEOMEAN)
        *own =
            (struct number){own->value + new.value, .decimals = MAX(own->decimals, new.decimals)};
    else if (kind != FIGURE_MAX)
        *own = number_add(*own, new);
    figure->known += other->known;
    return kind >= FIGURE_GEOMEAN ||
           (fabs(own->value) <= 0x1p63 &&
            (!whole || (own->whole && own->magnitude <= INT64_MAX))) ||
           fail("overflows 2^63 - 1");
}

struct number figure_result(enum figure_kind kind, const struct figure *figure)
{
    if (kind == FIGURE_SUM && !figure->known && !figure->missing)
        return number_of_size(0);
    if (!figure->known || (figure->missing && kind != FIGURE_SUM_OF_KNOWN))
        return (struct number){.value = NAN};
    if (kind == FIGURE_GEOMEAN)
        return (struct number){exp(figure->value.value / (double)figure->known),
                               .decimals = MAX(figure->value.decimals, 2)};
    return figure->value;
}
