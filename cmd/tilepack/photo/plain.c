/* The photo coder's kernel in plain C. Each loop over the lanes becomes vectors, but for rANS. */
#include "mix/logistic.h"
#include "model.h"
#include "tilepack/fast/number.h"

/* Shift counts are masked below, which tells the compiler that lanes of 16 bits will do. */
#define EACH_LANE _Pragma("omp simd") for (size_t i = 0; i < LANES; i++)

/* One channel of one step. */
struct sample {
    lanes ne, nne, error_ne;
    lanes taps[MOST_TAPS];
    lanes weights_above[MOST_TAPS]; /* shifted early, so that no load has to wait for the stores */
    size_t tap_count;
    uint16_t activity[LANES]; /* the sum of the taps' magnitudes */
    lanes green;              /* the value that was subtracted, or 0 */
    lanes prediction;         /* scaled, with green */
    lanes centre;             /* that, as a sample */
    lanes flip;               /* -1 where the centre was rounded up, else 0 */
    uint16_t contexts[LANES];
    lanes busy, past_end; /* masks */
};

/* A product in Q15, rounded: pmulhrsw, or ARM's sqrdmulh. */
static inline int16_t multiply(int16_t a, int16_t b)
{
    return (int16_t)(((a * b >> 14) + 1) >> 1);
}

static inline uint16_t add_saturating(uint16_t a, uint16_t b)
{
    uint16_t room = (uint16_t)~b;

    return (uint16_t)((a < room ? a : room) + b);
}

static inline uint16_t magnitude(int16_t value)
{
    return (uint16_t)(value < 0 ? -value : value);
}

static inline int16_t bound(int16_t value, int16_t low, int16_t high)
{
    value = (int16_t)(value < low ? low : value);
    return (int16_t)(value > high ? high : value);
}

/* Gives each lane the value of the lane above, and returns that of the last. */
static inline int16_t from_above(lanes to, const lanes from, int16_t first)
{
    to[0] = first;
    memcpy(to + 1, from, sizeof(lanes) - sizeof *to);
    return from[LANES - 1];
}

static void predict(struct sample *s, const struct photo_model *model, const struct neighbours *at,
                    lanes errors[MOST_CHANNELS], size_t channel)
{
    unsigned scale = model->scale & 7;
    int16_t lowest = model->lowest, highest = model->highest, half = (int16_t)(1 << scale >> 1);
    lanes sum = {0};

    EACH_LANE
    {
        s->taps[0][i] = (int16_t)(at->w[i] - at->n[i]);
        s->taps[1][i] = (int16_t)(at->w[i] + at->n[i] - 2 * at->nw[i]);
        s->taps[2][i] = (int16_t)(s->ne[i] - at->n[i]);
        s->taps[3][i] = (int16_t)(at->w[i] - at->ww[i]);
        s->taps[4][i] = (int16_t)(at->n[i] - at->nn[i]);
        s->taps[5][i] = (int16_t)(s->ne[i] - s->nne[i]);
        s->taps[6][i] = (int16_t)(at->ww[i] - at->nww[i]);
        s->activity[i] = 0;
    }
    s->tap_count = OWN_TAPS + channel;
    for (size_t earlier = 0; earlier < channel; earlier++)
        memcpy(s->taps[OWN_TAPS + earlier], errors[earlier], sizeof(lanes));
    for (size_t tap = 0; tap < s->tap_count; tap++) {
        from_above(s->weights_above[tap], at->weights[tap], at->weights[tap][LANES - 1]);
        EACH_LANE
        {
            sum[i] = (int16_t)(sum[i] + multiply(s->taps[tap][i], at->weights[tap][i]));
            s->activity[i] = add_saturating(s->activity[i], magnitude(s->taps[tap][i]));
        }
    }
    EACH_LANE
    {
        s->prediction[i] = bound((int16_t)(s->green[i] + at->n[i] + 2 * sum[i]), lowest, highest);
        s->centre[i] = (int16_t)((int16_t)(s->prediction[i] + half) >> scale);
        s->flip[i] = (int16_t)((int16_t)(s->prediction[i] - s->centre[i] * (1 << scale)) >> 15);
    }
}

/* The noise level has two steps to each doubling. A float's top bits give it. */
static void choose_context(struct sample *s, const struct photo_model *model,
                           const struct neighbours *at, const lanes error_before, size_t channel)
{
    unsigned scale = model->scale & 7;
    int first = photo_first_context(model, channel);

    EACH_LANE
    {
        uint16_t noise = add_saturating((uint16_t)at->error_w[i], (uint16_t)at->error_n[i]);
        noise = add_saturating(noise, noise);
        noise = add_saturating(noise, (uint16_t)at->error_ww[i]);
        noise = add_saturating(noise, (uint16_t)s->error_ne[i]);
        noise = add_saturating(noise, magnitude(error_before[i]));
        noise = add_saturating(noise, s->activity[i] >> 2);
        int level = (int)(bits_of_float((float)((noise >> scale) + 1)) >> 22) - 2 * FLOAT_BIAS;

        s->contexts[i] = (uint16_t)((first + level) & s->busy[i]);
    }
}

static void encode(const struct sample *s, const struct photo_model *model, const uint16_t *samples,
                   struct photo_rans *rans)
{
    unsigned spare_bits = model->spare_bits & 15;
    uint16_t values[LANES], any = 0;

    EACH_LANE
    {
        int16_t residual = (int16_t)(((s->centre[i] - samples[i]) ^ s->flip[i]) - s->flip[i]);

        residual = (int16_t)((int16_t)((uint16_t)residual << spare_bits) >> spare_bits);
        values[i] = (uint16_t)(((2 * residual) ^ residual >> 15) & s->busy[i]);
    }
    for (size_t i = 0; i < LANES; i++)
        any |= values[i];
    if (any >= LARGE_RESIDUAL)
        photo_rans_to_tokens(rans, values);
    uint16_t *keys = rans->next_key;
    EACH_LANE
    keys[i] = (uint16_t)(s->contexts[i] << 8 | values[i]);
    rans->next_key += LANES;
}

static void decode(const struct sample *s, const struct photo_model *model, uint16_t *samples,
                   struct photo_rans *rans)
{
    uint16_t values[LANES], any = 0, mask = (uint16_t)(UINT16_MAX >> model->spare_bits);
    const uint8_t *word = rans->words;

    for (size_t i = 0; i < LANES; i++) {
        uint32_t state = rans->states[i],
                 slot = rans->slots[s->contexts[i] * SLOTS + state % SLOTS];

        state = (state >> SLOT_BITS) * ((slot >> 20) + 1) + (slot >> 8) % SLOTS;
        uint32_t refills = state < LEAST_STATE;
        rans->states[i] = state << 16 * refills | (load_le16(word) & -refills);
        word += 2 * refills;
        any |= values[i] = (uint8_t)slot;
    }
    rans->words = word;
    if (any >= LARGE_RESIDUAL)
        photo_rans_from_tokens(rans, values);
    EACH_LANE
    {
        int16_t residual = (int16_t)(values[i] >> 1 ^ -(values[i] & 1));

        samples[i] = (uint16_t)((s->centre[i] - ((residual ^ s->flip[i]) - s->flip[i])) & mask);
    }
}

/* The operands of the division are so small that its whole part is exact in floats. */
static void learn(const struct sample *s, const struct photo_model *model, struct neighbours *at,
                  const lanes error)
{
    unsigned to_full_scale = (MOST_SCALE - model->scale) & 7;
    int16_t limit = (int16_t)(STEP_LIMIT >> to_full_scale);
    lanes step;

    EACH_LANE
    {
        int16_t gain = (int16_t)(int32_t)((float)GAIN / (float)(s->activity[i] + GAIN_FLOOR));

        step[i] = multiply(
            gain, (int16_t)(bound(error[i], (int16_t)-limit, limit) * (256 << to_full_scale)));
    }
    for (size_t tap = 0; tap < s->tap_count; tap++) {
        int16_t *weights = at->weights[tap];
        const int16_t *above = s->weights_above[tap];

        EACH_LANE
        weights[i] = (int16_t)(weights[i] + ((int16_t)(above[i] - weights[i]) >> 1) +
                               multiply(s->taps[tap][i], step[i]) * (1 << RATE_SHIFT));
    }
}

/* Left of the band a lane takes the value to its north-east, and right of it that to its west. */
static void move_on(const struct sample *s, struct neighbours *at, const lanes scaled,
                    const lanes error)
{
    EACH_LANE
    {
        int16_t w = at->w[i], ne = s->ne[i], own = (int16_t)(scaled[i] - s->green[i]);
        int16_t outside = (int16_t)(s->past_end[i] ? w : ne);

        at->ww[i] = w;
        at->w[i] = (int16_t)(s->busy[i] ? own : outside);
        at->nww[i] = at->nw[i];
        at->nw[i] = at->n[i];
        at->n[i] = ne;
        at->nn[i] = s->nne[i];
        at->error_ww[i] = at->error_w[i];
        at->error_w[i] = (int16_t)magnitude(error[i]);
        at->error_n[i] = s->error_ne[i];
    }
}

static void code_step(struct photo_model *model, const struct photo_block *block, size_t step,
                      struct photo_rans *rans)
{
    static const lanes zeros;
    size_t count = model->channel_count;
    unsigned scale = model->scale & 7;
    lanes scaled[MOST_CHANNELS], errors[MOST_CHANNELS];
    struct sample s;

    EACH_LANE
    {
        s.past_end[i] = (int16_t) - ((int16_t)step >= block->end[i]);
        s.busy[i] = (int16_t)(-((int16_t)step >= block->begin[i]) & ~s.past_end[i]);
    }
    for (size_t c = 0; c < count; c++) {
        struct neighbours *at = &model->channels[c];
        struct strip_edge *edge = &block->edges[step * count + c], top = edge[STRIP_LAG * count];
        uint16_t *samples = &block->samples[(step * count + green_first(c, count)) * LANES];

        edge->w = from_above(s.ne, at->w, top.w);
        edge->nw = from_above(s.nne, at->nw, top.nw);
        edge->error_w = from_above(s.error_ne, at->error_w, top.error_w);
        memcpy(s.green, band_subtracts_green(c, count) ? scaled[0] : zeros, sizeof(lanes));
        predict(&s, model, at, errors, c);
        choose_context(&s, model, at, c ? errors[c - 1] : zeros, c);
        if (rans->decoding)
            decode(&s, model, samples, rans);
        else
            encode(&s, model, samples, rans);
        EACH_LANE
        {
            scaled[c][i] = (int16_t)(samples[i] << scale);
            errors[c][i] = (int16_t)((scaled[c][i] - s.prediction[i]) & s.busy[i]);
        }
        learn(&s, model, at, errors[c]);
        move_on(&s, at, scaled[c], errors[c]);
    }
}

void photo_block_plain(struct photo_model *model, const struct photo_block *block,
                       struct photo_rans *rans)
{
    for (size_t step = 0; step < block->steps; step++)
        code_step(model, block, step, rans);
}
