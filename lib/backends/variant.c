#include "backends/variant.h"

#include <stdlib.h>

#include "codec/trials.h"
#include "mix/analyze.h"

struct sample {
    const struct shape *shape;
    const uint16_t *rows;
    uint8_t grid;
    struct model_settings variants[VARIANTS];
};

static bool pack_sample(void *context, size_t number, struct sink sink)
{
    const struct sample *sample = context;
    const struct shape *shape = sample->shape;
    struct model *model = model_open(shape, &sample->variants[number]);
    struct ans ans;
    bool good = ans_open_encoder(&ans, sink) && model;

    for (uint32_t y = 0; good && y < shape->height; y++)
        good = !analyze_in_sample(shape, sample->grid, y) ||
               model_encode_row(model, &ans, sample->rows + y * shape_row_samples(shape));
    good = good && ans_finish(&ans);
    ans_close(&ans);
    free(model);
    return good;
}

bool choose_variant(const struct shape *shape, const uint16_t *rows,
                    struct model_settings *settings)
{
    struct sample sample = {.shape = shape, .rows = rows};
    struct trials trials = {pack_sample, &sample, .budget.threads = 1, .count = VARIANTS};

    if (!analyze_grid(shape, rows, &sample.grid))
        return false;
    analyze_variants(shape, sample.grid, sample.variants);
    for (size_t i = 0; i < VARIANTS; i++)
        trials.items[i].handicap = analyze_handicap(&sample.variants[i]);
    if (!trials_run(&trials))
        return false;
    *settings = sample.variants[trials_ranked(&trials, 0)];
    return true;
}
