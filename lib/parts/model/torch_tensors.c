/* Finding the tensors in a checkpoint's pickle. They are known by their arguments and not by the
 * function that would rebuild them, so parameters, subclasses and whole modules need no code. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/dtype.h"
#include "base/text.h"
#include "parts/model/torch.h"

enum { DEEPEST = 1000, NAMES_LIMIT = 256 << 20 };

/* A storage's id is ("storage", class, key, device, count), and in the older format a view. */
enum { ID_CLASS = 1, ID_KEY, ID_COUNT = 4, ID_VIEW, VIEW_OFFSET = 1 };

/* A tensor's arguments. A dtype comes after them if its storage has no type. */
enum { STORAGE, OFFSET, SIZES, STRIDES, DTYPE = 6 };

static const struct {
    const char *name, *dtype;
} types[] = {
    {"FloatStorage", "f32"},
    {"HalfStorage", "f16"},
    {"BFloat16Storage", "bf16"},
    {"DoubleStorage", "f64"},
    {"LongStorage", "i64"},
    {"IntStorage", "i32"},
    {"ShortStorage", "i16"},
    {"CharStorage", "i8"},
    {"ByteStorage", "u8"},
    {"BoolStorage", "bool"},
    {"ComplexFloatStorage", "c64"},
    {"ComplexDoubleStorage", "c128"},
    {"QInt8Storage", "i8"},
    {"QUInt8Storage", "u8"},
    {"QInt32Storage", "i32"},
    {"QUInt4x2Storage", "u8"},
    {"QUInt2x4Storage", "u8"},
    {"UntypedStorage", "u8"},
    {"float8_e4m3fn", "f8_e4m3"},
    {"float8_e5m2", "f8_e5m2"},
    {"float8_e4m3fnuz", "f8_e4m3fnuz"},
    {"float8_e5m2fnuz", "f8_e5m2fnuz"},
    {"float8_e8m0fnu", "f8_e8m0"},
    {"complex32", "c32"},
    {"uint16", "u16"},
    {"uint32", "u32"},
    {"uint64", "u64"},
    {"bits16", "u16"},
    {"float32", "f32"},
    {"float16", "f16"},
    {"bfloat16", "bf16"},
    {"float64", "f64"},
    {"int8", "i8"},
    {"int16", "i16"},
    {"int32", "i32"},
    {"int64", "i64"},
    {"bool", "bool"},
};

struct search {
    struct checkpoint *checkpoint;
    struct pickle *pickle;
    struct container *container;
    struct buffer path; /* the keys so far, without a NUL */
    uint64_t names_size;
};

static const char *dtype_of(const struct search *search, struct value global)
{
    const char *name = global.kind == VALUE_GLOBAL ? pickle_text(search->pickle, global) : "";

    for (size_t i = 0; *name && i < LENGTH(types); i++)
        if (strcmp(types[i].name, name) == 0)
            return types[i].dtype;
    return NULL;
}

/* Returns the storage's number, or SIZE_MAX if the id is of something else. */
static size_t note_storage(struct search *search, struct value id)
{
    struct checkpoint *checkpoint = search->checkpoint;
    struct storage storage = {.dtype = dtype_of(search, pickle_at(search->pickle, id, ID_CLASS))};
    size_t known = checkpoint->keys.count, number;

    if (strcmp(pickle_text(search->pickle, pickle_at(search->pickle, id, 0)), "storage") != 0)
        return SIZE_MAX;
    const char *key = pickle_text(search->pickle, pickle_at(search->pickle, id, ID_KEY));
    return container_check(search->container,
                           intern(&checkpoint->keys, key, strlen(key), &number) &&
                               (number < known ||
                                buffer_append(&checkpoint->storages, &storage, sizeof storage)))
               ? number
               : SIZE_MAX;
}

/* Returns how many values lie from the first to the last. If that is not the number that the shape
 * has, as after expand() or in a slice of columns, the shape becomes that count. */
static uint64_t read_shape(const struct search *search, struct value arguments,
                           struct dimensions *dimensions)
{
    const struct pickle *pickle = search->pickle;
    const struct item *size = pickle_first(pickle, pickle_at(pickle, arguments, SIZES));
    const struct item *stride = pickle_first(pickle, pickle_at(pickle, arguments, STRIDES));
    uint64_t span = 1, step;

    for (; size && stride && !search->container->failed;
         size = pickle_next(pickle, size), stride = pickle_next(pickle, stride)) {
        dimensions_add(search->container, dimensions, size->value.data);
        if (__builtin_mul_overflow(size->value.data - 1, stride->value.data, &step) ||
            __builtin_add_overflow(span, step, &span))
            span = UNKNOWN;
    }
    uint64_t count = dimensions_bytes(dimensions, 8);
    if (count && count != span)
        *dimensions = (struct dimensions){.rank = 1, .sizes = {span}};
    return count ? span : 0;
}

static uint64_t in_bytes(uint64_t count, const char *dtype)
{
    return MIN(count, UINT64_C(1) << 56) * (dtype_bits(dtype) / 8);
}

/* Without `arguments`, it is a storage that was saved by itself. */
static void add_view(struct search *search, struct value persistent, const struct value *arguments)
{
    const struct pickle *pickle = search->pickle;
    struct buffer *views = &search->checkpoint->views;
    struct value id = pickle_at(pickle, persistent, 0);
    struct view view = {.storage = note_storage(search, id), .order = views->size / sizeof view};
    struct dimensions dimensions = {.rank = !arguments,
                                    .sizes = {pickle_at(pickle, id, ID_COUNT).data}};
    uint64_t first = pickle_at(pickle, pickle_at(pickle, id, ID_VIEW), VIEW_OFFSET).data,
             count = dimensions.sizes[0];

    if (view.storage == SIZE_MAX)
        return;
    if (arguments) {
        first += pickle_at(pickle, *arguments, OFFSET).data;
        count = read_shape(search, *arguments, &dimensions);
        view.dtype = dtype_of(search, pickle_at(pickle, *arguments, DTYPE));
    }
    view.dtype =
        view.dtype ? view.dtype : checkpoint_storage(search->checkpoint, view.storage)->dtype;
    view.offset = in_bytes(first, view.dtype);
    view.bytes = view.dtype ? in_bytes(count, view.dtype) : INT64_MAX;
    if (!container_limit(search->container, search->names_size += search->path.size, NAMES_LIMIT,
                         "bytes of names"))
        return;
    view.name = search->path.size
                    ? text_format("%.*s", (int)search->path.size, (char *)search->path.data)
                    : duplicate("tensor");
    view.shape = duplicate(dimensions_text(&dimensions));
    if (container_check(search->container,
                        view.name && view.shape && buffer_append(views, &view, sizeof view)))
        return;
    free(view.name);
    free(view.shape);
}

static bool is_tensor(const struct pickle *pickle, struct value value)
{
    return value.kind == VALUE_TUPLE &&
           pickle_at(pickle, value, STORAGE).kind == VALUE_PERSISTENT &&
           pickle_at(pickle, value, OFFSET).kind == VALUE_NUMBER &&
           pickle_at(pickle, value, SIZES).kind == VALUE_TUPLE &&
           pickle_at(pickle, value, STRIDES).kind == VALUE_TUPLE;
}

/* A whole module gets the names of its state_dict. */
static void add_key(struct search *search, struct value key)
{
    const char *text = pickle_text(search->pickle, key);
    char number[24];

    if (key.kind == VALUE_ARGUMENTS || key.kind == VALUE_STATE || strcmp(text, "_modules") == 0 ||
        strcmp(text, "_parameters") == 0 || strcmp(text, "_buffers") == 0)
        return;
    snprintf(number, sizeof number, "%" PRId64, (int64_t)key.data);
    text = key.kind == VALUE_NUMBER ? number : key.kind == VALUE_STRING || *text ? text : "?";
    if (search->path.size < NAME_LIMIT)
        container_check(search->container,
                        buffer_append(&search->path, ".", search->path.size > 0) &&
                            buffer_append(&search->path, text, strlen(text)));
}

/* How the items of a node are named. */
enum naming { BY_KEY, UNNAMED, PAIRS };

static enum naming naming_below(const struct search *search, struct value owner, enum naming own,
                                const struct item *item)
{
    const struct node *node = pickle_node(search->pickle, item->value);

    if (item->key.kind != VALUE_ARGUMENTS)
        return own == PAIRS && owner.kind == VALUE_TUPLE ? PAIRS : BY_KEY;
    const char *maker = pickle_text(search->pickle, pickle_node(search->pickle, owner)->maker);
    /* Python 2 gives an OrderedDict a list of pairs. */
    if (strcmp(maker, "OrderedDict") == 0)
        return PAIRS;
    return strncmp(maker, "_rebuild", strlen("_rebuild")) == 0 || (node && node->length == 1)
               ? UNNAMED
               : BY_KEY;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static void visit(struct search *search, struct value value, enum naming naming, int depth)
{
    const struct pickle *pickle = search->pickle;
    struct node *node = pickle_node(pickle, value);
    const struct item *item = pickle_first(pickle, value);
    size_t length = search->path.size;

    if (!node || node->visited ||
        !container_limit(search->container, (uint64_t)depth, DEEPEST, "levels in its pickle"))
        return;
    node->visited = true;
    if (value.kind == VALUE_PERSISTENT) {
        add_view(search, value, NULL);
        return;
    }
    if (is_tensor(pickle, value)) {
        add_view(search, item->value, &value);
        item = pickle_next(pickle, item);
    }
    for (; item && !search->container->failed; item = pickle_next(pickle, item)) {
        bool pair = naming == PAIRS && value.kind == VALUE_LIST;
        struct value child = pair ? pickle_at(pickle, item->value, 1) : item->value;

        if (!pickle_node(pickle, child))
            continue;
        if (pair || naming == BY_KEY)
            add_key(search, pair ? pickle_at(pickle, item->value, 0) : item->key);
        visit(search, child, naming_below(search, value, naming, item), depth + 1);
        search->path.size = length;
    }
}

static int by_place(const void *first, const void *second)
{
    const struct view *a = first, *b = second;

    if (a->storage != b->storage)
        return a->storage < b->storage ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

void checkpoint_read(struct checkpoint *checkpoint, struct pickle *pickle, struct value root,
                     const char *prefix)
{
    struct search search = {checkpoint, pickle, .container = pickle->container};

    container_check(search.container, buffer_append(&search.path, prefix, strlen(prefix)));
    visit(&search, root, BY_KEY, 0);
    buffer_free(&search.path);

    /* No key leads to a tensor that is itself a key. */
    for (size_t i = 0; i < pickle->items.size / sizeof(struct item) && !search.container->failed;
         i++) {
        struct value value = ((struct item *)pickle->items.data)[i].value;

        if (value.kind == VALUE_PERSISTENT)
            note_storage(&search, pickle_at(pickle, value, 0));
    }
    struct view *views = checkpoint->views.data;
    size_t count = checkpoint->views.size / sizeof *views;
    if (count > 1)
        qsort(views, count, sizeof *views, by_place);
    while (count-- && !search.container->failed) {
        checkpoint_storage(checkpoint, views[count].storage)->views = &views[count];
        checkpoint_storage(checkpoint, views[count].storage)->count++;
    }
}

void checkpoint_free(struct checkpoint *checkpoint)
{
    for (size_t i = 0; i < checkpoint->views.size / sizeof(struct view); i++) {
        free(((struct view *)checkpoint->views.data)[i].name);
        free(((struct view *)checkpoint->views.data)[i].shape);
    }
    intern_free(&checkpoint->keys);
    buffer_free(&checkpoint->storages);
    buffer_free(&checkpoint->views);
}
