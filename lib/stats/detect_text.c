/* Detects text, in UTF-8 and UTF-16. */
#include "base/error.h"
#include "stats/detect.h"

/* Bytes over 127 count if they add up as UTF-8's leading and following bytes must. */
bool is_printable(const struct histogram *total, uint64_t bytes)
{
    uint64_t ascii = count_between(total, ' ', '~') + count_between(total, '\t', '\r');
    uint64_t following = count_between(total, 0x80, 0xbf);
    uint64_t announced = count_between(total, 0xc2, 0xf4) + count_between(total, 0xe0, 0xf4) +
                         count_between(total, 0xf0, 0xf4);
    bool utf8 = following <= announced + 3 && announced <= following + 3;

    return 20 * (ascii + (utf8 ? count_between(total, 0x80, 0xf4) : 0)) >= 19 * bytes;
}

/* The high byte of a code unit is its page. These are ASCII and Latin-1, punctuation, kana,
 * surrogates and full-width forms, which go with any script. */
static uint64_t in_common_pages(const struct histogram *high)
{
    return high->counts[0] + count_between(high, 0x20, 0x21) + high->counts[0x25] +
           high->counts[0x30] + count_between(high, 0xd8, 0xdf) + count_between(high, 0xfe, 0xff);
}

/* The ideographs start at page 0x4e and the Hangul syllables at 0xac. Both of those pages are much
 * used, and the pages just below are unused, which is not so for numbers. */
static bool is_east_asian(const struct histogram *high, uint64_t units)
{
    uint64_t inside =
        in_common_pages(high) + count_between(high, 0x4e, 0x9f) + count_between(high, 0xac, 0xd7);
    uint64_t first = high->counts[0x4e] + high->counts[0xac];

    return 100 * inside >= 98 * units && 200 * first > units - in_common_pages(high) &&
           20 * (high->counts[0x4d] + high->counts[0xab]) < first;
}

/* An alphabet has a page or two, and does not fill them. Page 0 has next to no control characters.
 */
static bool is_alphabetic(const struct histogram *high, const struct histogram *low, uint64_t units)
{
    uint64_t most = 0, next = 0, unused = 0;
    uint64_t controls = count_between(low, 0, 8) + count_between(low, 0x0e, 0x1f);

    for (size_t page = 1; page < 0x20; page++) {
        next = MAX(next, MIN(most, high->counts[page]));
        most = MAX(most, high->counts[page]);
    }
    for (size_t byte = 0; byte < 256; byte++)
        unused += low->counts[byte] <= units / 4096;
    return 100 * (in_common_pages(high) + most + next) >= 98 * units &&
           5 * high->counts[0xff] < units && controls <= units - high->counts[0] + units / 100 &&
           unused >= 64 && 10 * low->counts[0] < units && histogram_entropy(low) > 3 &&
           !is_bell(low) &&
           (2 * high->counts[0] < units ||
            4 * count_between(low, 0x80, 0x9f) < units - high->counts[0] + units / 25);
}

bool is_utf16(const struct features *features)
{
    if (features->printable && histogram_entropy(&features->parity[0]) > 1 &&
        histogram_entropy(&features->parity[1]) > 1)
        return false;
    for (size_t place = 0; place < 2; place++) {
        const struct histogram *high = &features->parity[place], *low = &features->parity[!place];

        /* Zeros are in page 0, but are no characters. */
        if (4 * low->counts[0] < features->bytes &&
            (is_east_asian(high, features->bytes / 2) ||
             is_alphabetic(high, low, features->bytes / 2)) &&
            lanes_alike(&features->lanes[!place], &features->lanes[2 + !place]))
            return true;
    }
    return false;
}
