/* The layers of an OCI or Docker image, and the files that later layers delete or replace. */
#include <strings.h>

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
    const char *slash = strrchr(blob, '/'), *own = slash ? slash + 1 : blob;

    return strcmp(name, own) == 0 ||
           (ends_with(name, ".tar") && strncmp(name, own, strlen(name) - strlen("tar")) == 0);
}

static void index_leaves(struct image *image)
{
    const struct operand *operand = image->operand;
    const char *lead = *image->root ? keep_text("%s" ADDRESS_SEPARATOR, image->root) : "";

    for (size_t i = 0, number; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        if (!starts_with(leaf->within, lead) || !leaf->within[strlen(lead)])
            continue;
        const char *rest = join(leaf->within + strlen(lead), ADDRESS_SEPARATOR, leaf->part);
        const char *blob = next_name(&rest), *entry = next_name(&rest);
        if (rest && is_unpacked(entry, blob))
            entry = next_name(&rest);
        blob += starts_with(blob, "./") ? 2 : 0;
        need(intern(&image->paths, blob, strlen(blob), &number));
        if (!image->layers[number].end)
            image->layers[number].first = i;
        image->layers[number].end = i + 1;
        if (leaf->file || rest)
            image->entries[i] = entry + (starts_with(entry, "./") ? 2 : *entry == '/');
    }
}

/* `hidden` has the files of later layers and what they delete, and with a slash at its end each
 * folder whose contents they delete. */
static bool is_hidden(const struct intern_table *hidden, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (intern_lookup(hidden, path, (size_t)(slash + 1 - path)) != SIZE_MAX)
            return true;
    return intern_lookup(hidden, path, strlen(path)) != SIZE_MAX;
}

static void hide(struct intern_table *hidden, const char *entry)
{
    const char *slash = strrchr(entry, '/'), *name = slash ? slash + 1 : entry;
    size_t number;

    if (strcmp(name, OPAQUE_WHITEOUT) == 0) {
        need(intern(hidden, entry, (size_t)(name - entry), &number));
    } else if (starts_with(name, WHITEOUT)) {
        const char *folder =
            keep_text("%.*s%s/", (int)(name - entry), entry, name + strlen(WHITEOUT));

        need(intern(hidden, folder, strlen(folder), &number) &&
             intern(hidden, folder, strlen(folder) - 1, &number));
    } else if (*name) {
        need(intern(hidden, entry, strlen(entry), &number));
    }
}

static void add_row(struct image *image, struct layer *layer, const char *blob)
{
    struct operand *operand = image->operand;
    const char *slash = strrchr(blob, '/'),
               *digest = starts_with(blob, "blobs/") ? slash + 1 : blob;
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
    rows_add(operand->layers, count_cell(layer->number), keep_text("%.*s", SHORT_DIGEST, digest),
             count_cell(files), count_cell(stored),
             percent_cell((double)stored, (double)operand->stored), count_cell(bytes));
}

static struct layer *find_layer(const struct image *image, const char *blob)
{
    size_t number = intern_lookup(&image->paths, blob, strlen(blob));

    return number == SIZE_MAX ? NULL : &image->layers[number];
}

static void stack_layers(struct image *image, const struct strings *blobs)
{
    struct intern_table hidden = {0};

    for (size_t i = 0; i < blobs->count; i++)
        if (!find_layer(image, blobs->items[i])->number)
            add_row(image, find_layer(image, blobs->items[i]), blobs->items[i]);
    for (size_t i = blobs->count; i-- > 0;) {
        const struct layer *layer = find_layer(image, blobs->items[i]);

        for (size_t j = layer->first; j < layer->end; j++) {
            image->visible[j] |= !image->entries[j] || !is_hidden(&hidden, image->entries[j]);
            image->operand->leaves[j].deleted = !image->visible[j];
        }
        for (size_t j = layer->first; j < layer->end; j++)
            if (image->entries[j])
                hide(&hidden, image->entries[j]);
    }
    intern_free(&hidden);
}

/* A manifest is JSON, of which only the order of the layers matters here: each string in an array
 * "layers" that names one of the image's containers, by its digest or by its path. */
static void read_manifest(struct image *image, const char *text)
{
    struct strings *blobs = NULL;

    for (const char *at = text, *end; *(at += strcspn(at, "\"]")); at = end + 1) {
        end = at;
        if (*at == ']') {
            if (blobs)
                stack_layers(image, blobs);
            blobs = NULL;
            continue;
        }
        for (end = ++at; *end && *end != '"'; end++)
            end += *end == '\\' && end[1];
        if (!*end)
            return;
        const char *word = keep_text("%.*s", (int)(end - at), at), *colon = strchr(word, ':');
        const char *blob =
            colon ? keep_text("blobs/%.*s/%s", (int)(colon - word), word, colon + 1) : word;
        if (strcasecmp(word, "layers") == 0 && end[1 + strspn(end + 1, " \t\r\n:")] == '[')
            blobs = list_create();
        else if (blobs && find_layer(image, blob))
            list_add(blobs, blob);
    }
}

static bool is_named(const struct leaf *leaf, const char *name)
{
    return starts_with(leaf->part + (starts_with(leaf->part, "./") ? 2 : 0), name);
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

    for (size_t i = 0; i < operand->leaf_count && !operand->is_remote; i++) {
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
    operand->layers = rows_create("layer digest files stored share_pct bytes");
    index_leaves(&image);
    read_manifests(&image);
    intern_free(&image.paths);
    if (!operand->layers->count)
        operand->layers = NULL;
}
