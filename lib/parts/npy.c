/* NumPy's .npy, versions 1 to 3. The header is a Python dictionary:
 * {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), } */
#include "parts/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum { MAGIC_SIZE = 6, HEADER_LIMIT = 1 << 20 };

static bool take(char **text, const char *token)
{
    *text += strspn(*text, " \t\n");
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
    if (!take(text, "("))
        return false;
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
    static const char kinds[] = "fiucbSUVMmO";
    static const char *const names[] = {"f",   "i",    "u",        "c",         "bool",  "bytes",
                                        "str", "void", "datetime", "timedelta", "object"};
    bool big = *type == '>';

    type += *type && strchr("<>|=", *type);
    const char *kind = *type ? strchr(kinds, *type) : NULL;
    if (!kind)
        return false;
    uint64_t size = MIN(strtoull(type + 1, NULL, 10), UINT32_MAX);
    const char *name = names[kind - kinds];
    *item = *kind == 'O' ? UNKNOWN : *kind == 'U' ? 4 * size : size;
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

/* A type, or a list of fields: (name, type) or (name, type, shape), where a name may be a pair. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by NESTING_LIMIT */
static bool take_type(char **text, int depth, struct npy_array *array, uint64_t *item)
{
    if (!take(text, "[")) {
        const char *type = take_string(text);

        return type && name_type(type, array, item);
    }
    for (*item = 0; !take(text, "]"); take(text, ",")) {
        struct dimensions repeats = {0};
        uint64_t field;

        if (depth == NESTING_LIMIT || !take(text, "(") ||
            (take(text, "(")
                 ? !take_string(text) || !take(text, ",") || !take_string(text) || !take(text, ")")
                 : !take_string(text)) ||
            !take(text, ",") || !take_type(text, depth + 1, array, &field) ||
            (take(text, ",") && !take_shape(text, &repeats)) || !take(text, ")"))
            return false;
        if (__builtin_add_overflow(*item, size_of(&repeats, field), item))
            *item = UNKNOWN;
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
            good = take(&text, "True") || take(&text, "False");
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

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct npy_array array = {0};

    if (!npy_read_header(container, 0, container->size, &array)) {
        if (container_check(container, !error_is_memory()))
            container_damage(container, "%s", error_cause());
        return;
    }
    parts_add(listing, (struct part){
                           .name = "array",
                           .dtype = array.dtype,
                           .shape = dimensions_text(&array.dimensions),
                           .offset = array.header_size,
                           .bytes = array.data_size == UNKNOWN ? container->size - array.header_size
                                                               : array.data_size,
                       });
}

static bool recognize(struct span head)
{
    return span_starts_with(head, MAGIC, MAGIC_SIZE);
}

const struct format format_npy = {"npy", recognize, .list = list};
