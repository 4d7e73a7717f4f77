#include "table/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"

/* A figure about a column, such as dec_mem_max, has that column's unit. */
struct units units_of(const char *column)
{
    static const char *const sizes[] = {"bytes",   "unpacked", "packed",   "stored",  "duplicate",
                                        "size",    "saving",   "slack",    "old",     "new",
                                        "change",  "separate", "joint",    "payload", "overhead",
                                        "bytes_b", "dense",    "low_from", "low_to"};
    char name[64] = "";

    for (size_t i = 0; column[i] && i + 1 < sizeof name; i++)
        name[i] = (char)tolower((unsigned char)column[i]);
    if (ends_with(name, "_max") || ends_with(name, "_geomean"))
        *strrchr(name, '_') = '\0';
    bool size = ends_with(name, "_bytes") || ends_with(name, "_mem");
    for (size_t i = 0; i < LENGTH(sizes); i++)
        size |= strcmp(name, sizes[i]) == 0;
    return (struct units){size                          ? UNIT_SIZE
                          : ends_with(name, "_pct")     ? UNIT_PERCENT
                          : strcmp(name, "values") == 0 ? UNIT_COUNT
                                                        : UNIT_NONE,
                          .is_change =
                              strcmp(name, "change") == 0 || strcmp(name, "change_pct") == 0};
}

static void format_size(const char *sign, double size, char text[FIGURE_SIZE])
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;

    for (; size >= 1023.95 && unit + 1 < LENGTH(names); unit++)
        size /= 1024;
    snprintf(text, FIGURE_SIZE, "%s%.*f %s", sign, unit > 0, size, names[unit]);
}

static void format_count(const char *sign, uint64_t count, char text[FIGURE_SIZE])
{
    char digits[24];
    int length = sprintf(digits, "%" PRIu64, count);

    text += sprintf(text, "%s", sign);
    for (int i = 0; i < length; i++)
        text += sprintf(text, "%s%c", i && (length - i) % 3 == 0 ? "," : "", digits[i]);
}

const char *units_format(struct units units, const char *cell, bool decimal_comma,
                         char text[FIGURE_SIZE])
{
    struct number number;

    if (!units.unit || strlen(cell) > FIGURE_SIZE / 2 ||
        !number_parse(cell, decimal_comma, &number) || !(fabs(number.value) < 1e20) ||
        (units.unit == UNIT_COUNT && !number.whole) ||
        (units.unit != UNIT_PERCENT && number_may_be_thousands(number)))
        return cell;
    const char *sign = number.value < 0 ? "-" : number.value > 0 && units.is_change ? "+" : "";
    if (units.unit == UNIT_SIZE)
        format_size(sign, fabs(number.value), text);
    else if (units.unit == UNIT_COUNT)
        format_count(sign, number.magnitude, text);
    else
        snprintf(text, FIGURE_SIZE, "%s%.*f%%", sign, MIN(number.decimals, 20), fabs(number.value));
    return text;
}
