/* What the formats build a listing with. */
#include "parts/parts.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char filler_header[] = "(header)", filler_padding[] = "(padding)", filler_gap[] = "(gap)";

const struct format format_tensor_data = {.title = "tensor data"};

/* Many records may point at one long name. Names that outweigh the file are not real. */
static bool keep_texts(struct listing *listing, struct part *part)
{
    const char **fields[] = {&part->name,    &part->method,  &part->dtype,
                             &part->shape,   &part->file,    &part->label,
                             &part->strides, &part->aliases, &part->link};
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
    part.order = (uint32_t)listing->count;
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

void parts_add_metadata(struct listing *listing, const char *key, uint64_t offset, uint64_t bytes)
{
    char name[1024];

    snprintf(name, sizeof name, "(metadata %.1000s)", key);
    parts_add(listing, (struct part){name, .offset = offset, .bytes = bytes, .overhead = true});
}

void parts_add_filler(struct listing *listing, const char *name, uint64_t offset, uint64_t end)
{
    if (listing->detailed && offset < end)
        container_check(&listing->container,
                        buffer_append(&listing->fillers, &(struct filler){offset, end, name},
                                      sizeof(struct filler)));
}

void dimensions_add(struct container *container, struct dimensions *dimensions, uint64_t size)
{
    if (size > INT64_MAX)
        container_damage(container, "a tensor has a negative dimension");
    if (container_limit(container, dimensions->rank + 1, RANK_LIMIT, "dimensions in a tensor"))
        dimensions->sizes[dimensions->rank++] = size;
}

void dimensions_reverse(struct dimensions *dimensions)
{
    for (size_t i = 0; i < dimensions->rank / 2; i++) {
        uint64_t *other = &dimensions->sizes[dimensions->rank - 1 - i], size = *other;

        *other = dimensions->sizes[i];
        dimensions->sizes[i] = size;
    }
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
