/* Which file each leaf belongs to, and what kind of file that is. */
#include "bytecost/run/copies.h"
#include "io/address.h"
#include "io/file.h"
#include "operand.h"

/* From this share on, a model counts in telling one model from several. */
#define NOTABLE_SHARE 0.01

static const struct {
    size_t offset;
    const char *bytes;
    enum format format;
} signatures[] = {
    {0, "GGUF", FORMAT_GGUF},
    {4, "TFL3", FORMAT_TFLITE},
    {4, "ET1", FORMAT_OTHER_MODEL},
    {0, "\x93NUMPY", FORMAT_NUMPY},
    {0, "PK\3\4", FORMAT_ZIP},
    {0, "\x1f\x8b\x08", FORMAT_COMPRESSED},
    {0, "\x28\xb5\x2f\xfd", FORMAT_COMPRESSED},
    {0, "\xfd\x37zXZ", FORMAT_COMPRESSED},
    {0, "\x89WPK", FORMAT_COMPRESSED},
    {0, "\x89PNG", FORMAT_PNG},
};

/* `is_model` says that the file has tensors, which makes weaker signs enough. */
static enum format format_by_start(const char *address, bool is_model)
{
    struct source *source = file_open(copies_path(address));
    uint8_t head[16] = {0};
    size_t size = 0;

    if (source && source->seekable)
        source_read(source, 0, head, sizeof head, &size);
    source_close(source);
    if (is_model && head[8] == '{' && !head[7])
        return FORMAT_SAFETENSORS;
    for (size_t i = 0; i < LENGTH(signatures); i++)
        if (span_has_at((struct span){head, size}, signatures[i].offset, signatures[i].bytes,
                        strlen(signatures[i].bytes)))
            return signatures[i].format;
    if (is_model)
        return head[0] == 0x80 ? FORMAT_TORCH : head[0] == 0x08 ? FORMAT_ONNX : FORMAT_OTHER_MODEL;
    return head[0] == 'P' && head[1] >= '1' && head[1] <= '7' && head[2] &&
                   strchr(" \t\r\n", head[2])
               ? FORMAT_NETPBM
               : FORMAT_OTHER;
}

/* What a leaf tells of the container that holds it. The last in the order of the enum wins. */
static enum format format_by_leaf(const struct leaf *leaf)
{
    if (leaf->role == ROLE_TYPED)
        return FORMAT_OTHER_MODEL;
    /* A checkpoint without tensors, such as a scheduler's, is still one file. */
    if (*leaf->within && ends_with(leaf->part, "/.data/serialization_id"))
        return FORMAT_ZIP;
    if (strcmp(leaf->part, "IDAT") == 0)
        return FORMAT_PNG;
    return strcmp(leaf->part, ".shstrtab") == 0 || strcmp(leaf->part, ".text") == 0 ? FORMAT_ELF
                                                                                    : FORMAT_OTHER;
}

/* The containers, by their `within`. Those of FORMAT_OTHER are archives. */
struct containers {
    struct intern_table paths;
    enum format *formats;
};

static enum format format_of(const struct containers *containers, const char *path, size_t length)
{
    size_t number = intern_lookup(&containers->paths, path, length);

    return number == SIZE_MAX ? FORMAT_OTHER : containers->formats[number];
}

/* The path of the outermost container that is no archive, or else of the leaf itself. */
static const char *path_of(const struct containers *containers, const struct leaf *leaf,
                           enum format *format)
{
    const char *within = leaf->within;

    for (size_t length = 0;;) {
        if ((*format = format_of(containers, within, length)))
            return within[length] ? keep_text("%.*s", (int)length, within) : within;
        if (!within[length])
            break;
        const char *next = strstr(within + length + 1, ADDRESS_SEPARATOR);
        length = next ? (size_t)(next - within) : strlen(within);
    }
    if (strcmp(leaf->part, "(whole)") == 0)
        return "";
    bool is_folder = !leaf->bytes && ends_with(leaf->part, "/");
    return leaf->role == ROLE_STRUCTURE || is_folder || strcmp(leaf->part, "(gap)") == 0
               ? NULL
               : join(within, ADDRESS_SEPARATOR, leaf->part);
}

static bool holds_part(const struct operand *operand, const struct file *file, const char *suffix)
{
    for (size_t i = 0; i < operand->leaf_count; i++)
        if (operand->leaves[i].file == file && ends_with(operand->leaves[i].part, suffix))
            return true;
    return false;
}

/* TorchScript, torch.export and torch.package are zips with a program in them. */
static enum format model_format(const struct operand *operand, const struct file *file)
{
    if (!file->address)
        return ends_with(file->path, ".onnx")     ? FORMAT_ONNX
               : ends_with(file->path, ".tflite") ? FORMAT_TFLITE
                                                  : FORMAT_OTHER_MODEL;
    enum format format = format_by_start(file->address, true);
    if (format != FORMAT_ZIP)
        return MAX(format, FORMAT_ONNX) == format ? format : FORMAT_OTHER_MODEL;
    if (ends_with(file->address, ".distcp") || holds_part(operand, file, "/constants.pkl") ||
        holds_part(operand, file, "/archive_format") ||
        holds_part(operand, file, "/extern_modules"))
        return FORMAT_OTHER_MODEL;
    return holds_part(operand, file, "/data.pkl") ? FORMAT_TORCH : FORMAT_NUMPY;
}

/* A shard or a folder's file is named by its own path; a member of a stored archive is not. */
static const char *address_on_disk(const struct operand *operand, const struct file *file,
                                   const struct leaf *leaf)
{
    const char *name = keep_text("%.*s", (int)address_root(leaf->name), leaf->name);

    if (operand->is_remote || operand->name[address_root(operand->name)])
        return NULL;
    if (!*file->path)
        return operand->name;
    return ends_with(name, file->path) && strcmp(name, operand->name) != 0 ? name : NULL;
}

static void assign_files(struct operand *operand, const struct containers *containers)
{
    struct intern_table paths = {0};

    operand->files = keep_zeroed(operand->leaf_count, sizeof *operand->files);
    for (size_t i = 0, number; i < operand->leaf_count; i++) {
        struct leaf *leaf = &operand->leaves[i];
        enum format format;
        const char *path = path_of(containers, leaf, &format);

        if (!path)
            continue;
        need(intern(&paths, path, strlen(path), &number));
        struct file *file = leaf->file = &operand->files[number];
        if (!file->path) {
            *file = (struct file){.path = path, .label = path, .format = format};
            file->address = address_on_disk(operand, file, leaf);
        }
        file->stored += leaf->stored;
        file->bytes += leaf->bytes;
        file->opaque += leaf->role == ROLE_OPAQUE ? leaf->stored : 0;
        file->damaged |= !leaf->measurable || cell(operand->parts, i, "error");
        file->parts++;
    }
    operand->file_count = paths.count;
    intern_free(&paths);
}

/* The tar that a compressed operand holds is no help in a name. */
static void shorten_labels(struct operand *operand)
{
    for (size_t i = 0; operand->format == FORMAT_COMPRESSED && i < operand->file_count; i++) {
        const char *rest = strstr(operand->files[i].path, ADDRESS_SEPARATOR);

        if (rest)
            operand->files[i].label = rest + strlen(ADDRESS_SEPARATOR);
    }
}

/* Most of it is tensors, and no two files have one of the same name, as is so for shards. */
static bool is_one_model(const struct operand *operand)
{
    const struct file **owners = keep_zeroed(operand->leaf_count, sizeof *owners);
    struct intern_table names = {0};
    uint64_t in_models = 0;
    bool repeats = false;

    for (size_t i = 0, number; i < operand->leaf_count && !repeats; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        if (!file_is_model(leaf->file))
            continue;
        in_models += leaf->stored;
        if (leaf->role != ROLE_TYPED ||
            (double)leaf->file->stored < NOTABLE_SHARE * (double)operand->stored)
            continue;
        need(intern(&names, leaf->part, strlen(leaf->part), &number));
        repeats = owners[number] && owners[number] != leaf->file;
        owners[number] = leaf->file;
    }
    intern_free(&names);
    return !repeats && in_models > operand->stored / 2;
}

void files_find(struct operand *operand)
{
    struct containers containers = {.formats =
                                        keep_zeroed(operand->leaf_count, sizeof(enum format))};
    bool is_local_file = !operand->is_folder && !operand->is_remote;

    operand->format = is_local_file ? format_by_start(operand->name, false) : FORMAT_OTHER;
    for (size_t i = 0, number; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];
        enum format format = format_by_leaf(leaf);

        if (!*leaf->within && (operand->is_folder || operand->format >= FORMAT_ONNX))
            format = operand->is_folder ? FORMAT_OTHER : FORMAT_OTHER_MODEL;
        else if (ends_with(*leaf->within ? leaf->within : operand->name, ".npz"))
            format = FORMAT_OTHER_MODEL;
        need(intern(&containers.paths, leaf->within, strlen(leaf->within), &number));
        containers.formats[number] = MAX(containers.formats[number], format);
    }
    assign_files(operand, &containers);
    intern_free(&containers.paths);

    for (struct file *file = operand->files; file < operand->files + operand->file_count; file++) {
        /* A file that is too small for a lever is not worth a look. */
        bool matters = file->stored >= operand->stored / 2000;

        if (file->format == FORMAT_OTHER_MODEL && matters)
            file->format = model_format(operand, file);
        else if (file->format == FORMAT_OTHER && file->address && file->bytes &&
                 format_by_start(file->address, false) == FORMAT_NETPBM)
            file->format = FORMAT_NETPBM;
        if (!*file->path && file->format)
            operand->format = file->format;
    }
    shorten_labels(operand);
    operand->is_one_model = is_one_model(operand);
}
