#include "parts/parts.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts/signatures.h"
#include "parts/zip.h"

/* In the order of FORMAT_NAMES, the surest signatures first. A zip may have anything in front, so
 * it also gets whatever no format claims. */
static const struct format *const formats[] = {&format_gguf, &format_npy, &format_tflite,
                                               &format_elf,  &format_tar, &format_safetensors,
                                               &format_onnx, &format_zip};

static bool explain_unknown(struct span head)
{
    const char *unpacker = signature_unpacker(head);

    if (!refuse_lfs_or_html(head))
        return false;
    if (unpacker)
        return fail("is not a container but one compressed stream; pipe it in through `%s -dc`",
                    unpacker);
    error_set("is not a container in a known format%s; those are",
              head.size ? "" : ", being empty");
    for (size_t i = 0; i < LENGTH(formats); i++)
        error_set("%s%s %s", error_cause(), i ? "," : "", formats[i]->title);
    return false;
}

bool listing_open(struct listing *listing, struct source *source, int format)
{
    struct container *container = &listing->container;

    *listing = (struct listing){0};
    if (!container_open(container, source))
        return false;
    struct span head = container_head(container);
    listing->format = format < 0 ? NULL : formats[format];
    for (size_t i = 0; !listing->format && i < LENGTH(formats); i++)
        if (formats[i]->recognize(head))
            listing->format = formats[i];
    if (!listing->format && !zip_has_directory(container))
        return !container->failed && explain_unknown(head);
    if (!listing->format)
        listing->format = &format_zip;
    if (listing->format != &format_zip && !listing->format->recognize(head))
        return fail("does not start as %s does", listing->format->title);
    container->kind = listing->format->title;
    listing->format->list(listing);
    if (!container->failed && !listing->format->locate)
        listing_sort(listing);
    return !container->failed;
}

void listing_close(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing_part(listing, i)->texts);
    buffer_free(&listing->parts);
    container_close(&listing->container);
}

struct part *listing_find(const struct listing *listing, const char *name, size_t *count)
{
    struct part *first = NULL;

    *count = 0;
    for (size_t i = 0; i < listing->count; i++)
        if (strcmp(listing_part(listing, i)->name, name) == 0 && !(*count)++)
            first = listing_part(listing, i);
    return first;
}

bool listing_locate(struct listing *listing, struct part *part)
{
    if (listing->format->locate && part->offset == UNKNOWN)
        listing->format->locate(listing, part);
    return !listing->container.failed;
}

bool listing_locate_all(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        if (!listing_locate(listing, listing_part(listing, i)))
            return false;
    return true;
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

/* Many records may point at one long name. Names that outweigh the file are not real. */
static bool keep_texts(struct listing *listing, struct part *part)
{
    const char **fields[] = {&part->name, &part->method, &part->dtype, &part->shape, &part->file};
    struct container *container = &listing->container;
    char *texts[LENGTH(fields)];

    for (size_t i = 0; i < LENGTH(fields); i++)
        texts[i] = (char *)(*fields[i] ? *fields[i] : "");
    listing->text_size += strlen(texts[0]);
    if (!container_limit(container, listing->text_size,
                         MIN(container->size, 256 << 20) * 4 + (1 << 20), "bytes of names"))
        return false;
    part->texts = strings_copy(&(struct strings){.items = texts, .count = LENGTH(texts)});
    for (size_t i = 0; part->texts && i < LENGTH(fields); i++)
        *fields[i] = *fields[i] ? part->texts[i] : NULL;
    return container_check(container, part->texts);
}

static bool admit(struct listing *listing, struct part *part)
{
    if (!part->method) {
        part->method = "store";
        part->unpacked = part->bytes;
    }
    return !listing->container.failed &&
           (part->offset == UNKNOWN && (part->file || listing->format->locate)
                ? true
                : container_holds(&listing->container, part->offset, part->bytes, part->name)) &&
           keep_texts(listing, part);
}

bool parts_add(struct listing *listing, struct part part)
{
    part.order = listing->count;
    if (!container_limit(&listing->container, listing->count + 1, PART_LIMIT, "parts") ||
        !admit(listing, &part))
        return false;
    if (!container_check(&listing->container, buffer_append(&listing->parts, &part, sizeof part))) {
        free(part.texts);
        return false;
    }
    listing->count++;
    return true;
}

bool parts_replace(struct listing *listing, struct part *old, struct part part)
{
    if (!admit(listing, &part))
        return false;
    free(old->texts);
    *old = part;
    return true;
}

void dimensions_add(struct container *container, struct dimensions *dimensions, uint64_t size)
{
    if (size > INT64_MAX)
        container_damage(container, "a tensor has a negative dimension");
    if (container_limit(container, dimensions->rank + 1, RANK_LIMIT, "dimensions in a tensor"))
        dimensions->sizes[dimensions->rank++] = size;
}

const char *dimensions_text(struct dimensions *dimensions)
{
    char *at = dimensions->text;

    for (size_t i = 0; i < dimensions->rank; i++)
        at += sprintf(at, "%s%" PRIu64, i ? "x" : "", dimensions->sizes[i]);
    return dimensions->rank ? dimensions->text : "scalar";
}

uint64_t dimensions_bytes(const struct dimensions *dimensions, uint64_t bits)
{
    bool overflow = false;

    for (size_t i = 0; i < dimensions->rank; i++) {
        if (!dimensions->sizes[i])
            return 0;
        overflow |= __builtin_mul_overflow(bits, dimensions->sizes[i], &bits);
    }
    return overflow ? UNKNOWN : bits / 8 + (bits % 8 != 0);
}
