/* A tensor is looked up by how it reads which bytes: first by their place, which finds aliases, and
 * then by the name of the row that they are a copy of. */
#include "ties.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "stats/roles.h"
#include "values.h"

enum key_kind { BY_PLACE, BY_ORIGINAL, BY_PART, KEY_KINDS };

struct index {
    struct intern_table keys;
    struct buffer targets; /* the number of the tensor that is written, for each key */
};

/* A transposed copy of a matrix reads in rows what its original reads in columns. Returns false if
 * the tensor is no such matrix. */
static bool transpose_strides(const struct tensor *tensor, struct layout *layout)
{
    if (layout->shape.rank != 2 || !layout_is_dense(layout) || tensor->offset != tensor->row.offset)
        return false;
    layout_pack(layout, tensor->strides ? NULL : (const uint8_t[]){1, 0});
    return true;
}

/* Leaves the key NULL if the tensor has none of that kind. */
static bool make_key(const struct tensor *tensor, enum key_kind kind, char **key)
{
    const struct row *row = &tensor->row;
    struct layout layout;

    layout_parse(&layout, tensor->shape, tensor->strides);
    if (kind == BY_ORIGINAL &&
        (!row->copy_of || (row->transposed && !transpose_strides(tensor, &layout))))
        return true;
    const char *strides = layout_strides_text(&layout);
    return (*key = text_format("%d %d %s %s %s %s %" PRIu64 " %s", kind == BY_PLACE,
                               tensor->big_endian, tensor->dtype, tensor->type, tensor->shape,
                               strides ? strides : "-",
                               tensor->offset - (kind == BY_PLACE ? 0 : row->offset),
                               kind == BY_PLACE      ? tensor->origin->address
                               : kind == BY_ORIGINAL ? row->copy_of
                                                     : row->part));
}

static struct tensor *find_target(const struct model *model, const struct index *index,
                                  const char *key)
{
    size_t number = key ? intern_lookup(&index->keys, key, strlen(key)) : SIZE_MAX;

    return !index->targets.data || number == SIZE_MAX
               ? NULL
               : &model->tensors[((size_t *)index->targets.data)[number]];
}

static bool add_key(struct index *index, const char *key, size_t target)
{
    size_t known = index->keys.count, number;

    return !key || (intern(&index->keys, key, strlen(key), &number) &&
                    (number < known || buffer_append(&index->targets, &target, sizeof target)));
}

/* A table may be stale or edited, and a name ambiguous. What is remote is not fetched for this, if
 * there are hashes. */
static bool confirm_copy(struct model *model, const struct tie_rules *rules,
                         const struct tensor *copy, const struct tensor *target, bool *equal)
{
    bool hashed =
        copy->row.hash && target->row.hash && !copy->row.transposed && !target->row.transposed;
    bool remote = !copy->origin->is_local || !target->origin->is_local;

    *equal = !hashed || strcmp(copy->row.hash, target->row.hash) == 0;
    return !*equal || !rules->compare || (hashed && remote) ||
           values_compare(&model->origins, target, copy, equal);
}

static bool tie(struct model *model, const struct tie_rules *rules, struct index *index,
                struct tensor *tensor)
{
    char *keys[KEY_KINDS] = {0};
    bool good = true;

    for (enum key_kind kind = 0; good && kind < KEY_KINDS; kind++)
        good = make_key(tensor, kind, &keys[kind]);
    struct tensor *target = find_target(model, index, keys[BY_PLACE]);
    bool equal = target;
    if (good && !target && (target = find_target(model, index, keys[BY_ORIGINAL])))
        good = confirm_copy(model, rules, tensor, target, &equal);
    if (equal && rules->allows(rules->context, tensor->name))
        tensor->tied_to = target;
    for (enum key_kind kind = 0; kind < KEY_KINDS; kind++) {
        good = good && add_key(index, keys[kind],
                               (size_t)((tensor->tied_to ? target : tensor) - model->tensors));
        free(keys[kind]);
    }
    return good;
}

/* The tensors of one row are neighbours, and have the same text for its part. */
static bool shares_row(const struct model *model, size_t number)
{
    const struct tensor *tensor = &model->tensors[number];

    return (number && tensor[-1].row.part == tensor->row.part) ||
           (number + 1 < model->count && tensor[1].row.part == tensor->row.part);
}

/* Loaders tie a head to the embedding, and never the reverse. So of each set of equal tensors, the
 * one that the others are most likely to be tied to is written. */
static void prefer_embeddings(struct model *model, const struct tie_rules *rules)
{
    struct tensor *tensors = model->tensors, *end = tensors + model->count;

    /* The first of each set comes to point at the best, which points at none. */
    for (struct tensor *tensor = tensors; tensor < end; tensor++) {
        if (!tensor->tied_to)
            continue;
        struct tensor *first = tensor->tied_to, *best = first->tied_to ? first->tied_to : first;
        if (role_tie_rank(tensor->name) > role_tie_rank(best->name) &&
            rules->allows(rules->context, first->name)) {
            best->tied_to = first;
            first->tied_to = tensor;
            tensor->tied_to = NULL;
        }
    }
    for (struct tensor *tensor = tensors; tensor < end; tensor++)
        if (tensor->tied_to && tensor->tied_to->tied_to)
            tensor->tied_to = tensor->tied_to->tied_to;
}

/* An empty tensor has no bytes to save. */
bool ties_find(struct model *model, const struct tie_rules *rules)
{
    struct index index = {0};
    bool good = true, has_copies = model->has_added_alias;

    for (size_t i = 0; i < model->count; i++)
        has_copies |= model->tensors[i].row.copy_of != NULL;
    for (size_t i = 0; good && i < model->count; i++)
        if (model->tensors[i].size && (has_copies || shares_row(model, i)))
            good = tie(model, rules, &index, &model->tensors[i]);
    prefer_embeddings(model, rules);
    intern_free(&index.keys);
    buffer_free(&index.targets);
    return good;
}
