/* The entropy coder against arithmetic, and the model against itself on random images. */
#include <math.h>

#include "mix/model.h"
#include "unit.h"

enum { ANSWERS = 2200000, MOST_SAMPLES = 80 * 80 * MOST_CHANNELS };

/* The answers cross two ends of segments, and include the least likely ones. */
static void check_answers(void)
{
    static uint16_t probabilities[ANSWERS];
    static bool answers[ANSWERS];
    struct buffer packed = {0};
    struct ans ans;
    double bits = 0;

    CHECK(ans_open_encoder(&ans, buffer_sink(&packed)));
    for (size_t i = 0; i < ANSWERS; i++) {
        size_t rare = 1 + (draw(ANS_ONE - 1) >> draw(17));

        probabilities[i] = (uint16_t)(draw(2) ? rare : ANS_ONE - rare);
        answers[i] = draw(100) ? draw(ANS_ONE) < probabilities[i] : draw(2);
        bits += ANS_BITS - log2(answers[i] ? probabilities[i] : ANS_ONE - probabilities[i]);
        ans_code_bit(&ans, probabilities[i], answers[i]);
    }
    CHECK(ans_finish(&ans));
    ans_close(&ans);
    CHECK(fabs((double)packed.size - bits / 8) < 3 * 5 + 2);
    ans_open_decoder(&ans, (struct span){packed.data, packed.size}, NULL);
    for (size_t i = 0; i < ANSWERS; i++)
        CHECK(ans_code_bit(&ans, probabilities[i], false) == answers[i]);
    CHECK(ans_finish(&ans) && !ans.ahead.size);
    buffer_free(&packed);
}

/* Stretches that copy from earlier, creep, or jump between the extremes. */
static void paint(uint16_t *samples, const struct shape *shape)
{
    size_t count = shape_row_samples(shape) * shape->height, top = shape->maxval + 1;

    for (size_t at = 0; at < count;) {
        size_t way = draw(5),
               back = shape->channels * (draw(2) ? 1 : shape->width * draw(9) + draw(3));

        for (size_t end = at + 1 + draw(200); at < end && at < count; at++) {
            size_t earlier = back && back <= at ? samples[at - back] : 0;

            samples[at] = (uint16_t)(way == 0   ? draw(2) * shape->maxval
                                     : way == 1 ? draw(top)
                                                : (earlier + (way == 2 ? draw(3) : 0)) % top);
        }
    }
}

static void check_image(void)
{
    static const uint32_t maxvals[] = {1, 2, 255, 256, 4095, 65535};
    static uint16_t samples[MOST_SAMPLES], row[MOST_SAMPLES];
    struct shape shape = {.width = 1 + (uint32_t)draw(80)};
    struct model_settings settings = {.candidates = draw(4)};
    struct buffer packed = {0};
    struct ans ans;

    shape.width = 1 + ((shape.width - 1) >> draw(5));
    shape.height = 1 + (uint32_t)draw(80);
    shape.channels = 1 + (uint32_t)draw(MOST_CHANNELS);
    shape.maxval = maxvals[draw(6)];
    settings.grid = (uint8_t)(draw(2) ? draw(20) : 0);
    settings.table_bits = settings.window_bits = (uint8_t)(LEAST_MODEL_BITS + draw(2));
    paint(samples, &shape);

    size_t count = shape_row_samples(&shape);
    struct model *model = model_open(&shape, &settings);
    CHECK(model && ans_open_encoder(&ans, buffer_sink(&packed)));
    for (size_t y = 0; y < shape.height; y++)
        CHECK(model_encode_row(model, &ans, samples + y * count));
    CHECK(ans_finish(&ans));
    ans_close(&ans);
    free(model);

    CHECK(model = model_open(&shape, &settings));
    ans_open_decoder(&ans, (struct span){packed.data, packed.size}, NULL);
    for (size_t y = 0; y < shape.height; y++)
        CHECK(model_decode_row(model, &ans, row) &&
              memcmp(row, samples + y * count, count * sizeof *row) == 0);
    CHECK(ans_finish(&ans) && !ans.ahead.size);
    free(model);
    buffer_free(&packed);
}

int main(void)
{
    check_answers();
    for (int round = 0; round < 150; round++)
        check_image();
    return 0;
}
