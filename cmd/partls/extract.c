/* -x: the bytes of a part, or of a part of a part. */
#include <stdlib.h>

#include "base/text.h"
#include "cli/process.h"
#include "partls.h"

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
    size_t size;

    if (!listing_index(listing))
        return false;
    struct part *part = resolver_find(listing, path, &size);
    if (part)
        note_namesakes(listing, part);
    else if (listing_open(&detailed, listing->container.source,
                          extraction->depth ? -1 : extraction->format, true) &&
             listing_complete(&detailed))
        part = resolver_find(listing = &detailed, path, &size);
    if (part)
        part = resolver_follow(listing, part);
    else
        error_set("has no part '%.200s'; leave out -x to list them", path);
    bool good = part && (path[size] ? extract_within(extraction, listing, part,
                                                     path + size + strlen(ADDRESS_SEPARATOR))
                                    : part_extract(listing, part, standard_output));
    listing_close(&detailed);
    return good;
}

bool extract_path(struct listing *listing, const char *path, int format)
{
    struct extraction extraction = {.format = format};

    return allowance_start(&extraction.allowance, listing->container.size) &&
           extract_from(&extraction, listing, path);
}
