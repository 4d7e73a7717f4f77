/* -x: the bytes of a part, or of a part of a part. */
#include <stdlib.h>

#include "base/escape.h"
#include "base/text.h"
#include "cli/process.h"
#include "partls.h"

/* The name may have been copied from the table, with its escapes. */
static struct part *find_named(struct listing *listing, const char *name, size_t size)
{
    struct part *part = resolver_find(listing, name, size);
    char *plain_name = part ? NULL : text_format("%.*s", (int)size, name);

    if (plain_name) {
        escape_undo(plain_name);
        part = resolver_find(listing, plain_name, strlen(plain_name));
    }
    free(plain_name);
    return part;
}

/* A part's name may have separators, so the longest start of the path that names one wins. `rest`
 * gets what follows its separator, or NULL. */
static struct part *find_first(struct listing *listing, const char *path, const char **rest)
{
    for (size_t size = MIN(strlen(path), 4 * NAME_LIMIT) + 1; size-- > 0;) {
        bool goes_on = strncmp(path + size, ADDRESS_SEPARATOR, strlen(ADDRESS_SEPARATOR)) == 0;
        struct part *part = goes_on || !path[size] ? find_named(listing, path, size) : NULL;

        *rest = goes_on ? path + size + strlen(ADDRESS_SEPARATOR) : NULL;
        if (part)
            return part;
    }
    return NULL;
}

static void note_namesakes(const struct listing *listing, const struct part *part)
{
    size_t namesakes = 0;

    for (size_t i = 0; i < listing->count; i++)
        namesakes += !listing_part(listing, i)->joined &&
                     strcmp(listing_part(listing, i)->name, part->name) == 0;
    if (namesakes > 1 && interned(&listing->keys, part->key).size == strlen(part->name))
        notice(listing->container.path, "several parts have that name; this is the first");
}

struct extraction {
    int format; /* of the outermost container */
    int depth;
    struct allowance allowance;
};

static bool extract_from(struct extraction *extraction, struct listing *listing, const char *path);

/* NOLINTNEXTLINE(misc-no-recursion): bounded by ADDRESS_DEPTH */
static bool extract_within(struct extraction *extraction, struct listing *outer, struct part *part,
                           const char *path)
{
    if (++extraction->depth == ADDRESS_DEPTH)
        return fail("has more than the limit of %d parts within parts", ADDRESS_DEPTH);
    char *address = text_format("%s" ADDRESS_SEPARATOR "%s", outer->container.path, part->name);
    struct source *source =
        address ? part_open(outer, part, &extraction->allowance, NULL, address) : NULL;
    struct listing listing = {0};
    bool good =
        source &&
        ((listing_open(&listing, source, -1, false) && extract_from(extraction, &listing, path)) ||
         fail_reworded("%.200s: %s", part->name, error_cause()));

    listing_close(&listing);
    source_close(source);
    free(address);
    return good;
}

/* The names that only -R gives, such as a checkpoint's tensors, come second. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by ADDRESS_DEPTH */
static bool extract_from(struct extraction *extraction, struct listing *listing, const char *path)
{
    struct listing detailed = {0};
    const char *rest;

    if (!listing_index(listing))
        return false;
    struct part *part = find_first(listing, path, &rest);
    if (part)
        note_namesakes(listing, part);
    else if (listing_open(&detailed, listing->container.source,
                          extraction->depth ? -1 : extraction->format, true) &&
             listing_complete(&detailed))
        part = find_first(listing = &detailed, path, &rest);
    bool good = !part  ? fail("has no part '%.200s'; leave out -x to list them", path)
                : rest ? extract_within(extraction, listing, part, rest)
                       : part_extract(listing, part, standard_output);
    listing_close(&detailed);
    return good;
}

bool extract_path(struct listing *listing, const char *path, int format)
{
    struct extraction extraction = {.format = format};

    return allowance_start(&extraction.allowance, listing->container.size) &&
           extract_from(&extraction, listing, path);
}
