/* Costs after a history, against zlib itself and against what zstd must be able to see. */
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/byteorder.h"
#include "codec/history.h"
#include "unit.h"

enum { LIMIT = 4096, PIECE = 700, PIECES = 24 };

static uint8_t bytes[PIECES * PIECE], packed[2 * sizeof bytes];

static uint64_t cost_of(const struct history *history, const uint8_t *candidate)
{
    uint64_t cost;

    CHECK(history_cost(history, (struct span){candidate, PIECE}, &cost));
    return cost;
}

static void check_zlib(int level)
{
    struct history history = {.backend = {&codec_zlib, .level = level}};

    for (size_t at = 0; at < sizeof bytes; at += PIECE) {
        size_t kept = MIN(at, LIMIT);
        uLongf size = sizeof packed;

        CHECK(history_prepare(&history, PIECE));
        CHECK(compress2(packed, &size, bytes + at - kept, kept + PIECE, level) == Z_OK);
        /* Levels that are counted leave out the wrapper. */
        CHECK(cost_of(&history, bytes + at) + (level < 4 ? 0 : 6) == size);
        CHECK(history_add(&history, (struct span){bytes + at, PIECE}, LIMIT));
    }
    history_free(&history);
}

/* A repeat is nearly free, from the dictionary or from after it, whatever the history begins with.
 */
static void check_zstd(void)
{
    struct history history = {.backend = {&codec_zstd, .level = 19}};

    store_le32(bytes, ZSTD_MAGIC_DICTIONARY);
    CHECK(history_add(&history, (struct span){bytes, LIMIT}, LIMIT));
    CHECK(history_prepare(&history, PIECE));
    for (size_t at = 0; at + PIECE <= LIMIT; at += 200)
        CHECK(cost_of(&history, bytes + at) + PIECE / 4 < cost_of(&history, bytes + LIMIT));
    history_free(&history);
}

int main(void)
{
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = i > 900 && i % 64 < 9 ? bytes[i - 900] : (uint8_t)draw(16);
    if (!strstr(zlibVersion(), "zlib-ng"))
        for (int level = 1; level <= 9; level++)
            check_zlib(level);
    check_zstd();
    return 0;
}
