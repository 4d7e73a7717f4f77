/* The sampler on a stream with one piece of noise, then much text, and then more noise. */
#include "codec/sample.h"
#include "unit.h"

enum { CAPACITY = 16, TEXT_PIECES = 200, LATE_PIECES = 8, PIECES = 1 + TEXT_PIECES + LATE_PIECES };

static uint8_t noise[GUESS_BLOCK], text[GUESS_BLOCK];

static bool next_piece(void *context, size_t *stream, struct span *bytes)
{
    size_t *given = context;
    bool is_text = *given >= 1 && *given <= TEXT_PIECES;

    *stream = 0;
    *bytes = (struct span){is_text ? text : noise, *given < PIECES ? GUESS_BLOCK : 0};
    ++*given;
    return true;
}

static void check_strata(uint64_t seed)
{
    size_t given = 0, strata = 0, kept = 0;
    struct sample_settings settings = {(uint64_t)CAPACITY * GUESS_BLOCK, seed};
    struct sample *sample =
        sample_draw((struct streams){next_piece, &given}, settings, GUESS_BLOCK, 0, 1);

    CHECK(sample && !sample->whole);
    for (const struct stratum *one = sample->strata[0]; one < sample->strata[0] + STRATA; one++) {
        CHECK(!one->pieces == !one->kept);
        strata += one->pieces > 0;
        kept += one->kept;
    }
    CHECK(strata == 2 && kept == CAPACITY);
    sample_free(sample);
}

int main(void)
{
    for (size_t i = 0; i < GUESS_BLOCK; i++) {
        noise[i] = (uint8_t)draw(256);
        text[i] = (uint8_t)('a' + draw(16));
    }
    for (uint64_t seed = 0; seed < 20; seed++)
        check_strata(seed);
    return 0;
}
