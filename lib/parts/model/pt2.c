/* The archive of torch.export: a zip with FOLDER/archive_format. A storage is a member of raw
 * bytes, and FOLDER/data/weights/MODEL_weights_config.json, like its twin for constants, describes
 * the views:
 * {"config": {NAME: {"path_name": MEMBER, "use_pickle": false, "tensor_meta": {...}}}} */
#include <stdlib.h>

#include "base/text.h"
#include "parts/encoding/json.h"
#include "parts/model/torch.h"

/* By the ScalarType of the export schema. */
static const char *const dtypes[] = {
    [1] = "u8", "i8",         "i16",     "i32",     "i64",         "f16",
    "f32",      "f64",        "c32",     "c64",     "c128",        "bool",
    "bf16",     [28] = "u16", "f8_e4m3", "f8_e5m2", "f8_e4m3fnuz", "f8_e5m2fnuz"};

static const struct kind {
    const char *folder, *suffix;
} kinds[] = {{"/data/weights/", "_weights_config.json"},
             {"/data/constants/", "_constants_config.json"}};

struct config {
    struct listing *listing;
    struct checkpoint *checkpoint;
    const char *path;  /* of its member */
    int folder, model; /* the lengths of the two pieces before its suffix */
    bool prefixed;     /* the archive has several models, so each name starts with its model's */
};

static bool is_config(const char *path, const struct kind *kind)
{
    const char *folder = path + strcspn(path, "/");

    return strncmp(folder, kind->folder, strlen(kind->folder)) == 0 &&
           ends_with(folder + strlen(kind->folder), kind->suffix);
}

/* A size is {"as_int": 3}, unless it is symbolic. */
static bool read_int(const json_t *value, uint64_t *number)
{
    const json_t *integer = json_object_get(value, "as_int");

    *number = (uint64_t)json_integer_value(integer);
    return json_is_integer(integer) && *number <= INT64_MAX;
}

static bool read_dimensions(const json_t *list, struct dimensions *dimensions)
{
    bool good = json_is_array(list) && (dimensions->rank = json_array_size(list)) <= RANK_LIMIT;

    for (size_t i = 0; good && i < dimensions->rank; i++)
        good = read_int(json_array_get(list, i), &dimensions->sizes[i]);
    return good;
}

/* A tensor that is not understood leaves its member as it is, and so does one that was saved
 * without its values. */
static bool add_view(struct config *config, const char *name, const struct part *member,
                     const json_t *meta)
{
    uint64_t type = (uint64_t)json_integer_value(json_object_get(meta, "dtype")), first;
    struct view view = {.name = name, .dtype = type < LENGTH(dtypes) ? dtypes[type] : NULL};
    struct layout layout;

    if (!read_dimensions(json_object_get(meta, "sizes"), &layout.shape) ||
        !read_dimensions(json_object_get(meta, "strides"), &layout.strides) ||
        !read_int(json_object_get(meta, "storage_offset"), &first) ||
        layout.shape.rank != layout.strides.rank || (!member->unpacked && layout_span(&layout)))
        return true;
    view.storage = checkpoint_add_storage(config->checkpoint, member->name, view.dtype);
    return view.storage != SIZE_MAX &&
           checkpoint_add_view(config->checkpoint, view, first, &layout);
}

/* A subclass of Tensor is a checkpoint of its own, whose tensors get this name in front. */
static bool add_payload(struct config *config, const char *key, const json_t *payload)
{
    const char *file = json_string_value(json_object_get(payload, "path_name"));
    char *path = text_format("%.*s%s", config->folder, config->path, file ? file : "");
    char *name = text_format("%.*s%s%s", config->prefixed ? config->model : 0,
                             config->path + config->folder, config->prefixed ? "." : "", key);
    struct part *member = path && file ? listing_lookup(config->listing, path, strlen(path)) : NULL;
    bool good = path && name;

    if (good && member && json_is_true(json_object_get(payload, "use_pickle"))) {
        struct part labelled = *member;

        labelled.label = name;
        good = parts_replace(config->listing, member, labelled);
    } else if (good && member) {
        good = add_view(config, name, member, json_object_get(payload, "tensor_meta"));
    }
    free(path);
    free(name);
    return good;
}

/* Labelling a member moves its name, so the config's own path is a copy. */
static void read_config(struct config config, struct part *member, const struct kind *kind)
{
    struct container container;
    json_t *root = torch_zip_open(config.listing, member, &container)
                       ? json_at(&container, 0, container.size, member->name)
                       : NULL;
    char *path = duplicate(member->name);
    const char *key;
    json_t *payload;

    if (!root)
        torch_zip_note_fault(config.listing, member, &container);
    container_close(&container);
    if (container_check(&config.listing->container, path)) {
        config.path = path;
        config.folder = (int)(strcspn(path, "/") + strlen(kind->folder));
        config.model = (int)(strlen(path) - strlen(kind->suffix)) - config.folder;
        json_object_foreach(json_object_get(root, "config"), key, payload)
        {
            if (!container_check(&config.listing->container, add_payload(&config, key, payload)))
                break;
        }
    }
    json_decref(root);
    free(path);
}

void pt2_describe(struct listing *listing, bool big_endian)
{
    struct checkpoint checkpoint = {.big_endian = big_endian};
    struct config config = {.listing = listing, .checkpoint = &checkpoint};
    size_t models = 0;

    for (size_t i = 0; i < listing->count; i++)
        models += is_config(listing_part(listing, i)->name, &kinds[0]);
    config.prefixed = models > 1;
    for (const struct kind *kind = kinds; kind < kinds + LENGTH(kinds); kind++)
        for (size_t i = 0; i < listing->count && !listing->container.failed; i++)
            if (is_config(listing_part(listing, i)->name, kind))
                read_config(config, listing_part(listing, i), kind);
    if (!listing->container.failed)
        checkpoint_sort(&checkpoint);
    for (size_t i = 0; i < checkpoint.keys.count && !listing->container.failed; i++) {
        struct span path = interned(&checkpoint.keys, i);

        checkpoint_describe(&checkpoint, checkpoint_storage(&checkpoint, i), listing,
                            listing_lookup(listing, (const char *)path.bytes, path.size));
    }
    checkpoint_free(&checkpoint);
}
