#include "search.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "io/progress.h"
#include "mix/analyze.h"

enum {
    ARRANGEMENTS_KEPT = 2,
    LAYOUT_LEVEL = 6,     /* of the zstd that ranks the arrangements */
    SLOW = 500,           /* nanoseconds per byte: brotli-10 and brotli-11 */
    SLOW_MARGIN = 30,     /* percent behind that they might make up */
    FINAL_MARGIN = 5,     /* percent behind on the sample that still is packed whole */
    QUICK_FROM = 1 << 14, /* samples, below which the time to decode does not matter */
    FULL_HANDICAP = 10,   /* 1024ths that the full residual model must save over the quick one */
    RANKS_HANDICAP = 4,   /* and ranks over the values, in a shallow image */
    TRIAL_MEMORY = 256 << 20, /* what brotli-11 takes, which is the most */
};

_Static_assert(2 * (VARIANTS + 1) + (ARRANGEMENTS_KEPT + 1) * MOST_TPK_BACKENDS <= MOST_TRIALS,
               "the final pass must hold every plan");

static bool pack_plan(void *context, size_t number, struct sink sink)
{
    const struct pass *pass = context;

    return plan_pack(&pass->plans[number], pass->picture, sink);
}

/* With `keep`, each trial keeps its payload. */
static void pass_start(struct pass *pass, const struct picture *picture, struct budget budget,
                       bool keep)
{
    *pass = (struct pass){
        .picture = picture,
        .trials = {.pack = pack_plan, .context = pass, .budget = budget, .keep = keep}};
}

static bool is_same(const struct plan *a, const struct plan *b)
{
    uint8_t headers[2][TPK_HEADER_SIZE];

    tpk_write_header(&a->header, headers[0]);
    tpk_write_header(&b->header, headers[1]);
    return a->modes == b->modes && memcmp(headers[0], headers[1], TPK_HEADER_SIZE) == 0;
}

/* Does nothing if the pass has the plan already. */
static void pass_add(struct pass *pass, const struct plan *plan)
{
    struct trials *trials = &pass->trials;

    for (size_t i = 0; i < trials->count; i++)
        if (is_same(&pass->plans[i], plan))
            return;
    assert(trials->count < MOST_TRIALS);
    pass->plans[trials->count] = *plan;
    trials->items[trials->count++] =
        (struct trial){.handicap = plan->handicap, .memory = TRIAL_MEMORY};
}

static const struct plan *pass_ranked(const struct pass *pass, size_t rank)
{
    return &pass->plans[trials_ranked(&pass->trials, rank)];
}

static void enter(const struct search *search, struct pass *pass, struct plan plan)
{
    if (tpk_fit(&plan.header, search->options->memory))
        pass_add(pass, &plan);
}

/* The window is that of zstd-19 or of brotli, or else just enough for the stream: brotli's holds
 * 16 bytes less than its size. */
static struct plan with_backend(struct plan plan, const struct backend *backend)
{
    struct tpk_header *header = &plan.header;
    uint64_t needed = tpk_stream_size(header, header->shape.height) + 16;

    header->backend = tpk_backend_id(backend);
    header->level = (uint8_t)backend->level;
    header->window_bits = header->backend == TPK_ZLIB ? 15 : header->backend == TPK_ZSTD ? 23 : 22;
    while (needed <= (uint64_t)1 << (header->window_bits - 1) && tpk_shrink(header))
        continue;
    return plan;
}

static struct plan arrangement(const struct search *search, enum modes modes, int planar, int color)
{
    return (struct plan){{search->whole.shape, .planar = planar > 0,
                          .color = (enum color)MAX(color, 0), .tile = TPK_TILE},
                         .modes = modes};
}

static bool is_slow(const struct backend *backend)
{
    return backend->codec->encode_cost(backend, 0).nanoseconds_per_byte > SLOW;
}

static void enter_variants(const struct search *search, struct pass *pass, bool ranked,
                           unsigned handicap)
{
    const struct shape *shape = &search->whole.shape;
    struct plan plan = {.header = {*shape, TPK_MIX, .ranked = ranked, .table_bits = QUICK_MIX},
                        .handicap = handicap};
    bool quick = !search->grid && shape_row_samples(shape) * (uint64_t)shape->height >= QUICK_FROM;
    struct model_settings variants[VARIANTS];

    if (quick)
        enter(search, pass, plan);
    analyze_variants(shape, search->grid, variants);
    for (const struct model_settings *variant = variants; variant < variants + VARIANTS;
         variant++) {
        plan.header.tile = variant->grid;
        plan.header.window_bits = variant->window_bits;
        plan.header.table_bits = variant->table_bits;
        plan.handicap =
            handicap + (quick && !variant->candidates ? FULL_HANDICAP : analyze_handicap(variant));
        enter(search, pass, plan);
    }
}

/* A deep image with gaps is always ranked, and so is a palette under half full. A shallow image
 * with gaps is tried both ways. */
static void enter_mixed(const struct search *search, struct pass *pass)
{
    const struct picture *whole = &search->whole;
    uint32_t values = value_map_count(whole->map, whole->shape.maxval);
    bool gaps = value_map_may_pay(whole->map, &whole->shape);
    bool always = (gaps && whole->shape.maxval > 255) ||
                  (search->has_palette && values > 1 && values <= whole->shape.maxval / 2);

    if (search->options->planar > 0 || search->options->color > COLOR_NONE)
        return;
    if (!always)
        enter_variants(search, pass, false, 0);
    if (always || gaps)
        enter_variants(search, pass, true, always ? 0 : RANKS_HANDICAP);
}

/* Enters one arrangement under each of the general backends that are slow, or that are not. */
static void enter_tiles(const struct search *search, struct pass *pass, struct plan plan, bool slow)
{
    const struct backends *backends = &search->options->backends;

    for (const struct backend *one = backends->items; one < backends->items + backends->count;
         one++)
        if (tpk_backend_id(one) != TPK_MIX && is_slow(one) == slow)
            enter(search, pass, with_backend(plan, one));
}

/* Every arrangement, on the sample, under a quick backend. */
static bool run_layout_pass(struct search *search)
{
    const struct tpk_options *options = search->options;
    uint32_t channels = search->whole.shape.channels;

    for (int planar = 0; planar <= 1; planar++)
        for (int color = COLOR_NONE; color <= COLOR_YCOCG; color++) {
            if (options->planar == ANY ? planar && channels == 1 : planar != options->planar)
                continue;
            if (options->color == ANY ? color && channels < 3 : color != options->color)
                continue;
            for (enum modes modes = 0; modes < MODE_CHOICES; modes++) {
                struct plan plan =
                    with_backend(arrangement(search, modes, planar, color),
                                 &(struct backend){&codec_zstd, .level = LAYOUT_LEVEL});

                pass_add(&search->layout_pass, &plan);
            }
        }
    return trials_run(&search->layout_pass.trials);
}

/* Whether a trial is within so many percent of the best. */
static bool is_within(const struct trials *trials, size_t number, uint64_t percent)
{
    return 100 * trials->items[number].score <=
           (100 + percent) * trials->items[trials_ranked(trials, 0)].score;
}

static void enter_best_layouts(struct search *search, bool slow)
{
    for (size_t rank = 0; rank < ARRANGEMENTS_KEPT; rank++)
        enter_tiles(search, &search->sample_pass, *pass_ranked(&search->layout_pass, rank), slow);
}

/* The best arrangements under the real backends, on the sample. The slow backends are tried only if
 * a quick one comes close to the best. */
static bool run_sample_pass(struct search *search)
{
    struct trials *trials = &search->sample_pass.trials;

    if (tpk_tries_mix(search->options))
        enter_mixed(search, &search->sample_pass);
    size_t mixed = trials->count;
    enter_best_layouts(search, false);
    if (!trials_run(trials))
        return false;
    bool close = trials->count == mixed;
    for (size_t i = mixed; i < trials->count; i++)
        close |= is_within(trials, i, SLOW_MARGIN);
    if (close)
        enter_best_layouts(search, true);
    return trials_run(trials);
}

/* The sample settles whether mix takes ranks. */
static void enter_final(struct search *search, uint64_t margin)
{
    const struct trials *trials = &search->sample_pass.trials;
    const struct plan *best_mixed = NULL;

    for (size_t rank = 0; rank < trials->count; rank++) {
        const struct plan *plan = pass_ranked(&search->sample_pass, rank);
        bool mixed = plan->header.backend == TPK_MIX;

        best_mixed = mixed && !best_mixed ? plan : best_mixed;
        if (is_within(trials, trials_ranked(trials, rank), margin) &&
            (!mixed || plan->header.ranked == best_mixed->header.ranked))
            pass_add(&search->final_pass, plan);
    }
}

/* The balanced plans are always packed whole, so maximum is never the larger. If one of them wins,
 * the sample has misled, as it does when repeats lie far apart; then all are measured whole. */
static bool run_profile(struct search *search)
{
    const struct tpk_options *options = search->options;
    struct plan balanced = arrangement(search, MODES_BY_STRIP, options->planar, options->color);
    bool maximum = options->profile == PROFILE_MAXIMUM;
    struct pass *final = &search->final_pass;

    progress_expect(UNBOUNDED);
    if (tpk_tries_mix(search->options) && !picture_grid(&search->whole, &search->grid))
        return false;
    if (maximum && !(picture_sample(&search->sample, &search->whole, search->grid) &&
                     run_layout_pass(search) && run_sample_pass(search)))
        return false;
    enter_final(search, FINAL_MARGIN);
    size_t from_sample = final->trials.count;
    enter_tiles(search, final, balanced, false);
    if (!maximum) {
        enter_tiles(search, final, balanced, true);
        if (tpk_tries_mix(search->options))
            enter_mixed(search, final);
    }
    if (!final->trials.count)
        return fail("cannot be decoded in %" PRIu64 " bytes of memory; raise --max-memory",
                    options->memory);
    if (!trials_run(&final->trials))
        return false;
    if (trials_ranked(&final->trials, 0) >= from_sample)
        enter_final(search, UINT16_MAX);
    return trials_run(&final->trials);
}

bool search_run(struct search *search, struct image *image)
{
    struct budget budget = search->options->budget;

    search->has_palette = ranked_palette(image->metadata);
    pass_start(&search->layout_pass, &search->sample, budget, false);
    pass_start(&search->sample_pass, &search->sample, budget, false);
    pass_start(&search->final_pass, &search->whole, budget, true);
    if (!picture_read(&search->whole, image) || !run_profile(search))
        return false;
    search->winner = pass_ranked(&search->final_pass, 0);
    search->packed =
        search->final_pass.trials.items[search->winner - search->final_pass.plans].packed;
    return true;
}

void search_end(struct search *search)
{
    trials_close(&search->final_pass.trials);
    source_close(search->sample.spool);
    source_close(search->whole.spool);
    free(search->whole.map);
}
