/* The table of container formats, and telling which of them a file is in. */
#include <stdio.h>

#include "parts/archive/zip.h"
#include "parts/model/distcp.h"
#include "parts/parts.h"
#include "parts/signatures.h"

static const struct {
    const char *name;
    const struct format *format;
} formats[] = {
    {"gguf", &format_gguf},     {"npy", &format_npy},     {"tflite", &format_tflite},
    {"elf", &format_elf},       {"tar", &format_tar},     {"safetensors", &format_safetensors},
    {"onnx", &format_onnx},     {"zip", &format_zip},     {"pte", &format_pte},
    {"coreml", &format_coreml}, {"torch", &format_torch}, {"ar", &format_ar},
    {"gzip", &format_gzip},     {"zstd", &format_zstd},   {"xz", &format_xz},
    {"png", &format_png},       {"ptd", &format_ptd},     {"distcp", &format_distcp},
    {"wpk", &format_wpk},
};

const char *format_name(const struct format *format)
{
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (formats[i].format == format)
            return formats[i].name;
    return NULL;
}

const char *format_names(void)
{
    static char names[LENGTH(formats) * FORMAT_NAME_SIZE];
    char *at = names;

    for (size_t i = 0; i < LENGTH(formats); i++)
        at += sprintf(at, "%s%s", i ? "|" : "", formats[i].name);
    return names;
}

const struct format *format_recognize(struct span head, enum match *match)
{
    const struct format *best = NULL;

    *match = MATCH_NONE;
    head.size = MIN(head.size, SIGNATURE_SIZE);
    for (size_t i = 0; i < LENGTH(formats); i++) {
        enum match own = formats[i].format->recognize(head);

        if (own > *match) {
            *match = own;
            best = formats[i].format;
        }
    }
    return best;
}

static bool explain_unknown(struct listing *listing)
{
    struct span head = container_head(&listing->container);
    const struct signature *known = signature_find(head);

    listing->unknown = true;
    listing->format_name = known ? known->name : NULL;
    if (!refuse_lfs_or_html(head))
        return false;
    if (known)
        return fail("is not a container in a known format, but %s", known->title);
    error_set("is not a container in a known format%s; those are",
              head.size ? "" : ", being empty");
    for (size_t i = 0; i < LENGTH(formats); i++)
        error_reword("%s%s %s", error_cause(), i ? "," : "", formats[i].format->title);
    return false;
}

static bool list_as(struct listing *listing, const struct format *format)
{
    listing->format = format;
    listing->format_name = format_name(format);
    listing->container.kind = format->title;
    format->list(listing);
    if (!listing->container.failed && !format->locate)
        listing_sort(listing);
    return !listing->container.failed;
}

/* A zip may have anything in front, so it also gets whatever no format claims. */
bool listing_open(struct listing *listing, struct source *source, int forced, bool detailed)
{
    struct container *container = &listing->container;
    enum match match;

    *listing = (struct listing){.detailed = detailed};
    if (!container_open(container, source) || !container_read_head(container, true))
        return false;
    const struct format *format = format_recognize(container_head(container), &match);
    if (!format && source->in_blocks) {
        if (!container_read_head(container, false))
            return false;
        format = format_recognize(container_head(container), &match);
    }
    if (forced >= 0) {
        format = formats[forced].format;
        return format == &format_zip || format->recognize(container_head(container))
                   ? list_as(listing, format)
                   : fail("does not start as %s does", format->title);
    }
    if (format == &format_zip && is_distcp(container))
        format = &format_distcp;
    if (format && list_as(listing, format))
        return true;
    if (format && (match > MATCH_HINT || !container->malformed))
        return false;
    listing_clear(listing);
    container->failed = container->malformed = false;
    if (zip_has_directory(container))
        return list_as(listing, &format_zip);
    return !container->failed && explain_unknown(listing);
}
