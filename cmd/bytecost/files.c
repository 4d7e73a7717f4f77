/* Which file each leaf belongs to, and what kind of file that is. */
#include "io/address.h"
#include "io/folder.h"
#include "operand.h"

/* From this share on, a model counts in telling one model from several. */
#define NOTABLE_SHARE 0.01

/* The parts of one pipeline, such as two text encoders, may repeat some names of tensors. Beyond
 * this share of the bytes, the files are versions of one model. */
#define REPEATED_SHARE 0.25

static const struct format unknown = {.name = ""};
static const struct format formats[] = {
    {"tar", .is_archive = true},
    {"ar", .is_archive = true},
    {"index", .is_archive = true},
    {"zip", .is_archive = true, .is_zip = true},
    {"gzip", .is_archive = true, .is_stream = true},
    {"zstd", .is_archive = true, .is_stream = true},
    {"xz", .is_archive = true, .is_stream = true},
    {"wpk", .is_archive = true, .is_stream = true},
    {.name = "elf"},
    {"png", .is_image = true},
    {"safetensors", .is_model = true, .rewritten = "safetensors"},
    {"gguf", .is_model = true, .rewritten = "gguf"},
    {"torch", .is_model = true, .rewritten = "safetensors"},
    {"npy", .is_model = true, .rewritten = "safetensors"},
    {"npz", .is_model = true, .rewritten = "safetensors", .is_zip = true},
    /* These hold a program too, or are a piece of something that does. */
    {"torchscript", .is_model = true},
    {"torchpackage", .is_model = true},
    {"pt2", .is_model = true},
    {"distcp", .is_model = true},
    {"onnx", .is_model = true},
    {"tflite", .is_model = true},
    {"pte", .is_model = true},
    {"ptd", .is_model = true},
    {"coreml", .is_model = true},
};

/* A format that partls opens, or NULL. */
static const struct format *opened_format(const char *name, size_t length)
{
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (strlen(formats[i].name) == length && memcmp(formats[i].name, name, length) == 0)
            return &formats[i];
    return NULL;
}

static const struct format *unopened_format(const char *name)
{
    struct format *format = keep_zeroed(1, sizeof *format);

    *format = (struct format){name, .is_image = strcmp(name, "netpbm") == 0};
    return format;
}

/* Takes the last piece off a path of parts, whose length is given. */
static size_t without_last(const char *path, size_t length)
{
    while (length && !starts_with(path + --length, ADDRESS_SEPARATOR))
        continue;
    return length;
}

/* The path of the outermost container that is no archive, or else of the leaf itself. NULL for what
 * is an archive's own. */
static const char *path_of(const struct leaf *leaf, const char *container, bool has_error,
                           const struct format **format)
{
    size_t length = strlen(leaf->within);
    const struct format *outermost = NULL;

    *format = &unknown;
    for (const char *at = container, *next; at; at = next ? next + strlen(ADDRESS_SEPARATOR) : 0) {
        next = strstr(at, ADDRESS_SEPARATOR);
        const struct format *one = opened_format(at, next ? (size_t)(next - at) : strlen(at));

        if (!next && (!one || has_error))
            *format = one ? &unknown : unopened_format(at);
        else if (outermost)
            length = without_last(leaf->within, length);
        else if (one && !one->is_archive)
            outermost = one;
    }
    if (outermost) {
        *format = outermost;
        return leaf->within[length] ? keep_text("%.*s", (int)length, leaf->within) : leaf->within;
    }
    if (strcmp(leaf->part, "(whole)") == 0)
        return "";
    bool is_folder = !leaf->bytes && ends_with(leaf->part, "/");
    return leaf->role == ROLE_STRUCTURE || is_folder || strcmp(leaf->part, "(gap)") == 0
               ? NULL
               : join(leaf->within, ADDRESS_SEPARATOR, leaf->part);
}

/* A shard or a folder's file is named by its own path; a member of a stored archive is not. */
static const char *address_on_disk(const struct operand *operand, const char *path,
                                   const struct leaf *leaf)
{
    if (!operand_has_bytes(operand))
        return NULL;
    if (!*path)
        return operand->name;
    const char *name = keep_text("%.*s", (int)address_root(leaf->name), leaf->name);
    return ends_with(name, path) && strcmp(name, operand->name) != 0 ? name : NULL;
}

static void assign_files(struct operand *operand)
{
    const struct rows *parts = operand->parts;

    operand->files = keep_zeroed(operand->leaf_count, sizeof *operand->files);
    for (size_t i = 0; i < operand->leaf_count; i++) {
        struct leaf *leaf = &operand->leaves[i];
        const struct format *format;
        const char *error = cell(parts, i, "error");
        const char *path = path_of(leaf, cell(parts, i, "container"), error, &format);

        if (!path)
            continue;
        struct file *file = leaf->file = &operand->files[set_add(&operand->file_paths, path)];
        if (!file->path)
            *file = (struct file){path, path, address_on_disk(operand, path, leaf), format,
                                  .first = leaf};
        file->end = leaf + 1;
        file->stored += leaf->stored;
        file->bytes += leaf->bytes;
        file->opaque += leaf->role == ROLE_OPAQUE ? leaf->stored : 0;
        file->damaged |= !leaf->measurable || error;
        file->has_settings |= cell_size(parts, i, "others") > 0;
        file->parts++;
    }
    operand->file_count = operand->file_paths.count;
}

const struct file *file_at(const struct operand *operand, const char *path)
{
    size_t number = intern_lookup(&operand->file_paths, path, strlen(path));

    return number == SIZE_MAX ? NULL : &operand->files[number];
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

const char *path_beside(const char *path, const char *name)
{
    return keep_text("%.*s%s", (int)(path_name(path) - path), path, name);
}

const char *model_of(const struct file *file)
{
    const char *name = path_name(file->path), *shard = strstr(name, "-of-");
    const char *end = strrchr(name, '.');

    while (shard && shard > name && *--shard != '-')
        continue;
    if (file_is(file, "onnx"))
        end = strchr(name, '.');
    end = shard ? shard : end ? end : name + strlen(name);
    return keep_text("%.*s %s", (int)(end - file->path), file->path, file->format->name);
}

/* Shards of one model have no tensor's name in common. */
static void count_models(struct operand *operand)
{
    const struct file **owners = keep_zeroed(operand->leaf_count, sizeof *owners);
    struct intern_table names = {0};
    uint64_t in_models = 0, repeated = 0;

    for (size_t i = 0; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        if (!file_is_model(leaf->file))
            continue;
        in_models += leaf->stored;
        if (leaf->role != ROLE_TYPED ||
            (double)leaf->file->stored < NOTABLE_SHARE * (double)operand->stored)
            continue;
        size_t number = set_add(&names, leaf->part);
        repeated += owners[number] && owners[number] != leaf->file ? leaf->stored : 0;
        owners[number] = leaf->file;
    }
    intern_free(&names);
    operand->is_one_model = !repeated && in_models > operand->stored / 2;
    operand->is_collection =
        operand->is_cache || (double)repeated > REPEATED_SHARE * (double)in_models;
}

void files_find(struct operand *operand)
{
    const char *container = operand->is_folder ? "" : cell_name(operand->parts, 0, "container");
    const struct format *outermost = opened_format(container, strcspn(container, ":"));

    assign_files(operand);
    const struct file *itself = file_at(operand, "");
    operand->format = itself ? itself->format : outermost ? outermost : &unknown;
    for (struct file *file = operand->files; file < operand->files + operand->file_count; file++) {
        const char *rest = strstr(file->path, ADDRESS_SEPARATOR);
        const char *snapshots = strstr(file->path, "snapshots/");

        /* The tar that a compressed operand holds is no help in a name. */
        if (rest && operand->format->is_stream)
            file->label = rest + strlen(ADDRESS_SEPARATOR);
        if (snapshots && file->address && file_is_model(file))
            operand->is_cache |= is_folder(keep_text("%s/%.*sblobs", operand->name,
                                                     (int)(snapshots - file->path), file->path));
    }
    count_models(operand);
}
