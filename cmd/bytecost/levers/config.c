/* A model folder's own records, as transformers reads them: config.json, and the index of shards.
 */
#include <jansson.h>

#include "base/dtype.h"
#include "rewrite.h"

#define TIES "tie_word_embeddings"

/* NULL unless there is such a file, and it is JSON. */
static json_t *load(const struct file *file)
{
    return file && file->address ? json_load_file(file->address, 0, NULL) : NULL;
}

static const struct file *config_beside(const struct operand *operand, const struct file *file)
{
    return operand->is_folder && file ? file_at(operand, path_beside(file->path, "config.json"))
                                      : NULL;
}

bool has_config(const struct operand *operand, const struct file *file)
{
    return config_beside(operand, file);
}

/* Other libraries have a config.json too, and refuse keys that they do not know. */
static bool is_for_transformers(const json_t *config)
{
    return json_object_get(config, "model_type") || json_object_get(config, "architectures");
}

bool has_transformers_config(const struct operand *operand, const struct file *file)
{
    json_t *config = load(config_beside(operand, file));
    bool has = is_for_transformers(config);

    json_decref(config);
    return has;
}

static bool is_named(const char *name, const char *ending)
{
    return strcmp(name, ending) == 0 || ends_with(name, keep_text(".%s", ending));
}

static bool is_any_of(const char *name, const char *const *endings)
{
    while (*endings && !is_named(name, *endings))
        endings++;
    return *endings;
}

static bool are_tied_names(const char *name, const char *original)
{
    static const char *const heads[] = {"lm_head.weight",
                                        "proj_out.weight",
                                        "embed_out.weight",
                                        "vocab_projector.weight",
                                        "lm_head.decoder.weight",
                                        "predictions.decoder.weight",
                                        NULL};
    static const char *const embeddings[] = {"embed_tokens.weight",    "wte.weight",
                                             "word_embeddings.weight", "embed_in.weight",
                                             "shared.weight",          NULL};

    return (is_any_of(name, heads) && is_any_of(original, embeddings)) ||
           (is_named(name, "embed_tokens.weight") && is_named(original, "shared.weight")) ||
           (is_named(name, "predictions.decoder.bias") && is_named(original, "predictions.bias"));
}

/* Where the key is missing, the class of the model decides; records_update then writes it. */
bool config_ties(const struct operand *operand, const struct file *file, const char *name,
                 const char *original)
{
    json_t *config = are_tied_names(name, original) ? load(config_beside(operand, file)) : NULL;
    const json_t *stated = json_object_get(config, TIES);
    bool ties = (stated ? json_is_true(stated) : is_for_transformers(config)) &&
                !json_is_false(json_object_get(json_object_get(config, "text_config"), TIES));

    json_decref(config);
    return ties;
}

/* A causal mask has the shape 1x1xNxN. */
bool config_rebuilds(const struct operand *operand, const struct leaf *leaf)
{
    static const char *const masks[] = {"attn.bias", "attention.bias", "causal_mask", NULL};
    const char *shape = cell_name(operand->parts, (size_t)(leaf - operand->leaves), "shape");

    return is_any_of(leaf->part, masks) && starts_with(shape, "1x1x") &&
           shape_row(shape + 4) * shape_row(shape + 4) == shape_values(shape) &&
           has_transformers_config(operand, leaf->file);
}

/* With 15 digits 1e-05 stays as it was, but only 17 give back every number. */
static void add_json(struct lever *lever, const struct file *file, const json_t *json)
{
    char *text = keep(json_dumps(json, JSON_INDENT(2) | JSON_REAL_PRECISION(15)));
    json_t *again = json_loads(text, 0, NULL);

    if (!json_equal(json, again))
        text = keep(json_dumps(json, JSON_INDENT(2)));
    json_decref(again);
    text = keep_text("%s\n", text);
    steps_add(&lever->steps,
              (struct step){write_text, file->path, file, .input = file->address, .text = text});
    lever->size = lever->size + strlen(text) - file->stored;
}

/* The type in which transformers loads a file whose configuration names none. */
static const char *first_float_type(const struct file *file)
{
    static const char *const types[][2] = {
        {"f32", "float32"}, {"f16", "float16"}, {"bf16", "bfloat16"}, {"f64", "float64"}};
    const struct leaf *first = NULL;
    const char *type = NULL;

    for (const struct leaf *leaf = file->first; leaf < file->end; leaf++)
        for (size_t i = 0; leaf->dtype && i < LENGTH(types); i++)
            if (strcmp(leaf->dtype, types[i][0]) == 0 &&
                (!first || strcmp(leaf->part, first->part) < 0)) {
                first = leaf;
                type = types[i][1];
            }
    return type;
}

/* What the lever has done to the models beside a config.json. */
struct effect {
    const char *former_type; /* if it has changed a type */
    bool relies_on_ties;
};

static void add_effect(struct effect *effect, const struct operand *operand,
                       const struct step *step, const struct edit *edits)
{
    const struct file *file = step->replaces;

    for (const struct leaf *leaf = file->first; leaf < file->end; leaf++) {
        const struct edit *edit = &edits[leaf - operand->leaves];

        if (edit->format && !effect->former_type)
            effect->former_type = first_float_type(file);
        effect->relies_on_ties |=
            edit->tied ||
            (step->write && !file_is(file, "safetensors") && leaf->aliases &&
             config_ties(operand, file, tensor_names(NULL, leaf->aliases)->items[0], leaf->part));
    }
}

/* transformers 4 reads torch_dtype, and 5 dtype. */
static void update_config(struct lever *lever, const struct file *file, struct effect effect)
{
    json_t *config = effect.former_type || effect.relies_on_ties ? load(file) : NULL;
    bool needs_type = effect.former_type && !json_is_string(json_object_get(config, "dtype")) &&
                      !json_is_string(json_object_get(config, "torch_dtype"));
    bool needs_ties = effect.relies_on_ties && !json_object_get(config, TIES);

    if (is_for_transformers(config) && (needs_type || needs_ties)) {
        if (needs_type) {
            json_object_set_new(config, "dtype", json_string(effect.former_type));
            json_object_set_new(config, "torch_dtype", json_string(effect.former_type));
        }
        if (needs_ties)
            json_object_set_new(config, TIES, json_true());
        add_json(lever, file, config);
    }
    json_decref(config);
}

/* Takes what is dropped out of `map`, and returns the bytes of the shard's tensors that are left.
 */
static uint64_t update_shard(const struct operand *operand, const struct file *shard,
                             const struct edit *edits, json_t *map)
{
    uint64_t size = 0;

    for (const struct leaf *leaf = shard->first; leaf < shard->end; leaf++) {
        const struct edit *edit = edits ? &edits[leaf - operand->leaves] : &(struct edit){0};
        const struct strings *names =
            edit->dropped ? tensor_names(leaf->part, leaf->aliases) : NULL;

        for (size_t i = 0; names && i < names->count; i++)
            json_object_del(map, names->items[i]);
        size += leaf->role == ROLE_TYPED ? leaf->bytes - MIN(leaf->bytes, edit->saving) : 0;
    }
    return size;
}

static void update_index(const struct operand *operand, struct lever *lever,
                         const struct file *file, const struct edit *edits, const bool *replaced)
{
    json_t *index = load(file), *map = json_object_get(index, "weight_map"), *value;
    struct intern_table *seen = set_create();
    struct strings *shards = list_create();
    const char *name;
    uint64_t total = 0;
    bool changed = false;

    json_object_foreach(map, name,
                        value) if (json_is_string(value) &&
                                   set_add(seen, json_string_value(value)) == shards->count)
        list_add(shards, path_beside(file->path, json_string_value(value)));
    for (size_t i = 0; i < shards->count; i++) {
        const struct file *shard = file_at(operand, shards->items[i]);
        bool is_replaced = shard && replaced[shard - operand->files];

        changed |= is_replaced;
        total += shard ? update_shard(operand, shard, is_replaced ? edits : NULL, map) : 0;
    }
    json_object_set_new(json_object_get(index, "metadata"), "total_size",
                        json_integer((json_int_t)total));
    if (changed && json_object_size(map)) {
        add_json(lever, file, index);
    } else if (changed) {
        steps_add(&lever->steps, (struct step){.replaces = file});
        lever->size -= file->stored;
    }
    json_decref(index);
}

void records_update(const struct operand *operand, struct lever *lever, const struct edit *edits)
{
    struct effect *effects = keep_zeroed(operand->file_count, sizeof *effects);
    bool *replaced = keep_zeroed(operand->file_count, sizeof *replaced);
    const struct step *steps = lever->steps.items;

    for (const struct step *step = steps; step < steps + lever->steps.count; step++) {
        const struct file *config = config_beside(operand, step->replaces);

        if (step->replaces)
            replaced[step->replaces - operand->files] = true;
        if (config)
            add_effect(&effects[config - operand->files], operand, step, edits);
    }
    for (size_t i = 0; i < operand->file_count; i++) {
        const struct file *file = &operand->files[i];

        update_config(lever, file, effects[i]);
        if (!replaced[i] && ends_with(file->path, ".json") &&
            strstr(path_name(file->path), ".index."))
            update_index(operand, lever, file, edits, replaced);
    }
}
