/* The archive of torch.export: a zip with FOLDER/archive_format. A storage is a member of raw
 * bytes, and FOLDER/data/weights/MODEL_weights_config.json, like its twin for constants, describes
 * the views:
 * {"config": {NAME: {"path_name": MEMBER, "use_pickle": false, "tensor_meta": {...}}}} */
#include <stdlib.h>

#include "base/text.h"
#include "parts/encoding/json.h"
#include "parts/model/torch.h"

#define WEIGHTS "/data/weights/"

/* By the ScalarType of the export schema. */
static const char *const dtypes[] = {
    [1] = "u8", "i8",         "i16",     "i32",     "i64",         "f16",
    "f32",      "f64",        "c32",     "c64",     "c128",        "bool",
    "bf16",     [28] = "u16", "f8_e4m3", "f8_e5m2", "f8_e4m3fnuz", "f8_e5m2fnuz"};

struct config {
    struct listing *listing;
    struct checkpoint *checkpoint;
    const char *path; /* of its member */
    const struct kind *kind;
    bool prefixed; /* the archive has several models, so each name starts with its model's */
};

struct kind {
    const char *folder, *suffix; /* of a config's path, around the name of its model */
    bool (*add)(struct config *config, const char *name, const json_t *entry);
    const char *key; /* of the object that has the entries; NULL for the root */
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

/* The member `file` in a folder below the archive's own, or NULL. */
static struct part *find_payload(const struct config *config, const char *folder,
                                 const json_t *file)
{
    char *path = text_format("%.*s%s%s", (int)strcspn(config->path, "/"), config->path, folder,
                             json_is_string(file) ? json_string_value(file) : "");
    struct part *member = container_check(&config->listing->container, path)
                              ? listing_lookup(config->listing, path, strlen(path))
                              : NULL;

    free(path);
    return member;
}

/* For a member that is a checkpoint of its own, whose tensors get this name in front. */
static bool add_label(struct config *config, const char *name, struct part *member)
{
    struct part labelled = *member;

    labelled.label = name;
    return parts_replace(config->listing, member, labelled);
}

/* A subclass of Tensor is pickled. */
static bool add_exported(struct config *config, const char *name, const json_t *entry)
{
    struct part *member =
        find_payload(config, config->kind->folder, json_object_get(entry, "path_name"));

    if (member && json_is_true(json_object_get(entry, "use_pickle")))
        return add_label(config, name, member);
    return !member || add_view(config, name, member, json_object_get(entry, "tensor_meta"));
}

/* AOTInductor pickles every weight, and its entries are [MEMBER, SIZES, STRIDES, OFFSET]. Of
 * several views in one member it does not say which was saved, so that goes by its file. */
static bool add_compiled(struct config *config, const char *name, const json_t *entry)
{
    struct part *member = find_payload(config, WEIGHTS, json_array_get(entry, 0));

    return !member ||
           add_label(config, member->label ? json_string_value(json_array_get(entry, 0)) : name,
                     member);
}

static const struct kind kinds[] = {
    {WEIGHTS, "_weights_config.json", add_exported, "config"},
    {"/data/constants/", "_constants_config.json", add_exported, "config"},
    {"/data/aotinductor/", "/weights_config.json", add_compiled, NULL},
};

static bool add_entry(struct config *config, const char *key, const json_t *entry)
{
    size_t start = strcspn(config->path, "/") + strlen(config->kind->folder);
    size_t length = strlen(config->path) - strlen(config->kind->suffix) - start;
    char *name = text_format("%.*s%s%s", config->prefixed ? (int)length : 0, config->path + start,
                             config->prefixed ? "." : "", key);
    bool good = name && config->kind->add(config, name, entry);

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
        config.kind = kind;
        json_object_foreach(kind->key ? json_object_get(root, kind->key) : root, key, payload)
        {
            if (!container_check(&config.listing->container, add_entry(&config, key, payload)))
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
    size_t exported = 0, compiled = 0;

    for (size_t i = 0; i < listing->count; i++) {
        exported += is_config(listing_part(listing, i)->name, &kinds[0]);
        compiled += is_config(listing_part(listing, i)->name, &kinds[2]);
    }
    config.prefixed = MAX(exported, compiled) > 1;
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
