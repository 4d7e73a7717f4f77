/* Values give keys of two kinds. A hash of a few of them, rounded, finds twins and casts. Bands of
 * comparisons between neighbours are a locality-sensitive hash: a small step changes few of those,
 * so that one band or another is likely to stay the same. */
#include "keys.h"

#include "base/hash.h"
#include "stats/convert.h"
#include "trial.h"
#include "wpk/codings/codings.h"

enum { RUNS = 8, RUN_LENGTH = 16, KEY_VALUES = RUNS * RUN_LENGTH, BANDS = 4 };
enum key_kind { BY_NAME, BY_BYTES, BY_F16, BY_BF16, BY_BAND };

static void add_key(struct keys *keys, unsigned kind, uint64_t shape, const void *bytes,
                    size_t size)
{
    keys->hashes[keys->count++] = hash_add(hash_add(hash_bytes(bytes, size), kind), shape);
}

/* A fine-tune may put a word before every name, or take one away, and may add rows. Bytes without a
 * type go by their size, and by their file's name without its folders. */
static void add_names(struct keys *keys, const struct regions *regions, const struct region *region)
{
    const char *name = region_text(regions, region->name), *dot = strchr(name, '.');

    if (region->type == UNTYPED) {
        name = *name ? name : region_text(regions, region->within);
        name = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
        add_key(keys, BY_NAME, ~region->size, name, strlen(name));
    } else {
        add_key(keys, BY_NAME, 0, name, strlen(name));
        if (dot)
            add_key(keys, BY_NAME, 0, dot + 1, strlen(dot + 1));
    }
    keys->by_name = keys->count;
}

static void add_floats(struct keys *keys, const struct region *region, const uint8_t *values)
{
    const struct float_type *type = float_type_named(number_types[region->type].name);
    const struct float_type *f16 = float_type_named("f16"), *bf16 = float_type_named("bf16");
    uint8_t converted[KEY_VALUES * sizeof(float)], bands[BANDS][KEY_VALUES / 2 / BANDS];
    uint64_t count = region_count(region);

    if (type != bf16) {
        convert_floats(type, values, KEY_VALUES, f16, converted);
        add_key(keys, BY_F16, count, converted, KEY_VALUES * f16->width);
    }
    if (type != f16) {
        convert_floats(type, values, KEY_VALUES, bf16, converted);
        add_key(keys, BY_BF16, count, converted, KEY_VALUES * bf16->width);
    }
    convert_floats(type, values, KEY_VALUES, float_type_named("f32"), converted);
    for (size_t i = 0; i < KEY_VALUES / 2; i++)
        bands[i % BANDS][i / BANDS] = float_of_bits(load_le32(converted + 8 * i)) <
                                      float_of_bits(load_le32(converted + 8 * i + 4));
    for (unsigned i = 0; i < BANDS; i++)
        add_key(keys, BY_BAND + i, count, bands[i], sizeof bands[i]);
}

static bool add_values(struct keys *keys, struct source *source, const struct region *region,
                       struct reference order)
{
    size_t unit = region_unit(region);
    uint64_t count = region_count(region);
    uint8_t values[KEY_VALUES * WIDEST_VALUE];

    if (region->type == UNTYPED || count < RUN_LENGTH)
        return true;
    for (size_t run = 0; run < RUNS; run++)
        if (!reference_read((struct referents){.original = source},
                            reference_after(order, run_start(count, RUN_LENGTH, run)), region->type,
                            RUN_LENGTH, values + run * RUN_LENGTH * unit))
            return false;
    if (is_float_type(&number_types[region->type]))
        add_floats(keys, region, values);
    else
        add_key(keys, BY_BYTES, count, values, KEY_VALUES * unit);
    return true;
}

bool keys_of_region(struct keys *keys, const struct regions *regions, const struct region *region)
{
    *keys = (struct keys){0};
    add_names(keys, regions, region);
    return add_values(keys, regions->source, region,
                      (struct reference){.source = region->offset, .type = region->type});
}

bool keys_of_transpose(struct keys *keys, const struct regions *regions,
                       const struct region *region)
{
    *keys = (struct keys){0};
    return region->row <= 1 || region->row == region_count(region) ||
           add_values(keys, regions->source, region,
                      (struct reference){.source = region->offset,
                                         .type = region->type,
                                         .rows = region_count(region) / region->row,
                                         .columns = region->row});
}
