/* The state dicts in a checkpoint, and the keys that lead to them. */
#include "rewrite.h"

enum { LARGEST_STRAY = 64 << 10, STRAY_ONE_IN = 10 };

/* Scores, counters and random states are no model: a few tensors beside the dicts, or a dict of
 * scalars and integers. A small dict of weights, such as a head's, is one. */
static bool is_stray(const struct state_dict *dict, uint64_t largest)
{
    bool has_weights = false;

    for (size_t i = 0; i < dict->rows->count; i++)
        has_weights |= strchr(cell_name(dict->rows, i, "dtype"), 'f') &&
                       cell_size(dict->rows, i, "values") > 1;
    return dict->bytes < MIN(largest, LARGEST_STRAY) &&
           (!has_weights || (!*dict->prefix && dict->bytes < largest / STRAY_ONE_IN));
}

/* Views that interleave have no one key, and lie in the dict of the tensor before them. */
static const char *prefix_of(const struct leaf *leaf, const char *before)
{
    if (leaf->key && ends_with(leaf->part, leaf->key))
        return keep_text("%.*s", (int)(strlen(leaf->part) - strlen(leaf->key)), leaf->part);
    return starts_with(leaf->part, before) ? before : "";
}

static bool all_start_with(const struct rows *rows, const char *prefix)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct strings *names =
            tensor_names(cell_name(rows, i, "part"), cell(rows, i, "aliases"));

        for (size_t j = 0; cell(rows, i, "dtype") && j < names->count; j++)
            if (!starts_with(names->items[j], prefix))
                return false;
    }
    return true;
}

/* In training, DistributedDataParallel and torch.compile put their own words before the model's
 * names. Where the keys of a checkpoint were joined, only its words tell the dict. */
static void strip_wrappers(struct state_dict *dict, bool from_training)
{
    static const char *const wrappers[] = {"module.", "_orig_mod."};
    static const char *const joined[] = {"state_dict.", "model_state_dict.", "model."};

    for (size_t i = 0; from_training && !*dict->prefix && i < LENGTH(joined); i++)
        dict->prefix = all_start_with(dict->rows, joined[i]) ? joined[i] : "";
    for (size_t i = 0; *dict->prefix && i < 2 * LENGTH(wrappers); i++) {
        const char *longer = keep_text("%s%s", dict->prefix, wrappers[i % LENGTH(wrappers)]);

        dict->prefix = all_start_with(dict->rows, longer) ? longer : dict->prefix;
    }
}

size_t state_dicts_find(const struct operand *operand, const struct rows *rows, bool from_training,
                        struct state_dict found[MOST_STATE_DICTS], bool *left_out)
{
    struct state_dict *dicts = keep_zeroed(rows->count, sizeof *dicts);
    struct intern_table *prefixes = set_create();
    const char *prefix = "";
    uint64_t largest = 0;
    size_t count = 0;

    for (size_t i = 0; i < rows->count; i++) {
        const struct leaf *leaf = operand_leaf(operand, rows, i);

        if (leaf->role != ROLE_TYPED)
            continue;
        struct state_dict *dict = &dicts[set_add(prefixes, prefix = prefix_of(leaf, prefix))];
        if (!dict->rows)
            *dict = (struct state_dict){prefix, rows_like(rows, ""), 0};
        rows_copy(dict->rows, rows, i);
        dict->bytes += leaf->bytes;
        largest = MAX(largest, dict->bytes);
    }
    bool strays = false;
    for (struct state_dict *dict = dicts; dict < dicts + prefixes->count; dict++) {
        if (from_training && is_stray(dict, largest)) {
            strays = true;
        } else if (count == MOST_STATE_DICTS) {
            /* So many dicts are one model, nested by layer. */
            found[0] = (struct state_dict){"", (struct rows *)rows, 0};
            return 1;
        } else if (all_start_with(dict->rows, dict->prefix)) {
            found[count] = *dict;
            strip_wrappers(&found[count++], from_training);
        } else {
            return 0;
        }
    }
    *left_out |= strays;
    return count;
}
