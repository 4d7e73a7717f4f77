#include "index.h"

#include <stdlib.h>

#include "base/intern.h"
#include "io/progress.h"
#include "rarity.h"
#include "sliding.h"
#include "stats/digest.h"

enum {
    FEWEST_SAMPLES = 32,
    SMALL_TENSOR = 2048, /* values */
    MOST_TRIES = 256,    /* for one sample */
    /* A key with so much information is seldom in a file by chance. A float has more than its
     * symbol's bin shows. */
    RARE_INTEGERS = 40 * BIT,
    RARE_FLOATS = 30 * BIT,
    CHECK_BITS = 16 * BIT,
};

/* What is learnt of one tensor. */
struct survey {
    const struct tensor *tensor;
    uint32_t number;
    XXH128_hash_t digest;
    struct buffer entries;
};

/* Tries the keys that start from `from` to `to`, and adds the first that is rare. Failing that, it
 * adds the one that is rarest together with its check. */
static bool sample_key(struct survey *survey, struct form form, const struct layout *layout,
                       const struct rarity *rarity, const uint16_t *from, const uint16_t *to)
{
    size_t length = value_types[form.type].key_length;
    int rare = length == FLOAT_KEY ? RARE_FLOATS : RARE_INTEGERS, rarest = rare - 4 * BIT;
    struct index_entry entry = {0};

    for (; from < to && (!entry.key || entry.form.check); from++) {
        uint64_t key = key_gather(from, layout->at, length);

        if (!key_is_sampled(key_relative(key, length)))
            continue;
        uint64_t next = key_gather(from, layout->at + length, length);
        int alone = rarity_of_relative(rarity, key, length);
        int checked = alone + MIN(rarity_of_relative(rarity, next, length), CHECK_BITS);
        if (alone >= rare || checked > rarest) {
            entry = (struct index_entry){key_relative(key, length), form};
            entry.form.constant = length == FLOAT_KEY ? 0 : (uint8_t)-key;
            entry.form.check = alone >= rare ? 0 : index_check(next, length);
            rarest = checked;
        }
    }
    return !entry.key || buffer_append(&survey->entries, &entry, sizeof entry);
}

/* Fewer keys of integers start where a file's do. A small tensor gives all the keys that it can. */
static size_t spacing_for(uint64_t values, size_t length)
{
    size_t spacing = (size_t)MIN(VALUES_PER_SAMPLE, values / FEWEST_SAMPLES);

    return values <= SMALL_TENSOR ? 1 : length == FLOAT_KEY ? spacing : spacing / 3;
}

static bool sample_layout(struct survey *survey, struct form form, const struct layout *layout,
                          const struct rarity *rarity, const struct sliding *block)
{
    size_t length = value_types[form.type].key_length;
    size_t spacing = spacing_for(block->total, length);
    size_t starts = sliding_starts(block, layout, 2 * length);
    bool good = true;

    for (size_t at = 0; good && at < starts; at += spacing) {
        /* Even steps could all fall on odd rows, or on one column. */
        size_t from = at + (size_t)(splitmix64(block->first + at) % (spacing / 2 + 1));

        good = sample_key(survey, form, layout, rarity, block->symbols + MIN(from, starts),
                          block->symbols + MIN(MIN(from + MOST_TRIES, at + spacing), starts));
    }
    return good;
}

static bool sample_type(struct survey *survey, const struct value_type *type)
{
    struct layout layouts[MOST_LAYOUTS];
    size_t count = layouts_list(&survey->tensor->axes, type->key_length, layouts);
    struct form form = {survey->number & ((1 << 29) - 1),
                        .type = (unsigned)(type - value_types) & 7};
    struct sliding block;
    bool good = sliding_open(&block, survey->tensor, type, 0, layouts, count);

    while (good && sliding_next(&block)) {
        struct rarity rarity = {0};

        rarity_count(&rarity, block.symbols, block.count);
        rarity_finish(&rarity);
        for (form.layout = 0; good && form.layout < count; form.layout++)
            good = sample_layout(survey, form, &layouts[form.layout], &rarity, &block);
    }
    return sliding_close(&block) && good;
}

static bool add_to_digest(void *state, struct span bytes)
{
    return XXH3_128bits_update(state, bytes.bytes, bytes.size) == XXH_OK;
}

static bool digest_tensor(struct survey *survey)
{
    const struct stored *stored = &survey->tensor->stored;
    struct reader reader = {stored->source, stored->offset, stored->offset + stored->bytes,
                            .exact = true};
    XXH3_state_t *state = XXH3_createState();
    bool good = (state || fail_memory()) && XXH3_128bits_reset(state) == XXH_OK &&
                reader_drain(&reader, (struct sink){add_to_digest, state});

    if (good)
        survey->digest = XXH3_128bits_digest(state);
    XXH3_freeState(state);
    return good;
}

static uint64_t survey_memory(void *surveys, size_t number)
{
    return sliding_memory(((struct survey *)surveys)[number].tensor);
}

static bool survey_tensor(void *surveys, size_t number)
{
    struct survey *survey = (struct survey *)surveys + number;
    const struct tensor *tensor = survey->tensor;
    bool good = !tensor->type || digest_tensor(survey);

    for (size_t i = 0; good && tensor->type && i < TYPES; i++)
        good =
            !type_may_become(tensor->type, &value_types[i]) || sample_type(survey, &value_types[i]);
    return good || fail_reworded("%s: %s", tensor->name, error_cause());
}

/* The first tensor that had these bytes. */
struct firsts {
    struct intern_table keys;
    struct buffer tensors;
};

static bool find_first(struct firsts *firsts, const void *key, size_t size, size_t *tensor)
{
    size_t known = firsts->keys.count, number;

    if (!intern(&firsts->keys, key, size, &number) ||
        (number == known && !buffer_append(&firsts->tensors, tensor, sizeof *tensor)))
        return false;
    *tensor = ((size_t *)firsts->tensors.data)[number];
    return true;
}

/* A copy needs entries of its own only if it has another shape, and so other neighbours. */
static bool gather_entries(struct index *index, struct model *model, struct survey *surveys)
{
    struct firsts firsts = {0};
    bool good = true;

    for (size_t i = 0; good && i < model->count; i++) {
        struct tensor *tensor = model_tensor(model, i);
        size_t same_shape = i;

        if (!tensor->type)
            continue;
        uint64_t key[] = {surveys[i].digest.low64, surveys[i].digest.high64,
                          (uint64_t)(tensor->type - value_types),
                          hash_bytes(tensor->axes.items, tensor->axes.count * sizeof(struct axis))};
        good = find_first(&firsts, key, sizeof key - sizeof *key, &tensor->original) &&
               find_first(&firsts, key, sizeof key, &same_shape) &&
               (same_shape != i ||
                buffer_append(&index->entries, surveys[i].entries.data, surveys[i].entries.size));
        buffer_free(&surveys[i].entries);
        index->widths |= tensor->type->floats ? 2 | 4 : 1;
    }
    intern_free(&firsts.keys);
    buffer_free(&firsts.tensors);
    return good;
}

/* Also gives the empty slot that ends the search. */
static size_t probe(const struct index *index, uint64_t key, const struct index_entry **matches,
                    size_t *slot)
{
    const struct index_entry *entries = index->entries.data;
    size_t count = 0;

    for (*slot = splitmix64(key) % index->slot_count; index->slots[*slot];
         *slot = (*slot + 1) % index->slot_count)
        if (entries[index->slots[*slot] - 1].key == key)
            matches[count++] = &entries[index->slots[*slot] - 1];
    return count;
}

size_t index_find(const struct index *index, uint64_t key, const struct index_entry **matches)
{
    size_t slot;

    return probe(index, key, matches, &slot);
}

static bool fill_slots(struct index *index)
{
    const struct index_entry *entries = index->entries.data, *matches[MOST_MATCHES];
    size_t count = index->entries.size / sizeof *entries, slot;

    if (count >= UINT32_MAX / 2)
        return fail("the source has too many values");
    index->slot_count = 2 * count + 1;
    if (!(index->slots = allocate(index->slot_count, sizeof *index->slots)) ||
        !bloom_create(&index->filter, 2 * count + 4096))
        return false;
    for (size_t i = 0; i < count; i++) {
        bloom_add(index->filter, entries[i].key);
        if (probe(index, entries[i].key, matches, &slot) < MOST_MATCHES)
            index->slots[slot] = (uint32_t)i + 1;
    }
    return true;
}

bool index_build(struct index *index, struct model *model, struct budget budget)
{
    struct survey *surveys = allocate(model->count, sizeof *surveys);

    if (!surveys)
        return false;
    for (size_t i = 0; i < model->count; i++) {
        surveys[i] = (struct survey){model_tensor(model, i), .number = (uint32_t)i};
        progress_expect(surveys[i].tensor->stored.bytes);
    }
    bool good = workers_each_within(model->count, budget, survey_memory, survey_tensor, surveys) &&
                gather_entries(index, model, surveys) && fill_slots(index);
    for (size_t i = 0; i < model->count; i++)
        buffer_free(&surveys[i].entries);
    free(surveys);
    return good;
}

void index_release(struct index *index)
{
    buffer_free(&index->entries);
    free(index->slots);
    free(index->filter.words);
}
