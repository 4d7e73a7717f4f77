#include "seeds.h"

#include <stdlib.h>

#include "base/machine.h"
#include "io/progress.h"

enum {
    BLOCK = 64 << 10,
    BATCH = 1024,      /* keys */
    CLOSE = 4096,      /* bytes */
    PADDED_SHARE = 64, /* a block may hold a padded tensor if one in so many values is zero */
};

struct scan {
    const struct index *index;
    const struct stored *input;
    uint64_t offset;
    struct buffer *seeds;
};

struct task {
    uint64_t offset;
    struct buffer seeds;
};

struct scratch {
    uint8_t bytes[BLOCK];
    uint16_t symbols[BLOCK];
    uint16_t places[BLOCK]; /* of the symbols that are left once the zeros are dropped */
};

/* The symbols of a block at one width and phase. */
struct view {
    const uint16_t *symbols, *places; /* the latter is NULL if no symbol is dropped */
    size_t count, width;
    uint64_t offset;
};

/* Small tensors lie among the others, so the last few seeds are tried. */
static bool add_seed(struct buffer *seeds, struct seed seed, size_t width)
{
    struct seed *all = seeds->data;

    for (size_t i = seeds->size / sizeof seed, tries = 8; i-- > 0 && tries-- > 0;)
        if (forms_have_same_values(all[i].form, seed.form) &&
            all[i].form.layout == seed.form.layout && seed.offset - all[i].offset < CLOSE &&
            (seed.offset - all[i].offset) % width == 0)
            return ++all[i].hits;
    return buffer_append(seeds, &seed, sizeof seed);
}

static inline uint64_t index_key(const uint16_t *symbols, size_t length)
{
    return key_relative(key_at(symbols, length), length);
}

static bool look_up(const struct index *index, const struct view *view, size_t at, size_t length,
                    struct buffer *seeds)
{
    const struct index_entry *matches[MOST_MATCHES];
    size_t place = view->places ? view->places[at] : at;
    uint16_t check = at + 2 * length <= view->count
                         ? index_check(key_at(view->symbols + at + length, length), length)
                         : 0;

    /* What has no zero has been seen before any were dropped. */
    size_t last = MIN(at + 2 * length, view->count) - 1;
    if (view->places && view->places[last] - place == last - at)
        return true;
    for (size_t i = index_find(index, index_key(view->symbols + at, length), matches); i-- > 0;) {
        struct seed seed = {view->offset + place * view->width, matches[i]->form, .hits = 1};

        seed.form.constant =
            view->width == 1 ? (uint8_t)(seed.form.constant + view->symbols[at]) : 0;
        if (value_types[seed.form.type].width == view->width &&
            (!seed.form.check || seed.form.check == check) && !add_seed(seeds, seed, view->width))
            return false;
    }
    return true;
}

/* The keys that pass each test are collected without a branch, which could not be predicted. */
KERNEL_BODY bool scan_keys(const struct index *index, const struct view *view, size_t length,
                           struct buffer *seeds)
{
    const uint16_t *symbols = view->symbols;

    for (size_t start = 0; start + length <= view->count; start += BATCH) {
        size_t end = MIN(start + BATCH, view->count - length + 1), sampled = 0, likely = 0;
        uint32_t places[BATCH];

        for (size_t at = start; at < end; at++) {
            places[sampled] = (uint32_t)at;
            sampled += key_is_sampled(index_key(symbols + at, length));
        }
        for (size_t i = 0; i < sampled; i++) {
            places[likely] = places[i];
            likely += bloom_has(index->filter, index_key(symbols + places[i], length));
        }
        for (size_t i = 0; i < likely; i++)
            if (!look_up(index, view, places[i], length, seeds))
                return false;
    }
    return true;
}

static bool scan_view(const struct index *index, const struct view *view, struct buffer *seeds)
{
    return view->width == 1 ? scan_keys(index, view, INTEGER_KEY, seeds)
                            : scan_keys(index, view, FLOAT_KEY, seeds);
}

/* Without its zeros a padded tensor has the keys of a dense one, wherever the padding lies. */
static bool scan_phase(const struct index *index, struct scratch *scratch, struct view view,
                       struct buffer *seeds)
{
    size_t kept = 0;

    if (!scan_view(index, &view, seeds))
        return false;
    if (symbols_count_zeros(view.symbols, view.count) * PADDED_SHARE < view.count)
        return true;
    for (size_t i = 0; i < view.count; i++) {
        uint16_t symbol = scratch->symbols[i];

        scratch->symbols[kept] = symbol;
        scratch->places[kept] = (uint16_t)i;
        kept += symbol != 0;
    }
    view.places = scratch->places;
    view.count = kept;
    return scan_view(index, &view, seeds);
}

static bool take_block(void *context, void *task, void *scratch, bool *more)
{
    struct scan *scan = context;

    (void)scratch;
    *more = scan->offset < scan->input->bytes;
    ((struct task *)task)->offset = scan->offset;
    scan->offset += BLOCK;
    return true;
}

static bool scan_block(void *context, void *item, void *memory)
{
    const struct scan *scan = context;
    struct task *task = item;
    struct scratch *scratch = memory;
    size_t size = (size_t)MIN(BLOCK, scan->input->bytes - task->offset);
    bool good = source_read_all(scan->input->source, scan->input->offset + task->offset,
                                scratch->bytes, size);

    task->seeds.size = 0;
    for (size_t width = 1; width <= sizeof(float); width *= 2)
        for (size_t phase = 0; good && scan->index->widths & width && phase < MIN(width, size);
             phase++) {
            struct view view = {scratch->symbols, .count = (size - phase) / width, .width = width,
                                .offset = task->offset + phase};

            symbols_of(width, scratch->bytes + phase, view.count, scratch->symbols);
            good = scan_phase(scan->index, scratch, view, &task->seeds);
        }
    progress_add(size / 2);
    return good;
}

static bool give_seeds(void *context, void *item)
{
    const struct task *task = item;

    return buffer_append(((struct scan *)context)->seeds, task->seeds.data, task->seeds.size);
}

static void release_task(void *task)
{
    buffer_free(&((struct task *)task)->seeds);
}

static uint64_t rank_of(struct form form)
{
    return (uint64_t)form.tensor << 16 | (uint64_t)form.type << 8 | form.constant;
}

static int compare_seeds(const void *first, const void *second)
{
    const struct seed *a = first, *b = second;

    if (!forms_have_same_values(a->form, b->form))
        return rank_of(a->form) < rank_of(b->form) ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

bool seeds_find(const struct index *index, const struct stored *input, int threads,
                struct buffer *seeds)
{
    struct scan scan = {index, input, .seeds = seeds};
    struct work work = {.take = take_block,
                        .run = scan_block,
                        .give = give_seeds,
                        .release_task = release_task,
                        .context = &scan,
                        .task_size = sizeof(struct task),
                        .scratch_size = sizeof(struct scratch),
                        .backlog = 16 * (size_t)threads};

    if (!workers_run(&work, threads))
        return false;
    if (seeds->size)
        qsort(seeds->data, seeds->size / sizeof(struct seed), sizeof(struct seed), compare_seeds);
    return true;
}
