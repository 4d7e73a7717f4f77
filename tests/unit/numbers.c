/* Writes pairs of our spelling of a number and printf's, for the caller to compare. */
#include <inttypes.h>
#include <string.h>

#include "cli/process.h"
#include "cli/row.h"
#include "unit.h"

int main(void)
{
    process_start("numbers");
    CHECK(rows_start(ROWS_PASSED, NULL));
    for (int round = 0; round < 100000; round++) {
        /* Small powers of two in the divisor put many values exactly between two roundings. */
        double value =
            (double)draw(1u << 20) / (double)(round % 2 ? 1 + draw(9999) : 32u << draw(9));
        uint64_t whole = splitmix64((uint64_t)round) >> draw(64);
        struct number number;
        char text[64];

        if (round % 3)
            snprintf(text, sizeof text, "%.*f", round % 3 * 2, value);
        else
            snprintf(text, sizeof text, "%" PRIu64, whole);
        CHECK(number_parse(text, false, &number) && number.value == strtod(text, NULL));
        row_begin(NULL, NULL);
        if (round % 3 == 2)
            row_bits(value);
        else if (round % 3 == 1)
            row_fraction(value);
        else
            row_number(number);
        row_text(text);
        row_end();
    }
    return process_finish();
}
