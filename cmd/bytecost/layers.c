/* The layers of an OCI or Docker image, and the files that later layers delete or replace. */
#include <jansson.h>

#include "bytecost/run/copies.h"
#include "io/address.h"
#include "operand.h"

enum { LARGEST_MANIFEST = 256 << 10, MOST_MANIFESTS = 1024, SHORT_DIGEST = 12 };

#define WHITEOUT ".wh."
#define OPAQUE_WHITEOUT ".wh..wh..opq"

struct layer {
    size_t first, end; /* its leaves */
    size_t number;     /* from 1, once a manifest has named it */
};

struct image {
    struct operand *operand;
    const char *root;          /* the `within` of the image's own files */
    struct intern_table paths; /* of the containers among those */
    struct layer *layers;
    const char **entries; /* for each leaf, its path in its layer, or NULL */
    bool *visible;        /* for each leaf, whether some manifest leaves it in place */
};

/* Cuts the next name off a path of parts, and returns NULL if there is none. */
static const char *next_name(const char **path)
{
    const char *start = *path, *end = start ? strstr(start, ADDRESS_SEPARATOR) : NULL;

    *path = end ? end + strlen(ADDRESS_SEPARATOR) : NULL;
    return end ? keep_text("%.*s", (int)(end - start), start) : start;
}

/* The part of a compressed layer is named as its file, perhaps with another suffix. */
static bool is_unpacked(const char *name, const char *blob)
{
    const char *own = path_name(blob);

    return strcmp(name, own) == 0 ||
           (ends_with(name, ".tar") && strncmp(name, own, strlen(name) - strlen("tar")) == 0);
}

static const char *from_root(const char *entry)
{
    return entry + (starts_with(entry, "./") ? 2 : *entry == '/');
}

static void index_leaves(struct image *image)
{
    const struct operand *operand = image->operand;
    const char *lead = *image->root ? keep_text("%s" ADDRESS_SEPARATOR, image->root) : "";

    for (size_t i = 0; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        if (!starts_with(leaf->within, lead) || !leaf->within[strlen(lead)])
            continue;
        const char *rest = join(leaf->within + strlen(lead), ADDRESS_SEPARATOR, leaf->part);
        const char *blob = next_name(&rest), *entry = next_name(&rest);
        if (rest && is_unpacked(entry, blob))
            entry = next_name(&rest);
        size_t number = set_add(&image->paths, from_root(blob));
        if (!image->layers[number].end)
            image->layers[number].first = i;
        image->layers[number].end = i + 1;
        if (leaf->file || rest || ends_with(entry, "/"))
            image->entries[i] = from_root(entry);
    }
}

/* `hidden` has the files of later layers and what they delete, and with a slash at its end each
 * folder whose contents they delete. */
static bool is_hidden(const struct intern_table *hidden, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (intern_lookup(hidden, path, (size_t)(slash + 1 - path)) != SIZE_MAX)
            return true;
    return set_has(hidden, path) || set_has(hidden, "");
}

/* Only a folder merges with what a lower layer has at its path. Anything else replaces that. */
static void hide(struct intern_table *hidden, const char *entry)
{
    const char *name = path_name(entry);
    size_t number;

    for (const char *slash = entry; (slash = strchr(slash, '/')); slash++)
        need(intern(hidden, entry, (size_t)(slash - entry), &number));
    if (strcmp(name, OPAQUE_WHITEOUT) == 0) {
        set_add(hidden, path_beside(entry, ""));
    } else if (*name) {
        const char *path =
            starts_with(name, WHITEOUT) ? path_beside(entry, name + strlen(WHITEOUT)) : entry;

        set_add(hidden, path);
        set_add(hidden, keep_text("%s/", path));
    }
}

/* That of its unpacked tar, from the first of its leaves, which is a header of that tar. */
static const char *layer_address(const struct leaf *first, const char *blob)
{
    return strstr(first->name, blob) ? first->name
                                     : keep_text("%s" ADDRESS_SEPARATOR "%s", first->name, blob);
}

static void add_row(struct image *image, struct layer *layer, const char *blob)
{
    struct operand *operand = image->operand;
    const char *digest = starts_with(blob, "blobs/") ? path_name(blob) : blob;
    uint64_t stored = 0, bytes = 0, files = 0;
    const struct file *last = NULL;

    layer->number = operand->layers->count + 1;
    for (size_t i = layer->first; i < layer->end; i++) {
        struct file *file = operand->leaves[i].file;

        stored += operand->leaves[i].stored;
        bytes += operand->leaves[i].bytes;
        if (!file || file == last || !image->entries[i])
            continue;
        const char *inside = strstr(file->path, image->entries[i]);
        file->label = keep_text("layer %zu: %s", layer->number, inside ? inside : file->path);
        files++;
        last = file;
    }
    const char *address = layer_address(&operand->leaves[layer->first], blob);
    operand->has_compressed_layers |=
        strstr(address, keep_text("%s" ADDRESS_SEPARATOR, blob)) != NULL;
    rows_add(operand->layers, count_cell(layer->number), keep_text("%.*s", SHORT_DIGEST, digest),
             count_cell(files), count_cell(stored),
             percent_cell((double)stored, (double)operand->stored), count_cell(bytes), address);
}

static struct layer *find_layer(const struct image *image, const char *blob)
{
    size_t number = intern_lookup(&image->paths, blob, strlen(blob));

    return number == SIZE_MAX ? NULL : &image->layers[number];
}

static void stack_layers(struct image *image, const struct strings *blobs)
{
    struct intern_table hidden = {0}, linked = {0};

    for (size_t i = 0; i < blobs->count; i++)
        if (!find_layer(image, blobs->items[i])->number)
            add_row(image, find_layer(image, blobs->items[i]), blobs->items[i]);
    for (size_t i = blobs->count; i-- > 0;) {
        const struct layer *layer = find_layer(image, blobs->items[i]);

        /* Backwards, since a hard link comes after the file that it keeps alive. */
        for (size_t j = layer->end; j-- > layer->first;) {
            struct leaf *leaf = &image->operand->leaves[j];
            const char *entry = image->entries[j];
            bool visible = !entry || ends_with(entry, "/") || !is_hidden(&hidden, entry) ||
                           set_has(&linked, entry);

            if (visible && leaf->link)
                set_add(&linked, from_root(leaf->link));
            leaf->deleted = !(image->visible[j] |= visible);
        }
        for (size_t j = layer->first; j < layer->end; j++)
            if (image->entries[j])
                hide(&hidden, image->entries[j]);
    }
    intern_free(&hidden);
    intern_free(&linked);
}

/* OCI names a layer by its digest, and `docker save` by its path. */
static void read_layers(struct image *image, const json_t *layers)
{
    struct strings *blobs = list_create();

    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *layer = json_array_get(layers, i);
        const char *digest = json_string_value(json_object_get(layer, "digest"));
        const char *colon = digest ? strchr(digest, ':') : NULL;
        const char *blob =
            colon ? keep_text("blobs/%.*s/%s", (int)(colon - digest), digest, colon + 1)
                  : json_string_value(layer);

        if (blob && find_layer(image, blob))
            list_add(blobs, blob);
    }
    stack_layers(image, blobs);
}

/* A blob that is no JSON is no manifest. */
static void read_manifest(struct image *image, const char *text)
{
    json_t *manifest = json_loads(text, 0, NULL);

    read_layers(image, json_object_get(manifest, "layers"));
    for (size_t i = 0; i < json_array_size(manifest); i++)
        read_layers(image, json_object_get(json_array_get(manifest, i), "Layers"));
    json_decref(manifest);
}

static bool is_named(const struct leaf *leaf, const char *name)
{
    return starts_with(from_root(leaf->part), name);
}

static void read_manifests(struct image *image)
{
    const struct operand *operand = image->operand;
    size_t count = 0;

    for (const struct leaf *leaf = operand->leaves; leaf < operand->leaves + operand->leaf_count;
         leaf++) {
        if (strcmp(leaf->within, image->root) != 0 || !leaf->measurable || !leaf->bytes ||
            leaf->bytes > LARGEST_MANIFEST ||
            !(is_named(leaf, "manifest.json") || is_named(leaf, "blobs/")) ||
            ++count > MOST_MANIFESTS)
            continue;
        struct source *source = source_open(copies_path(leaf->name));
        char *text = keep_zeroed((size_t)leaf->bytes + 1, 1);
        if (source && source_read_all(source, leaf->offset, text, (size_t)leaf->bytes))
            read_manifest(image, text);
        source_close(source);
    }
}

void layers_find(struct operand *operand)
{
    struct image image = {.operand = operand};

    for (size_t i = 0; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        if ((is_named(leaf, "oci-layout") || is_named(leaf, "manifest.json")) &&
            (!image.root || strlen(leaf->within) < strlen(image.root)))
            image.root = leaf->within;
    }
    if (!image.root)
        return;
    image.layers = keep_zeroed(operand->leaf_count, sizeof *image.layers);
    image.entries = keep_zeroed(operand->leaf_count, sizeof *image.entries);
    image.visible = keep_zeroed(operand->leaf_count, sizeof *image.visible);
    operand->layers = rows_create("layer digest files stored share_pct bytes name");
    index_leaves(&image);
    read_manifests(&image);
    intern_free(&image.paths);
    if (!operand->layers->count)
        operand->layers = NULL;
}
