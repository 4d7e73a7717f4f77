#include "tpk/profile.h"

#include <inttypes.h>

#include "error.h"
#include "mix/survey.h"
#include "tpk/chunks.h"
#include "tpk/race.h"

enum {
    ARRANGEMENTS_KEPT = 2,
    SCOUT_LEVEL = 6,  /* of the zstd that ranks the arrangements */
    SLOW = 500,       /* nanoseconds a byte: brotli-10 and brotli-11 */
    SLOW_MARGIN = 30, /* percent behind that they might make up */
    FINAL_MARGIN = 5, /* percent behind on the sample that still reaches the final */
};

_Static_assert(VARIANTS + (ARRANGEMENTS_KEPT + 1) * MOST_TPK_BACKENDS <= MOST_ENTRANTS,
               "the final must hold every plan");

struct search {
    const struct tpk_options *options;
    struct picture whole, sample;
    uint8_t grid;
    struct race scouts, heats, final;
};

static enum tpk_backend identify(const struct backend *backend)
{
    enum tpk_backend id = TPK_ZLIB;

    while (id < TPK_BACKENDS && tpk_codecs[id] != backend->codec)
        id++;
    return id;
}

bool tpk_check_options(struct tpk_options *options)
{
    struct backends *backends = &options->backends;
    bool maximum = options->profile == PROFILE_MAXIMUM, tiles = false;

    /* The likely winner goes first, so that the others can give up early. */
    if (!backends->count) {
        backends_add(backends, "zstd-19");
        backends_add(backends, maximum ? "maximum" : "balanced");
        if (maximum)
            backends_add(backends, "mix");
    }
    if (backends->count > MOST_TPK_BACKENDS)
        return fail("--backends takes at most %d", MOST_TPK_BACKENDS);
    for (const struct backend *one = backends->items; one < backends->items + backends->count;
         one++) {
        if (identify(one) == TPK_BACKENDS || one->variant)
            return fail("a .tpk file cannot hold %s; there are zlib-N, zstd-N, brotli-N and mix",
                        one->name);
        tiles |= identify(one) != TPK_MIX;
    }
    return tiles || (options->planar <= 0 && options->color <= COLOR_NONE) ||
           fail("mix has its own layout and colour transform");
}

/* A plan whose decoder would need too much gets smaller bounds, or stays out. */
static void enter(const struct search *search, struct race *race, struct plan plan)
{
    while (tpk_memory(&plan.header) > search->options->memory)
        if (!tpk_shrink(&plan.header))
            return;
    race_enter(race, &plan);
}

/* The window is that of zstd-19 or of brotli, or else just enough for the stream: brotli's holds
 * 16 bytes less than its size. */
static struct plan under(struct plan plan, const struct backend *backend)
{
    struct tpk_header *header = &plan.header;
    uint64_t needed = tpk_stream_size(header, header->shape.height) + 16;

    header->backend = identify(backend);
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
                         modes};
}

static bool is_slow(const struct backend *backend)
{
    return backend->codec->appetite(backend, 0).nanoseconds_a_byte > SLOW;
}

static void enter_mixed(const struct search *search, struct race *race)
{
    const struct shape *shape = &search->whole.shape;
    struct model_settings variants[VARIANTS];
    bool ranked = search->whole.ranks && ranks_pay(search->whole.ranks, shape);

    if (search->options->planar > 0 || search->options->color > COLOR_NONE)
        return;
    survey_variants(shape, search->grid, variants);
    for (size_t i = 0; i < VARIANTS; i++)
        enter(search, race,
              (struct plan){.header = {*shape, TPK_MIX, .ranked = ranked, .tile = variants[i].grid,
                                       .window_bits = variants[i].window_bits,
                                       .table_bits = variants[i].table_bits}});
}

/* Enters one arrangement under each of the general backends that are slow, or that are not. */
static void enter_tiles(const struct search *search, struct race *race, struct plan plan, bool slow)
{
    const struct backends *backends = &search->options->backends;

    for (const struct backend *one = backends->items; one < backends->items + backends->count;
         one++)
        if (identify(one) != TPK_MIX && is_slow(one) == slow)
            enter(search, race, under(plan, one));
}

static bool has_mix(const struct search *search)
{
    const struct backends *backends = &search->options->backends;

    for (size_t i = 0; i < backends->count; i++)
        if (identify(&backends->items[i]) == TPK_MIX)
            return true;
    return false;
}

/* Every arrangement, on the sample, under a quick backend. */
static bool scout(struct search *search)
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
                struct plan plan = under(arrangement(search, modes, planar, color),
                                         &(struct backend){&codec_zstd, .level = SCOUT_LEVEL});

                race_enter(&search->scouts, &plan);
            }
        }
    return race_run(&search->scouts);
}

static bool is_within(const struct entrant *entrant, const struct race *race, uint64_t percent)
{
    return 100 * entrant->size <= (100 + percent) * race_place(race, 0)->size;
}

static void enter_scouted(struct search *search, bool slow)
{
    for (size_t place = 0; place < ARRANGEMENTS_KEPT; place++)
        enter_tiles(search, &search->heats, race_place(&search->scouts, place)->plan, slow);
}

/* The best arrangements under the real backends, on the sample. Slow ones need a chance. */
static bool run_heats(struct search *search)
{
    struct race *heats = &search->heats;

    if (has_mix(search))
        enter_mixed(search, heats);
    size_t mixed = heats->count;
    enter_scouted(search, false);
    if (!race_run(heats))
        return false;
    bool chance = heats->count == mixed;
    for (size_t i = mixed; i < heats->count; i++)
        chance |= is_within(&heats->entrants[i], heats, SLOW_MARGIN);
    if (chance)
        enter_scouted(search, true);
    return race_run(heats);
}

static void enter_final(struct search *search, uint64_t margin)
{
    for (size_t place = 0; place < search->heats.count; place++)
        if (is_within(race_place(&search->heats, place), &search->heats, margin))
            race_enter(&search->final, &race_place(&search->heats, place)->plan);
}

/* The balanced plans always run in the final, so maximum is never the larger. If one of them wins,
 * the sample has misled, as it does when repeats lie far apart; then all are measured whole. */
static bool run_profile(struct search *search)
{
    const struct tpk_options *options = search->options;
    struct plan balanced = arrangement(search, MODES_BY_STRIP, options->planar, options->color);
    bool maximum = options->profile == PROFILE_MAXIMUM;
    struct race *final = &search->final;

    if (has_mix(search) && !picture_grid(&search->whole, &search->grid))
        return false;
    if (maximum && !(picture_sample(&search->sample, &search->whole, search->grid) &&
                     scout(search) && run_heats(search)))
        return false;
    enter_final(search, FINAL_MARGIN);
    size_t favourites = final->count;
    enter_tiles(search, final, balanced, false);
    if (!maximum) {
        enter_tiles(search, final, balanced, true);
        if (has_mix(search))
            enter_mixed(search, final);
    }
    if (!final->count)
        return fail("cannot be decoded in %" PRIu64 " bytes of memory; raise --max-memory",
                    options->memory);
    if (!race_run(final))
        return false;
    if (race_place(final, 0) >= final->entrants + favourites)
        enter_final(search, UINT16_MAX);
    return race_run(final);
}

bool tpk_pack(struct image *image, const struct tpk_options *options)
{
    struct search search = {.options = options, .final.final = true};

    search.scouts.picture = search.heats.picture = &search.sample;
    search.final.picture = &search.whole;
    bool good = picture_read(&search.whole, image) && run_profile(&search) &&
                chunks_write(&race_place(&search.final, 0)->plan.header,
                             race_place(&search.final, 0)->spool);
    race_close(&search.final);
    picture_free(&search.sample);
    picture_free(&search.whole);
    return good;
}
