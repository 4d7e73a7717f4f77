#include "parts/external.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/address.h"

bool address_ends_with(const char *address, const char *suffix)
{
    struct span name = address_last_name(address);
    size_t size = strlen(suffix);

    return name.size >= size && span_has_at(name, name.size - size, suffix, size);
}

bool may_name_other_files(const char *name)
{
    return ends_with(name, ".onnx") || ends_with(name, ".tflite");
}

static bool stays_within(const char *file)
{
    if (!*file || *file == '/' || strstr(file, ADDRESS_SEPARATOR))
        return false;
    for (size_t length; *file; file += length + (file[length] == '/'))
        if ((length = strcspn(file, "/")) == 2 && strncmp(file, "..", 2) == 0)
            return false;
    return true;
}

static const char *without_dots(const char *file)
{
    while (strncmp(file, "./", 2) == 0)
        file += 1 + strspn(file + 1, "/");
    return file;
}

/* In a URL the name must stay a name, whatever it holds. */
static char *url_beside(const char *url, struct span own, const char *file)
{
    size_t folder = (size_t)((const char *)own.bytes - url);
    const char *query = (const char *)own.bytes + own.size;
    char *joined = allocate(folder + 3 * strlen(file) + strlen(query) + 1, 1), *at = joined;

    if (!joined)
        return NULL;
    for (at += sprintf(at, "%.*s", (int)folder, url); *file; file++)
        at += sprintf(at, isalnum((unsigned char)*file) || strchr("/-._~", *file) ? "%c" : "%%%02X",
                      (unsigned char)*file);
    sprintf(at, "%s", query);
    return joined;
}

char *external_address(const char *address, const char *file)
{
    struct span own = address_last_name(address);
    int folder = (int)((const char *)own.bytes - address);
    bool whole_url = is_url(address) && !address[address_root(address)];

    if (!stays_within(without_dots(file)) ||
        (whole_url && address[folder - 2] == '/' && address[folder - 3] == ':')) {
        error_set("the place of its data, '%.200s', is not within the model's folder", file);
        return NULL;
    }
    file = without_dots(file);
    if (whole_url)
        return url_beside(address, own, file);
    return text_format("%.*s%s%s", folder, address,
                       !folder && (is_url(file) || strcmp(file, "-") == 0) ? "./" : "", file);
}

static bool keep_part(struct external *external, struct part part)
{
    char *texts[] = {(char *)part.name, (char *)(part.dtype ? part.dtype : ""), (char *)part.shape};
    char **copy = strings_copy(&(struct strings){.items = texts, .count = LENGTH(texts)});

    if (!copy)
        return false;
    part = (struct part){copy[0],
                         .dtype = part.dtype ? copy[1] : NULL,
                         .shape = copy[2],
                         .offset = part.place,
                         .bytes = part.bytes,
                         .texts = copy};
    if (buffer_append(&external->parts, &part, sizeof part))
        return true;
    free(copy);
    return false;
}

static struct external *find_or_add(struct externals *externals, const char *named_by,
                                    const char *address, struct span file)
{
    struct external *external = externals_find(externals, address);
    size_t number;

    if (external)
        return external;
    struct external added = {.address = duplicate(address),
                             .file = text_format("%.*s", (int)file.size, (const char *)file.bytes),
                             .named_by = duplicate(named_by)};
    if (added.address && added.file && added.named_by &&
        buffer_append(&externals->files, &added, sizeof added)) {
        if (intern(&externals->addresses, address, strlen(address), &number))
            return externals_at(externals, number);
        externals->files.size -= sizeof added;
    }
    free(added.address);
    free(added.file);
    free(added.named_by);
    return NULL;
}

struct external *externals_add(struct externals *externals, const char *address, const char *file,
                               const struct part *part)
{
    char *beside = external_address(address, file);
    struct span name = {(const uint8_t *)without_dots(file), strlen(without_dots(file))};
    struct external *external = beside ? find_or_add(externals, address, beside, name) : NULL;

    free(beside);
    return external && (!part || keep_part(external, *part)) ? external : NULL;
}

bool externals_add_address(struct externals *externals, const char *named_by, const char *address)
{
    return find_or_add(externals, named_by, address, address_last_name(address));
}

struct external *externals_find(const struct externals *externals, const char *address)
{
    size_t number = intern_lookup(&externals->addresses, address, strlen(address));

    return number == SIZE_MAX ? NULL : externals_at(externals, number);
}

void externals_free(struct externals *externals)
{
    for (size_t i = 0; i < externals->addresses.count; i++) {
        struct external *external = externals_at(externals, i);

        for (size_t j = 0; j < external->parts.size / sizeof(struct part); j++)
            free(((struct part *)external->parts.data)[j].texts);
        buffer_free(&external->parts);
        free(external->address);
        free(external->file);
        free(external->named_by);
    }
    intern_free(&externals->addresses);
    buffer_free(&externals->files);
}

bool external_list(const struct external *external, struct listing *listing, struct source *source)
{
    /* ONNX aligns to as much as Windows maps at once. */
    *listing = (struct listing){.format = &format_tensor_data,
                                .detailed = true,
                                .format_name = external->format_name,
                                .alignment = 1 << 16};
    if (!container_open(&listing->container, source))
        return false;
    listing->container.kind = format_tensor_data.title;
    for (size_t i = 0; i < external->parts.size / sizeof(struct part); i++) {
        struct part part = ((struct part *)external->parts.data)[i];

        if (part.bytes == UNKNOWN)
            part.bytes = listing->container.size - MIN(part.offset, listing->container.size);
        parts_add(listing, part);
    }
    return listing_complete(listing);
}
