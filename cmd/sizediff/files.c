#include "files.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "io/address.h"

#define DIGITS "0123456789"

static const char *path_at(const struct files *files, int side, size_t number)
{
    return (const char *)interned(&files->paths[side], number).bytes;
}

static const char *past_number(const char *at)
{
    while (isdigit((unsigned char)*at) || (*at == '.' && isdigit((unsigned char)at[1])))
        at++;
    return at;
}

bool path_fold(const char *path, enum folding folding, struct buffer *key)
{
    const char *last_name = path + strlen(path);

    while (last_name > path && !strchr("/:", last_name[-1]))
        last_name--;
    key->size = 0;
    for (const char *at = path, *end; *at; at = end) {
        bool is_number = isdigit((unsigned char)*at);

        end = is_number ? past_number(at) : at + strcspn(at, DIGITS);
        bool folds =
            is_number && (folding == FOLD_ALL || (folding == FOLD_FOLDERS && at < last_name) ||
                          (folding == FOLD_LAST_NUMBER && !strpbrk(end, DIGITS)));
        if (!buffer_append(key, folds ? "0" : at, folds ? 1 : (size_t)(end - at)))
            return false;
    }
    return buffer_append(key, "", 1);
}

/* All that a compressed operand holds lies within one archive, which is named after the operand.
 * Returns the length of that name, or 0. */
static size_t outer_length(const struct files *files, int side)
{
    const char *first = NULL;
    size_t length = 0;
    bool nested = false;

    for (size_t i = 0; i < files->paths[side].count; i++) {
        const char *path = path_at(files, side, i), *end = strstr(path, ADDRESS_SEPARATOR);
        size_t own = end ? (size_t)(end - path) : strlen(path);

        if (!*path)
            continue;
        if (first && (own != length || strncmp(first, path, own) != 0))
            return 0;
        first = path;
        length = own;
        nested |= end != NULL;
    }
    return nested ? length : 0;
}

static bool key_of(const char *path, size_t outer, enum folding folding, struct buffer *key)
{
    if (outer && *path)
        path += path[outer] ? outer + strlen(ADDRESS_SEPARATOR) : outer;
    return path_fold(path, folding, key);
}

/* Pairs the single files that have one key, in their order. */
static bool pair_by_key(struct files *files, const size_t outer[SIDES], enum folding folding)
{
    size_t count = files->paths[OLD].count, number;
    /* For each key a list of the old files that have it, as numbers plus one. */
    size_t *heads = allocate(count, sizeof *heads), *next = allocate(count, sizeof *next);
    struct intern_table keys = {0};
    struct buffer key = {0};
    bool good = heads && next;

    for (size_t old = count; good && old-- > 0;) {
        if (files->partners[OLD][old] != SIZE_MAX)
            continue;
        good = key_of(path_at(files, OLD, old), outer[OLD], folding, &key) &&
               intern(&keys, key.data, key.size, &number);
        if (good) {
            next[old] = heads[number];
            heads[number] = old + 1;
        }
    }
    for (size_t new = 0; good &&keys.count &&new < files->paths[NEW].count; new ++) {
        if (files->partners[NEW][new] != SIZE_MAX)
            continue;
        good = key_of(path_at(files, NEW, new), outer[NEW], folding, &key);
        number = good ? intern_lookup(&keys, key.data, key.size) : SIZE_MAX;
        if (number != SIZE_MAX && heads[number]) {
            size_t old = heads[number] - 1;

            heads[number] = next[old];
            files->partners[OLD][old] = new;
            files->partners[NEW][new] = old;
        }
    }
    free(heads);
    free(next);
    intern_free(&keys);
    buffer_free(&key);
    return good;
}

bool files_pair(struct files *files)
{
    const size_t whole[SIDES] = {0},
                 outer[SIDES] = {outer_length(files, OLD), outer_length(files, NEW)};

    for (int side = OLD; side < SIDES; side++) {
        if (!(files->partners[side] = allocate(files->paths[side].count, sizeof(size_t))))
            return false;
        memset(files->partners[side], 0xff, files->paths[side].count * sizeof(size_t));
    }
    for (enum folding folding = 0; folding < FOLDINGS; folding++)
        if (!pair_by_key(files, whole, folding) || !pair_by_key(files, outer, folding))
            return false;
    return true;
}

const char *files_latest_path(const struct files *files, int side, size_t number)
{
    size_t partner = files->partners[side][number];

    return side == OLD && partner != SIZE_MAX ? path_at(files, NEW, partner)
                                              : path_at(files, side, number);
}

void files_forget(struct files *files)
{
    for (int side = OLD; side < SIDES; side++) {
        intern_free(&files->paths[side]);
        free(files->partners[side]);
    }
}
