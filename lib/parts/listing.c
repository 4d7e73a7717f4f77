/* Telling a container's format, and opening, sorting and searching its listing. */
#include <stdio.h>
#include <stdlib.h>

#include "parts/parts.h"
#include "parts/signatures.h"
#include "parts/zip.h"

/* In the order of FORMAT_NAMES. */
static const struct format *const formats[] = {
    &format_gguf,        &format_npy,  &format_tflite, &format_elf,  &format_tar,
    &format_safetensors, &format_onnx, &format_zip,    &format_pte,  &format_coreml,
    &format_torch,       &format_ar,   &format_gzip,   &format_zstd, &format_xz};

const struct format *format_recognize(struct span head, enum match *match)
{
    const struct format *best = NULL;

    *match = MATCH_NONE;
    head.size = MIN(head.size, SIGNATURE_SIZE);
    for (size_t i = 0; i < LENGTH(formats); i++) {
        enum match own = formats[i]->recognize(head);

        if (own > *match) {
            *match = own;
            best = formats[i];
        }
    }
    return best;
}

static bool explain_unknown(struct listing *listing)
{
    struct span head = container_head(&listing->container);
    const char *title = signature_title(head);

    listing->unknown = true;
    if (!refuse_lfs_or_html(head))
        return false;
    if (title)
        return fail("is not a container in a known format, but %s", title);
    error_set("is not a container in a known format%s; those are",
              head.size ? "" : ", being empty");
    for (size_t i = 0; i < LENGTH(formats); i++)
        error_set("%s%s %s", error_cause(), i ? "," : "", formats[i]->title);
    return false;
}

static bool list_as(struct listing *listing, const struct format *format)
{
    listing->format = format;
    listing->container.kind = format->title;
    format->list(listing);
    if (!listing->container.failed && !format->locate)
        listing_sort(listing);
    return !listing->container.failed;
}

static void forget_parts(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing_part(listing, i)->texts);
    buffer_free(&listing->parts);
    buffer_free(&listing->fillers);
    listing->count = 0;
}

/* A zip may have anything in front, so it also gets whatever no format claims. */
bool listing_open(struct listing *listing, struct source *source, int forced, bool detailed)
{
    struct container *container = &listing->container;
    enum match match;

    *listing = (struct listing){.detailed = detailed};
    if (!container_open(container, source))
        return false;
    const struct format *format = format_recognize(container_head(container), &match);
    if (forced >= 0) {
        format = formats[forced];
        return format == &format_zip || format->recognize(container_head(container))
                   ? list_as(listing, format)
                   : fail("does not start as %s does", format->title);
    }
    if (format && list_as(listing, format))
        return true;
    if (format && (match > MATCH_HINT || !container->malformed))
        return false;
    forget_parts(listing);
    container->failed = container->malformed = false;
    if (zip_has_directory(container))
        return list_as(listing, &format_zip);
    return !container->failed && explain_unknown(listing);
}

void listing_close(struct listing *listing)
{
    forget_parts(listing);
    free(listing->fault);
    intern_free(&listing->keys);
    buffer_free(&listing->keyed);
    container_close(&listing->container);
}

bool listing_locate(struct listing *listing, struct part *part)
{
    if (listing->format->locate && (part->offset == UNKNOWN || part->guessed))
        listing->format->locate(listing, part);
    return !listing->container.failed;
}

bool listing_complete(struct listing *listing)
{
    if (listing->format->complete)
        listing->format->complete(listing);
    return !listing->container.failed;
}

/* Of parts at one offset the empty ones come first, so that the ranges ascend. */
static int by_offset(const void *first, const void *second)
{
    const struct part *a = first, *b = second;

    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->offset != UNKNOWN && !a->bytes != !b->bytes)
        return a->bytes ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

void listing_sort(struct listing *listing)
{
    if (listing->count > 1)
        qsort(listing->parts.data, listing->count, sizeof(struct part), by_offset);
}

/* Returns false on failure, and leaves `key` as it is if the text is another part's key. */
static bool offer_key(struct listing *listing, uint32_t number, const char *text, size_t size)
{
    size_t known = listing->keys.count, key;

    if (!intern(&listing->keys, text, size, &key))
        return false;
    if (key < known)
        return true;
    listing_part(listing, number)->key = (uint32_t)key;
    return buffer_append(&listing->keyed, &number, sizeof number);
}

/* Real names go first, so that a part which is called "a#2" keeps that. */
bool listing_index(struct listing *listing)
{
    static char numbered[NAME_LIMIT + 16];

    if (listing->keys.count)
        return true;
    uint32_t *repeats = allocate(listing->count, sizeof *repeats);
    bool good = repeats;
    for (uint32_t i = 0; good && i < listing->count; i++) {
        struct part *part = listing_part(listing, i);

        part->key = UINT32_MAX;
        good = offer_key(listing, i, part->name, strlen(part->name));
    }
    for (uint32_t i = 0; good && i < listing->count; i++)
        for (struct part *part = listing_part(listing, i); good && part->key == UINT32_MAX;) {
            uint32_t *count =
                &repeats[listing_lookup(listing, part->name, strlen(part->name))->key];
            int size = sprintf(numbered, "%.*s#%lu", NAME_LIMIT, part->name, ++*count + 1ul);

            good = offer_key(listing, i, numbered, (size_t)size);
        }
    free(repeats);
    return container_check(&listing->container, good);
}

struct part *listing_lookup(const struct listing *listing, const char *key, size_t size)
{
    size_t number = intern_lookup(&listing->keys, key, size);

    return number == SIZE_MAX ? NULL
                              : listing_part(listing, ((uint32_t *)listing->keyed.data)[number]);
}
