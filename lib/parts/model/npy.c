/* NumPy's .npy, versions 1 to 3. The header is a Python dictionary:
 * {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), } */
#include "parts/model/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum { MAGIC_SIZE = 6, HEADER_LIMIT = 1 << 20 };

static bool take(char **text, const char *token)
{
    *text += strspn(*text, " \t\n\r");
    if (strncmp(*text, token, strlen(token)) != 0)
        return false;
    *text += strlen(token);
    return true;
}

/* Ends the string in place. */
static char *take_string(char **text)
{
    take(text, "u");
    char quote = **text, *string = *text + 1, *end = string;
    if (quote != '\'' && quote != '"')
        return NULL;
    for (; *end != quote; end += *end == '\\' && end[1] ? 2 : 1)
        if (!*end)
            return NULL;
    *end = '\0';
    *text = end + 1;
    return string;
}

static bool take_shape(char **text, struct dimensions *dimensions)
{
    if (!take(text, "(")) {
        dimensions->rank = 1;
        return isdigit((unsigned char)**text) &&
               (dimensions->sizes[0] = strtoull(*text, text, 10)) < UINT64_MAX;
    }
    for (dimensions->rank = 0; !take(text, ")"); take(text, ",")) {
        if (!isdigit((unsigned char)**text) || dimensions->rank == RANK_LIMIT)
            return false;
        dimensions->sizes[dimensions->rank++] = strtoull(*text, text, 10);
        take(text, "L");
    }
    return true;
}

/* A byte order, a kind and a size, as in "<f4". `item` is UNKNOWN for objects. */
static bool name_type(const char *type, struct npy_array *array, uint64_t *item)
{
    static const char kinds[] = "fiucbSUVMmOa?";
    static const char *const names[] = {"f",      "i",     "u",    "c",        "bool",
                                        "bytes",  "str",   "void", "datetime", "timedelta",
                                        "object", "bytes", "bool"};
    bool big = *type == '>';

    type += *type && strchr("<>|=", *type);
    const char *kind = *type ? strchr(kinds, *type) : NULL;
    if (!kind)
        return false;
    uint64_t size = MIN(strtoull(type + 1, NULL, 10), UINT32_MAX);
    const char *name = names[kind - kinds];
    *item = *kind == 'O' ? UNKNOWN : *kind == 'U' ? 4 * size : *kind == '?' ? 1 : size;
    if (name[1])
        snprintf(array->dtype, sizeof array->dtype, "%s", name);
    else
        snprintf(array->dtype, sizeof array->dtype, "%s%" PRIu64 "%s", name, 8 * size,
                 big && size > 1 ? "be" : "");
    return true;
}

static uint64_t size_of(const struct dimensions *dimensions, uint64_t item)
{
    return item > UINT64_MAX / 8 ? UNKNOWN : dimensions_bytes(dimensions, 8 * item);
}

/* The rest of a tuple that may end with a shape, which multiplies `item`. */
static bool take_repeats(char **text, uint64_t *item)
{
    struct dimensions repeats = {0};

    take(text, ",");
    if (take(text, ")"))
        return true;
    if (!take_shape(text, &repeats))
        return false;
    *item = size_of(&repeats, *item);
    take(text, ",");
    return take(text, ")");
}

/* A name, or a pair of a title and a name. */
static bool take_name(char **text)
{
    return take(text, "(")
               ? take_string(text) && take(text, ",") && take_string(text) && take(text, ")")
               : take_string(text) != NULL;
}

/* A type, (type, shape), or a list of fields: (name, type) or (name, type, shape). */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by NESTING_LIMIT */
static bool take_type(char **text, int depth, struct npy_array *array, uint64_t *item)
{
    if (depth == NESTING_LIMIT)
        return false;
    if (take(text, "(")) {
        if (!take_type(text, depth + 1, array, item) || !take_repeats(text, item))
            return false;
    } else if (take(text, "[")) {
        *item = 0;
        for (uint64_t field; !take(text, "]"); take(text, ",")) {
            if (!take(text, "(") || !take_name(text) || !take(text, ",") ||
                !take_type(text, depth + 1, array, &field) || !take_repeats(text, &field))
                return false;
            if (__builtin_add_overflow(*item, field, item))
                *item = UNKNOWN;
        }
    } else {
        const char *type = take_string(text);

        return type && name_type(type, array, item);
    }
    strcpy(array->dtype, "struct");
    return true;
}

static bool parse_header(char *text, struct npy_array *array)
{
    bool has_shape = false, good = take(&text, "{");
    uint64_t item = 0;

    *array->dtype = '\0';
    for (; good && !take(&text, "}"); take(&text, ",")) {
        const char *key = take_string(&text);

        if (!key || !take(&text, ":"))
            good = false;
        else if (strcmp(key, "descr") == 0)
            good = take_type(&text, 0, array, &item);
        else if (strcmp(key, "shape") == 0)
            good = has_shape = take_shape(&text, &array->dimensions);
        else
            good = (array->fortran_order = take(&text, "True")) || take(&text, "False");
    }
    if (!good || !has_shape || !*array->dtype)
        return fail("its header is not a dictionary of descr and shape within the limits");
    array->data_size = size_of(&array->dimensions, item);
    return item == UNKNOWN || array->data_size != UNKNOWN || fail("its shape overflows");
}

bool npy_read_header(struct container *container, uint64_t offset, uint64_t size,
                     struct npy_array *array)
{
    uint8_t start[12];

    if (size < sizeof start || !bytes_at(container, offset, start, sizeof start) ||
        memcmp(start, MAGIC, MAGIC_SIZE) != 0)
        return !container->failed && fail("it is truncated");
    if (start[MAGIC_SIZE] < 1 || start[MAGIC_SIZE] > 3)
        return fail("it has version %d, not 1 to 3", start[MAGIC_SIZE]);
    size_t field = start[MAGIC_SIZE] == 1 ? 2 : 4,
           length = (size_t)number_at(container, offset + 8, field);
    array->header_size = 8 + field + (uint64_t)length;
    if (length > HEADER_LIMIT)
        return fail("its header is over the limit of %d bytes", HEADER_LIMIT);
    if (array->header_size > size)
        return fail("its header is truncated");
    char *text = allocate(length + 1, 1);
    bool good =
        text && bytes_at(container, offset + 8 + field, text, length) && parse_header(text, array);
    free(text);
    return good;
}

/* Returns where the array ends. */
static uint64_t add_array(struct listing *listing, uint64_t at)
{
    struct container *container = &listing->container;
    struct npy_array array = {0};
    char name[32];

    if (!npy_read_header(container, at, container->size - at, &array)) {
        if (container_check(container, !error_is(ERROR_MEMORY)))
            container_damage(container, "%s", error_cause());
        return container->size;
    }
    uint64_t data = at + array.header_size;
    uint64_t bytes = array.data_size == UNKNOWN ? container->size - data : array.data_size;
    if (listing->detailed && array.fortran_order)
        dimensions_reverse(&array.dimensions);
    snprintf(name, sizeof name, at ? NPY_PART ".%zu" : NPY_PART, listing->count);
    parts_add_filler(listing, filler_header, at, data);
    parts_add(listing,
              (struct part){name, .dtype = array.dtype, .shape = dimensions_text(&array.dimensions),
                            .offset = data, .bytes = bytes,
                            .column_major = listing->detailed && array.fortran_order});
    return data + bytes;
}

/* Saving several arrays to one open file puts them one after another. */
static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    char magic[MAGIC_SIZE];
    uint64_t at = 0;

    do
        at = add_array(listing, at);
    while (!container->failed && container->size - at >= MAGIC_SIZE &&
           bytes_at(container, at, magic, MAGIC_SIZE) && memcmp(magic, MAGIC, MAGIC_SIZE) == 0);
}

static enum match recognize(struct span head)
{
    return span_starts_with(head, MAGIC, MAGIC_SIZE) ? MATCH_MAGIC : MATCH_NONE;
}

const struct format format_npy = {"npy", recognize, .list = list};
