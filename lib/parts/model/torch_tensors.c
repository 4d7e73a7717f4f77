/* Finding the tensors in a checkpoint's pickle. They are known by their arguments and not by the
 * function that would rebuild them, so parameters, subclasses and whole modules need no code. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "parts/model/torch.h"

enum { DEEPEST = 1000, NAMES_LIMIT = 256 << 20 };

/* Objects that are reached again may have this many items, and names beyond the pickle's size. */
enum { REVISIT_LIMIT = 1000000, SPARE_NAMES = 512 << 10 };

/* A storage's id is ("storage", class, key, device, count), and in the older format a view. */
enum { ID_CLASS = 1, ID_KEY, ID_COUNT = 4, ID_VIEW, VIEW_OFFSET = 1 };

/* A tensor's arguments. A dtype comes after them if its storage has no type, and then a dictionary
 * if its conj or neg bit is set. */
enum { STORAGE, OFFSET, SIZES, STRIDES, DTYPE = 6 };

/* An object that is reached again gives its tensors more names, unless it is part of a cycle. */
enum visit { UNVISITED, UNDER_WAY, HAS_TENSORS, FINISHED };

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

/* What holds for everything below an item. */
struct scope {
    size_t key_start; /* in the path */
    bool in_module;   /* whose keys together are one key of its state_dict */
    bool uncounted; /* its scalars describe a tensor or an object, as a state_dict's _metadata does
                     */
};

struct search {
    struct checkpoint *checkpoint;
    struct pickle *pickle;
    struct container *container;
    struct buffer path; /* the keys so far, without a NUL */
    struct scope scope;
    uint64_t names_size, revisits, cycles;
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
    const struct pickle *pickle = search->pickle;
    const char *dtype = dtype_of(search, pickle_at(pickle, id, ID_CLASS));

    if (strcmp(pickle_text(pickle, pickle_at(pickle, id, 0)), "storage") != 0)
        return SIZE_MAX;
    size_t number = checkpoint_add_storage(
        search->checkpoint, pickle_text(pickle, pickle_at(pickle, id, ID_KEY)), dtype);
    return container_check(search->container, number != SIZE_MAX) ? number : SIZE_MAX;
}

static void read_layout(const struct search *search, struct value arguments, struct layout *layout)
{
    const struct pickle *pickle = search->pickle;
    const struct item *size = pickle_first(pickle, pickle_at(pickle, arguments, SIZES));
    const struct item *stride = pickle_first(pickle, pickle_at(pickle, arguments, STRIDES));

    layout->shape.rank = layout->strides.rank = 0;
    for (; size && stride && !search->container->failed;
         size = pickle_next(pickle, size), stride = pickle_next(pickle, stride)) {
        dimensions_add(search->container, &layout->shape, size->value.data);
        dimensions_add(search->container, &layout->strides, stride->value.data);
    }
}

static const char *find_obstacle(const struct pickle *pickle, struct value id,
                                 struct value arguments)
{
    if (*pickle_text(pickle, pickle_at(pickle, id, ID_CLASS)) == 'Q')
        return "is quantized, and its scale and zero point lie elsewhere";
    if (pickle_at(pickle, arguments, DTYPE).kind == VALUE_DICT ||
        pickle_at(pickle, arguments, DTYPE + 1).kind == VALUE_DICT)
        return "is a conjugated or negated view of its values";
    return NULL;
}

/* Without `arguments`, it is a storage that was saved by itself. */
static void add_view(struct search *search, struct value persistent, const struct value *arguments)
{
    const struct pickle *pickle = search->pickle;
    struct value id = pickle_at(pickle, persistent, 0);
    struct view view = {.storage = note_storage(search, id),
                        .key_start = (uint32_t)search->scope.key_start};
    struct layout layout = {.shape = {.rank = 1, .sizes = {pickle_at(pickle, id, ID_COUNT).data}},
                            .strides = {.rank = 1, .sizes = {1}}};
    uint64_t first = pickle_at(pickle, pickle_at(pickle, id, ID_VIEW), VIEW_OFFSET).data;

    if (view.storage == SIZE_MAX)
        return;
    if (arguments) {
        first += pickle_at(pickle, *arguments, OFFSET).data;
        read_layout(search, *arguments, &layout);
        view.dtype = dtype_of(search, pickle_at(pickle, *arguments, DTYPE));
        view.obstacle = find_obstacle(pickle, id, *arguments);
    }
    view.dtype =
        view.dtype ? view.dtype : checkpoint_storage(search->checkpoint, view.storage)->dtype;
    if (!container_limit(search->container, search->names_size += search->path.size, NAMES_LIMIT,
                         "bytes of names") ||
        !container_check(search->container, buffer_append(&search->path, "", 1)))
        return;
    view.name = --search->path.size ? search->path.data : "tensor";
    container_check(search->container,
                    checkpoint_add_view(search->checkpoint, view, first, &layout));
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
    bool of_module = strcmp(text, "_modules") == 0 || strcmp(text, "_parameters") == 0 ||
                     strcmp(text, "_buffers") == 0;

    if (key.kind == VALUE_ARGUMENTS || key.kind == VALUE_STATE)
        return;
    if (!search->scope.in_module)
        search->scope.key_start = search->path.size + (search->path.size > 0);
    search->scope.in_module |= of_module;
    if (of_module)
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
    return starts_with(maker, "_rebuild") || (node && node->length == 1) ? UNNAMED : BY_KEY;
}

/* An object other than a tensor or a dictionary is a value too, as its class is. */
static void count_other_values(struct search *search, struct value value)
{
    const struct node *node = pickle_node(search->pickle, value);
    const char *maker = pickle_text(search->pickle, node->maker);

    search->scope.uncounted |= starts_with(maker, "_rebuild");
    if (!search->scope.uncounted)
        search->checkpoint->other_values +=
            node->scalars + (value.kind == VALUE_OBJECT && strcmp(maker, "OrderedDict") != 0);
}

static void visit(struct search *search, struct value value, enum naming naming, int depth);

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static void visit_items(struct search *search, struct value value, enum naming naming, int depth)
{
    const struct pickle *pickle = search->pickle;
    const struct item *item = pickle_first(pickle, value);
    size_t length = search->path.size;
    bool again = pickle_node(pickle, value)->visit == HAS_TENSORS;

    pickle_node(pickle, value)->visit = UNDER_WAY;
    if (value.kind == VALUE_PERSISTENT) {
        add_view(search, value, NULL);
        return;
    }
    if (is_tensor(pickle, value)) {
        add_view(search, item->value, &value);
        item = pickle_next(pickle, item);
    }
    count_other_values(search, value);
    struct scope scope = search->scope;
    for (; item && !search->container->failed; item = pickle_next(pickle, item)) {
        bool pair = naming == PAIRS && value.kind == VALUE_LIST;
        struct value child = pair ? pickle_at(pickle, item->value, 1) : item->value;

        search->revisits += again;
        if (!pickle_node(pickle, child))
            continue;
        if (pair || naming == BY_KEY)
            add_key(search, pair ? pickle_at(pickle, item->value, 0) : item->key);
        search->scope.uncounted |= item->key.kind == VALUE_STATE;
        visit(search, child, naming_below(search, value, naming, item), depth + 1);
        search->path.size = length;
        search->scope = scope;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static void visit(struct search *search, struct value value, enum naming naming, int depth)
{
    struct node *node = pickle_node(search->pickle, value);
    uint64_t cycles = search->cycles, views = search->checkpoint->views.size;

    if (!node || node->visit == FINISHED ||
        !container_limit(search->container, (uint64_t)depth, DEEPEST, "levels in its pickle"))
        return;
    if (node->visit == UNDER_WAY) {
        search->cycles++;
    } else if (node->visit == HAS_TENSORS &&
               (search->revisits > REVISIT_LIMIT ||
                search->names_size > search->container->size + SPARE_NAMES)) {
        search->checkpoint->notice = "gives its tensors too many names for all to be listed";
    } else {
        visit_items(search, value, naming, depth);
        node->visit = search->checkpoint->views.size > views && search->cycles == cycles
                          ? HAS_TENSORS
                          : FINISHED;
    }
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
    checkpoint_sort(checkpoint);
}
