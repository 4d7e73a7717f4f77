/* The photo coder's kernel in AVX2. It follows plain.c function by function. */
#include "base/machine.h"
#include "model.h"

#if X86_KERNELS
#include <immintrin.h>
#include <pthread.h>

#define STEP FOR_AVX2 __attribute__((always_inline)) static inline
#define UNROLLED _Pragma("GCC unroll 16")

/* Unsigned, so that sums and differences may wrap. */
typedef uint16_t vector __attribute__((vector_size(32), may_alias));

#define OF(lanes) (*(vector *)(lanes))
#define OP(name, a, b) ((vector)_mm256_##name((__m256i)(a), (__m256i)(b)))

struct sample {
    vector ne, nne, error_ne, taps[MOST_TAPS], activity, green, prediction, centre, flip;
    vector sum, noise, contexts;
    __m256i slots[2];
};

/* The model's settings as vectors and shift counts, and a decoder's state. */
struct kernel {
    vector lowest, highest, half, mask, limit;
    vector busy, past_end;
    __m256i states[2];
    __m128i scale, spare_bits, to_step;
    const uint8_t *words;
};

/* For each set of eight states that need a word, the byte shuffle that hands the words out. */
static alignas(32) uint8_t refills[256][32];

static void fill_refills(void)
{
    memset(refills, 0x80, sizeof refills);
    for (unsigned set = 0; set < 256; set++)
        for (unsigned lane = 0, byte = 0; lane < 8; lane++)
            if (set >> lane & 1) {
                refills[set][4 * lane] = (uint8_t)byte++;
                refills[set][4 * lane + 1] = (uint8_t)byte++;
            }
}

STEP vector all(int value)
{
    return (vector)_mm256_set1_epi16((short)value);
}

STEP vector magnitude(vector value)
{
    return (vector)_mm256_abs_epi16((__m256i)value);
}

STEP vector shift_left(vector value, __m128i count)
{
    return (vector)_mm256_sll_epi16((__m256i)value, count);
}

STEP vector shift_right(vector value, __m128i count)
{
    return (vector)_mm256_sra_epi16((__m256i)value, count);
}

STEP vector sign_of(vector value)
{
    return (vector)_mm256_srai_epi16((__m256i)value, 15);
}

STEP vector choose(vector mask, vector yes, vector no)
{
    return (vector)_mm256_blendv_epi8((__m256i)no, (__m256i)yes, (__m256i)mask);
}

/* The first lane gets the last of `first`. */
STEP vector from_above(vector value, vector first)
{
    __m256i halves = _mm256_permute2x128_si256((__m256i)first, (__m256i)value, 0x21);

    return (vector)_mm256_alignr_epi8((__m256i)value, halves, 14);
}

/* Lanes 0-3 and 8-11, or the others, which is the order that packus_epi32 undoes. */
STEP __m256 half_as_floats(vector value, int offset, bool high)
{
    vector wide = high ? OP(unpackhi_epi16, value, all(0)) : OP(unpacklo_epi16, value, all(0));

    return _mm256_cvtepi32_ps(_mm256_add_epi32((__m256i)wide, _mm256_set1_epi32(offset)));
}

STEP void add_tap(struct sample *s, const struct neighbours *at, size_t tap)
{
    s->sum += OP(mulhrs_epi16, s->taps[tap], OF(at->weights[tap]));
    s->activity = OP(adds_epu16, s->activity, magnitude(s->taps[tap]));
}

/* All that does not depend on the pixel's earlier channels. */
STEP void begin(struct sample *s, const struct neighbours *at, struct strip_edge *edge,
                const struct strip_edge *top)
{
    vector w = OF(at->w), n = OF(at->n), nw = OF(at->nw);

    *edge = (struct strip_edge){
        .w = at->w[LANES - 1], .nw = at->nw[LANES - 1], .error_w = at->error_w[LANES - 1]};
    s->ne = from_above(w, all(top->w));
    s->nne = from_above(nw, all(top->nw));
    s->error_ne = from_above(OF(at->error_w), all(top->error_w));
    s->taps[0] = w - n;
    s->taps[1] = w + n - nw - nw;
    s->taps[2] = s->ne - n;
    s->taps[3] = w - OF(at->ww);
    s->taps[4] = n - OF(at->nn);
    s->taps[5] = s->ne - s->nne;
    s->taps[6] = OF(at->ww) - OF(at->nww);
    s->sum = s->activity = all(0);
    UNROLLED
    for (size_t tap = 0; tap < OWN_TAPS; tap++)
        add_tap(s, at, tap);
    vector near = OP(adds_epu16, OF(at->error_n), OF(at->error_w));
    s->noise =
        OP(adds_epu16, OP(adds_epu16, near, near), OP(adds_epu16, OF(at->error_ww), s->error_ne));
}

STEP void predict(struct sample *s, const struct kernel *k, const struct neighbours *at,
                  const vector *errors, size_t channel)
{
    UNROLLED
    for (size_t earlier = 0; earlier < channel; earlier++) {
        s->taps[OWN_TAPS + earlier] = errors[earlier];
        add_tap(s, at, OWN_TAPS + earlier);
    }
    vector sum = s->green + OF(at->n) + s->sum + s->sum;
    s->prediction = OP(min_epi16, OP(max_epi16, sum, k->lowest), k->highest);
    s->centre = shift_right(s->prediction + k->half, k->scale);
    s->flip = sign_of(s->prediction - shift_left(s->centre, k->scale));
}

STEP void choose_context(struct sample *s, const struct kernel *k, vector error_before, int first)
{
    vector noise =
        OP(adds_epu16, OP(adds_epu16, s->noise, magnitude(error_before)), s->activity >> 2);

    noise = (vector)_mm256_srl_epi16((__m256i)noise, k->scale);
    vector level = OP(packus_epi32, _mm256_srli_epi32((__m256i)half_as_floats(noise, 1, false), 22),
                      _mm256_srli_epi32((__m256i)half_as_floats(noise, 1, true), 22));
    s->contexts = (level + all(first - 2 * FLOAT_BIAS)) & k->busy;
}

/* The detour through memory is taken only for large residuals. */
STEP vector convert_tokens(vector values, struct photo_rans *rans, bool decoding)
{
    alignas(32) uint16_t stored[LANES];

    if (__builtin_expect(_mm256_testz_si256((__m256i)values, (__m256i)all(-LARGE_RESIDUAL)), 1))
        return values;
    OF(stored) = values;
    (decoding ? photo_rans_from_tokens : photo_rans_to_tokens)(rans, stored);
    return OF(stored);
}

STEP void encode(const struct sample *s, const struct kernel *k, vector samples,
                 struct photo_rans *rans)
{
    vector residual = ((s->centre - samples) ^ s->flip) - s->flip;

    residual = shift_right(shift_left(residual, k->spare_bits), k->spare_bits);
    vector values = ((residual + residual) ^ sign_of(residual)) & k->busy;
    OF(rans->next_key) = s->contexts << 8 | convert_tokens(values, rans, false);
    rans->next_key += LANES;
}

STEP void fetch_slots(struct sample *s, const struct kernel *k, const uint32_t *slots)
{
    __m128i contexts[] = {_mm256_castsi256_si128((__m256i)s->contexts),
                          _mm256_extracti128_si256((__m256i)s->contexts, 1)};

    UNROLLED
    for (size_t half = 0; half < 2; half++) {
        __m256i index = _mm256_slli_epi32(_mm256_cvtepu16_epi32(contexts[half]), SLOT_BITS) |
                        (k->states[half] & _mm256_set1_epi32(SLOTS - 1));

        s->slots[half] = _mm256_i32gather_epi32((const int *)slots, index, 4);
    }
}

STEP __m256i decode_eight(struct kernel *k, size_t half, __m256i slot)
{
    __m256i state = k->states[half], last_slot = _mm256_set1_epi32(SLOTS - 1);

    state = _mm256_srli_epi32(state, SLOT_BITS);
    state = _mm256_add_epi32(_mm256_mullo_epi32(state, _mm256_srli_epi32(slot, 20)),
                             _mm256_add_epi32(state, _mm256_srli_epi32(slot, 8) & last_slot));
    __m256i low = _mm256_cmpgt_epi32(_mm256_set1_epi32(LEAST_STATE), state);
    unsigned set = (unsigned)_mm256_movemask_ps((__m256)low);
    __m256i words = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)k->words));

    k->states[half] = _mm256_sllv_epi32(state, low & _mm256_set1_epi32(16)) |
                      _mm256_shuffle_epi8(words, (__m256i)OF(refills[set]));
    k->words += 2 * (size_t)__builtin_popcount(set);
    return slot & _mm256_set1_epi32(UINT8_MAX);
}

STEP vector decode(const struct sample *s, struct kernel *k, struct photo_rans *rans)
{
    __m256i first = decode_eight(k, 0, s->slots[0]), second = decode_eight(k, 1, s->slots[1]);
    vector values = (vector)_mm256_permute4x64_epi64(_mm256_packus_epi32(first, second), 0xd8);

    values = convert_tokens(values, rans, true);
    vector residual = values >> 1 ^ -(values & 1);
    return (s->centre + s->flip - (residual ^ s->flip)) & k->mask;
}

STEP void learn(const struct sample *s, const struct kernel *k, struct neighbours *at, vector error,
                size_t channel)
{
    __m256 gains = _mm256_set1_ps(GAIN);
    vector gain = OP(packus_epi32,
                     _mm256_cvttps_epi32(gains / half_as_floats(s->activity, GAIN_FLOOR, false)),
                     _mm256_cvttps_epi32(gains / half_as_floats(s->activity, GAIN_FLOOR, true)));
    vector bounded = OP(min_epi16, OP(max_epi16, error, -k->limit), k->limit);
    vector step = OP(mulhrs_epi16, gain, shift_left(bounded, k->to_step));

    UNROLLED
    for (size_t tap = 0; tap < OWN_TAPS + channel; tap++) {
        vector weights = OF(at->weights[tap]), gap = from_above(weights, weights) - weights;

        OF(at->weights[tap]) = weights + (vector)_mm256_srai_epi16((__m256i)gap, 1) +
                               (OP(mulhrs_epi16, s->taps[tap], step) << RATE_SHIFT);
    }
}

STEP void move_on(const struct sample *s, const struct kernel *k, struct neighbours *at,
                  vector scaled, vector error)
{
    OF(at->ww) = OF(at->w);
    OF(at->w) = choose(k->busy, scaled - s->green, choose(k->past_end, OF(at->w), s->ne));
    OF(at->nww) = OF(at->nw);
    OF(at->nw) = OF(at->n);
    OF(at->n) = s->ne;
    OF(at->nn) = s->nne;
    OF(at->error_ww) = OF(at->error_w);
    OF(at->error_w) = magnitude(error);
    OF(at->error_n) = s->error_ne;
}

/* A decoder waits long for its slots. Meanwhile the channel before learns, and the next begins. */
STEP void code_step(struct photo_model *model, struct kernel *k, const struct photo_block *block,
                    size_t step, struct photo_rans *rans, size_t count, bool decoding)
{
    struct neighbours *at = model->channels;
    struct strip_edge *edges = &block->edges[step * count], *tops = &edges[STRIP_LAG * count];
    vector green = {0}, errors[MOST_CHANNELS], steps = all((int)step + 1);
    struct sample channels[MOST_CHANNELS];

    k->past_end = OP(cmpgt_epi16, steps, OF(block->end));
    k->busy = OP(cmpgt_epi16, steps, OF(block->begin)) & ~k->past_end;
    begin(channels, at, edges, tops);
    UNROLLED
    for (size_t c = 0; c < count; c++) {
        struct sample *s = &channels[c];
        uint16_t *samples = &block->samples[(step * count + green_first(c, count)) * LANES];

        s->green = band_subtracts_green(c, count) ? green : all(0);
        predict(s, k, &at[c], errors, c);
        choose_context(s, k, c ? errors[c - 1] : all(0), photo_first_context(model, c));
        if (decoding)
            fetch_slots(s, k, rans->slots);
        if (c)
            learn(s - 1, k, &at[c - 1], errors[c - 1], c - 1);
        if (c + 1 < count)
            begin(s + 1, &at[c + 1], &edges[c + 1], &tops[c + 1]);
        if (decoding)
            OF(samples) = decode(s, k, rans);
        else
            encode(s, k, OF(samples), rans);
        vector scaled = shift_left(OF(samples), k->scale);
        green = c ? green : scaled;
        errors[c] = (scaled - s->prediction) & k->busy;
        move_on(s, k, &at[c], scaled, errors[c]);
    }
    learn(&channels[count - 1], k, &at[count - 1], errors[count - 1], count - 1);
}

STEP void code_steps(struct photo_model *model, struct kernel *k, const struct photo_block *block,
                     struct photo_rans *rans, bool decoding)
{
    UNROLLED
    for (size_t count = 1; count <= MOST_CHANNELS; count++)
        if (count == model->channel_count)
            for (size_t step = 0; step < block->steps; step++)
                code_step(model, k, block, step, rans, count, decoding);
}

FOR_AVX2 void photo_block_avx2(struct photo_model *model, const struct photo_block *block,
                               struct photo_rans *rans)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int to_full_scale = MOST_SCALE - (int)model->scale;
    struct kernel k = {
        .lowest = all(model->lowest),
        .highest = all(model->highest),
        .half = all(1 << model->scale >> 1),
        .mask = all(UINT16_MAX >> model->spare_bits),
        .limit = all(STEP_LIMIT >> to_full_scale),
        .scale = _mm_cvtsi32_si128((int)model->scale),
        .spare_bits = _mm_cvtsi32_si128((int)model->spare_bits),
        .to_step = _mm_cvtsi32_si128(8 + to_full_scale),
        .words = rans->words,
    };

    if (!rans->decoding) {
        code_steps(model, &k, block, rans, false);
        return;
    }
    pthread_once(&once, fill_refills);
    memcpy(k.states, rans->states, sizeof k.states);
    code_steps(model, &k, block, rans, true);
    memcpy(rans->states, k.states, sizeof k.states);
    rans->words = k.words;
}
#else
void photo_block_avx2(struct photo_model *model, const struct photo_block *block,
                      struct photo_rans *rans)
{
    photo_block_plain(model, block, rans);
}
#endif
