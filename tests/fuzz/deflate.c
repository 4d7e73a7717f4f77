/* The counted deflate size against zlib's. Four bytes choose the level, the end, the dictionary and
 * where the count is interrupted. The rest are the input, or else commands that make a longer one.
 */
#include "../support/deflated.h"
#include "codec/deflate/count.h"
#include "fuzz.h"

enum { LEAD = 4, COMMAND = 4, LONGEST = 150 << 10 };

/* Each command has a length and a distance. It copies, or if that is too far, appends noise. */
static size_t expand(struct span commands, uint8_t *bytes)
{
    size_t size = 0;

    for (; commands.size >= COMMAND; span_skip(&commands, COMMAND)) {
        size_t length = (size_t)commands.bytes[0] << commands.bytes[1] % 8;
        size_t distance = commands.bytes[2] + 256U * commands.bytes[3] + 1;
        unsigned noise_mask = 255 >> commands.bytes[1] / 32;
        bool copies = distance <= MIN(size, WINDOW);

        for (size_t end = MIN(size + length, LONGEST); size < end; size++)
            bytes[size] =
                copies ? bytes[size - distance] : (uint8_t)(splitmix64(size) & noise_mask);
    }
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static uint8_t expanded[LONGEST];

    if (size < LEAD || !zlib_is_classic())
        return 0;
    struct span input = {bytes + LEAD, size - LEAD};
    if (bytes[1] & 1)
        input = (struct span){expanded, expand(input, expanded)};
    bool last = bytes[1] & 2;
    size_t history = MIN(input.size * bytes[2] / 256, WINDOW);
    struct span first = {input.bytes, history + (input.size - history) * bytes[3] / 256};
    struct deflate_counter counter = {.level = 4 + bytes[0] % 6, .position = history};

    CHECK(deflate_count(&counter, first, 0, DEFLATE_MORE));
    CHECK(deflate_count(&counter, input, 0, last ? DEFLATE_FINISH : DEFLATE_SYNC_FLUSH));
    CHECK(deflate_counted(&counter) == zlib_size(counter.level, input, history, last));
    return 0;
}
