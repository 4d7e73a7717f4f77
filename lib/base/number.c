#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define DIGITS "0123456789"

enum { MOST_DIGITS = 96, MOST_GROUPS = 16, MOST_DECIMALS = 17 };

/* The digits of a number and the marks between them: 1,234.5 has groups of 1, 3 and 1. */
struct spelling {
    char digits[MOST_DIGITS + 1];
    int length, marks;
    int group[MOST_GROUPS + 1];
    char mark[MOST_GROUPS];
};

/* A cell meets dozens of these, which nearly all fail at the first byte: strncasecmp is slower. */
static bool skip(const char **text, const char *prefix)
{
    const char *at = *text;

    for (; *prefix; at++, prefix++)
        if (tolower((unsigned char)*at) != tolower((unsigned char)*prefix))
            return false;
    *text = at;
    return true;
}

static bool skip_space(const char **text)
{
    /* Spreadsheets also write the no-break, narrow no-break and thin spaces. */
    return skip(text, " ") || skip(text, "\u00a0") || skip(text, "\u202f") || skip(text, "\u2009");
}

static const char *past_spaces(const char *text)
{
    while (skip_space(&text))
        continue;
    return text;
}

bool number_is_missing(const char *text)
{
    static const char *const words[] = {"", "NA", "N/A", "#N/A", "NaN", "-NaN", "null", "-"};

    if (isdigit((unsigned char)*text))
        return false;
    for (size_t i = 0; i < LENGTH(words); i++) {
        const char *rest = past_spaces(text);

        if (skip(&rest, words[i]) && !*past_spaces(rest))
            return true;
    }
    return false;
}

/* Returns the text after the last digit or mark. */
static const char *read_spelling(const char *text, struct spelling *spelling)
{
    while (*text && spelling->length < MOST_DIGITS && spelling->marks < MOST_GROUPS) {
        const char *next = text;

        if (isdigit((unsigned char)*text)) {
            spelling->digits[spelling->length++] = *text++;
            spelling->group[spelling->marks]++;
        } else if (*text == '.' || *text == ',') {
            spelling->mark[spelling->marks++] = *text++;
        } else if ((skip_space(&next) || skip(&next, "'") || skip(&next, "\u2019")) &&
                   isdigit((unsigned char)*next)) {
            spelling->mark[spelling->marks++] = ' ';
            text = next;
        } else {
            break;
        }
    }
    return text;
}

/* Whether the first `marks` marks are all alike and cut the digits into thousands. */
static bool groups_thousands(const struct spelling *spelling, int marks)
{
    for (int i = 0; i < marks; i++)
        if (spelling->mark[i] != spelling->mark[0] || spelling->group[i + 1] != 3)
            return false;
    return !marks ||
           (spelling->group[0] >= 1 && spelling->group[0] <= 3 && spelling->digits[0] != '0');
}

static bool count_decimals(const struct spelling *spelling, bool decimal_comma, int *decimals)
{
    int marks = spelling->marks;

    *decimals = 0;
    if (!marks)
        return true;
    char first = spelling->mark[0], last = spelling->mark[marks - 1];
    bool whole = groups_thousands(spelling, marks) && (decimal_comma || first != '.');
    bool fraction = groups_thousands(spelling, marks - 1) && (marks == 1 || first != last) &&
                    (last == '.' || (last == ',' && decimal_comma));
    if (whole && fraction)
        return fail("could be thousands or a fraction; write it without the '%c', or with another "
                    "number of decimals",
                    last);
    if (!whole && !fraction && last == ',' && !decimal_comma)
        return fail("seems to have a decimal comma, but here a comma groups thousands; "
                    "write a decimal point");
    if (fraction)
        *decimals = spelling->group[marks];
    return whole || fraction || fail("is not a number");
}

/* Sets the number to digits * 10^exponent. */
static bool evaluate(char *digits, int length, int exponent, struct number *number)
{
    char text[MOST_DIGITS + 16];
    uint64_t magnitude = 0;
    bool whole = true;

    number->decimals = MIN(MAX(-exponent, 0), MOST_DECIMALS);
    for (; exponent < 0 && length > 1 && digits[length - 1] == '0'; exponent++)
        digits[--length] = '\0';
    for (int i = 0; whole && i < length + MAX(exponent, 0); i++)
        whole = !__builtin_mul_overflow(magnitude, 10, &magnitude) &&
                !__builtin_add_overflow(magnitude, i < length ? digits[i] - '0' : 0, &magnitude);
    number->magnitude = magnitude;
    number->whole = whole && (exponent >= 0 || !magnitude);
    if (number->whole) {
        number->value = (double)magnitude;
    } else {
        snprintf(text, sizeof text, "%se%d", digits, exponent);
        number->value = strtod(text, NULL);
    }
    return isfinite(number->value) || fail("is too large");
}

/* Reads a number without a sign from the start of the text, and moves past it. */
static bool read_number(const char **text, bool decimal_comma, struct number *number)
{
    struct spelling spelling = {0};
    const char *at = *text;
    long exponent = 0;
    int decimals;
    char *end;

    if (skip(&at, "0x") && isxdigit((unsigned char)*at)) {
        errno = 0;
        *number = number_of_size(strtoull(*text, &end, 16));
        *text = end;
        return !errno || fail("is too large");
    }
    at = read_spelling(*text, &spelling);
    if (!spelling.length)
        return fail("is not a number");
    if (!count_decimals(&spelling, decimal_comma, &decimals))
        return false;
    if (tolower((unsigned char)*at) == 'e' && strspn(at + 1, "+-" DIGITS)) {
        exponent = strtol(at + 1, &end, 10);
        exponent = MAX(MIN(exponent, 9999), -9999);
        at = end > at + 1 ? end : at;
    }
    *text = at;
    return evaluate(spelling.digits, spelling.length, (int)exponent - decimals, number);
}

/* Nearly every cell is a few digits, perhaps with a point. Fifteen digits and their power of ten
 * are exact as doubles, so one division rounds as strtod would. */
static bool read_plain(const char *text, struct number *number)
{
    uint64_t digits = 0, scale = 1;
    int length = 0, point = -1;

    for (; *text && length < 15; text++) {
        if (*text == '.' && point < 0) {
            point = length;
        } else if (*text >= '0' && *text <= '9') {
            digits = 10 * digits + (uint64_t)(*text - '0');
            scale *= point < 0 ? 1 : 10;
            length++;
        } else {
            break;
        }
    }
    if (*text || !length)
        return false;
    *number = point < 0 ? number_of_size(digits)
                        : (struct number){(double)digits / (double)scale, digits / scale,
                                          digits % scale == 0, length - point};
    return true;
}

bool number_parse(const char *text, bool decimal_comma, struct number *number)
{
    if (!decimal_comma && read_plain(text, number))
        return true;
    *number = (struct number){.value = NAN};
    if (number_is_missing(text))
        return true;
    text = past_spaces(text);
    bool negative = !skip(&text, "+") && (skip(&text, "-") || skip(&text, "\u2212"));
    if (!read_number(&text, decimal_comma, number))
        return false;
    if (negative)
        *number = number_negate(*number);
    text = past_spaces(text);
    skip(&text, "%");
    return !*past_spaces(text) || fail("is not a number");
}

bool number_may_be_thousands(struct number number)
{
    return number.decimals == 3 && fabs(number.value) >= 1 && fabs(number.value) < 1000;
}

bool number_parse_size(const char *text, uint64_t *size)
{
    static const char units[] = "KMGT";
    struct number number;
    int shift = 0;

    bool valid = read_number(&text, false, &number);
    text = past_spaces(text);
    const char *unit = *text ? strchr(units, toupper((unsigned char)*text)) : NULL;
    if (unit) {
        shift = 10 * (int)(unit - units + 1);
        text++;
    }
    if (!unit || !skip(&text, "iB"))
        skip(&text, "B");
    if (!valid || *text)
        return fail("is not a size such as 4096, 64K, 1.5GiB or 0x1000");
    double bytes = ldexp(number.value, shift);
    if (number.whole ? number.magnitude > (uint64_t)INT64_MAX >> shift : bytes >= 0x1p63)
        return fail("is too large; sizes end at 2^63 - 1");
    *size = number.whole ? number.magnitude << shift : (uint64_t)bytes;
    return bytes == floor(bytes) || fail("is not a whole number of bytes");
}

struct number number_of_size(uint64_t size)
{
    return (struct number){.value = (double)size, .magnitude = size, .whole = true};
}

struct number number_negate(struct number number)
{
    number.value = 0 - number.value;
    return number;
}

struct number number_add(struct number a, struct number b)
{
    struct number sum = {.value = a.value + b.value, .decimals = MAX(a.decimals, b.decimals)};
    struct number larger = a.magnitude > b.magnitude ? a : b;

    if (!a.whole || !b.whole) {
        /* Rounding to the decimals written makes 0.1 + 0.2 tie with 0.3. */
        double scale = pow(10, sum.decimals);
        if (sum.decimals < MOST_DECIMALS && fabs(sum.value) * scale < 0x1p50)
            sum.value = round(sum.value * scale) / scale;
        return sum;
    }
    if ((a.value < 0) != (b.value < 0))
        sum.magnitude = larger.magnitude - MIN(a.magnitude, b.magnitude);
    else if (__builtin_add_overflow(a.magnitude, b.magnitude, &sum.magnitude))
        return sum;
    sum.whole = true;
    sum.value = (double)sum.magnitude;
    return larger.value < 0 ? number_negate(sum) : sum;
}

struct number number_subtract(struct number a, struct number b)
{
    return number_add(a, number_negate(b));
}

int number_compare(struct number a, struct number b)
{
    if (a.value != b.value || !a.whole || !b.whole)
        return (a.value > b.value) - (a.value < b.value);
    int order = (a.magnitude > b.magnitude) - (a.magnitude < b.magnitude);
    return a.value < 0 ? -order : order;
}
