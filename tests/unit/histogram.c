#include <string.h>

#include "stats/histogram.h"
#include "unit.h"

/* Long enough for the vector kernel's 16-bit counts to be drained in every lane. */
enum { LONGEST = 9 << 20 };

static void check_kernels(struct span bytes)
{
    for (size_t width = 1; width <= MOST_LANES; width *= 2) {
        struct histogram expected[MOST_LANES] = {0}, chosen[MOST_LANES] = {0},
                         portable[MOST_LANES] = {0};

        for (size_t i = 0; i < bytes.size; i++)
            expected[i & (width - 1)].counts[bytes.bytes[i]]++;
        histogram_count(chosen, width, bytes);
        histogram_count_portable(portable, width, bytes);
        CHECK(memcmp(chosen, expected, sizeof expected) == 0);
        CHECK(memcmp(portable, expected, sizeof expected) == 0);
    }
}

/* The bytes end where their allocation does, so that a sanitizer sees any read beyond. */
static void check_random(size_t size, size_t symbols)
{
    size_t lead = draw(64), base = draw(256);
    uint8_t *bytes = calloc(lead + size + !size, 1);

    CHECK(bytes);
    for (size_t i = 0; i < size; i++)
        bytes[lead + i] = (uint8_t)(base + draw(symbols));
    check_kernels((struct span){bytes + lead, size});
    free(bytes);
}

int main(void)
{
    for (size_t size = 0; size < 600; size++)
        check_random(size, 256);
    for (int i = 0; i < 300; i++)
        check_random(draw(70000), (size_t)1 << draw(9));
    check_random(LONGEST, 1);
    check_random(LONGEST + 1, 256);
    return 0;
}
