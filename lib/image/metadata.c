#include "image/metadata.h"

#include <stdio.h>

#include "base/error.h"
#include "io/spool.h"

/* A full set keeps its lowest, so that it does not depend on the order of adding. */
static void add_type(struct chunk_types *types, uint32_t type)
{
    size_t at = 0;

    while (at < types->count && types->items[at] < type)
        at++;
    if (at == MOST_CHUNK_TYPES || (at < types->count && types->items[at] == type))
        return;
    types->count += types->count < MOST_CHUNK_TYPES;
    memmove(types->items + at + 1, types->items + at, (types->count - at - 1) * sizeof type);
    types->items[at] = type;
}

void chunk_types_merge(struct chunk_types *types, const struct chunk_types *others)
{
    for (size_t i = 0; i < others->count; i++)
        add_type(types, others->items[i]);
}

/* Apple's iDOT has offsets into the IDAT chunks, which would be wrong for those that we write. */
bool png_metadata_add(struct png_metadata *metadata, uint32_t type, struct span bytes)
{
    static const uint8_t no_pixels[] = {0, 0, 0, 0, 'I', 'D', 'A', 'T', 0x35, 0xaf, 0x06, 0x1e};

    if (type == CHUNK_TYPE("iDOT") || (type == CHUNK_TYPE("IDAT") && metadata->has_pixels))
        return true;
    if (type == CHUNK_TYPE("IDAT")) {
        metadata->has_pixels = true;
        bytes = (struct span){no_pixels, sizeof no_pixels};
    } else if (type != CHUNK_TYPE("IHDR") && type != CHUNK_TYPE("IEND") &&
               type != CHUNK_TYPE("tRNS")) {
        add_type(&metadata->types, type);
    }
    return !metadata->spool || spool_append(metadata->spool, bytes.bytes, bytes.size);
}

static const char *meaning_of(uint32_t type)
{
    static const struct {
        char type[5];
        const char *meaning;
    } known[] = {
        {"PLTE", "palette"},      {"acTL", "animation"},    {"bKGD", "background"},
        {"cHRM", "primaries"},    {"cICP", "colour space"}, {"eXIf", "Exif data"},
        {"fdAT", "later frames"}, {"gAMA", "gamma"},        {"iCCP", "colour profile"},
        {"iTXt", "text"},         {"pHYs", "pixel size"},   {"tEXt", "text"},
        {"tIME", "date"},         {"zTXt", "text"},
    };

    for (size_t i = 0; i < LENGTH(known); i++)
        if (CHUNK_TYPE(known[i].type) == type)
            return known[i].meaning;
    return NULL;
}

void chunk_types_name(const struct chunk_types *types, char text[CHUNK_NAMES_SIZE])
{
    *text = '\0';
    for (size_t i = 0; i < types->count; i++) {
        uint32_t type = types->items[i];
        const char *meaning = meaning_of(type), *joint = i + 1 < types->count ? ", " : " and ";
        char name[] = {(char)(type >> 24), (char)(type >> 16), (char)(type >> 8), (char)type, '\0'};
        size_t length = strlen(text);

        snprintf(text + length, CHUNK_NAMES_SIZE - length, meaning ? "%s%s (%s)" : "%s%s%s",
                 i ? joint : "", meaning ? meaning : "", name);
    }
}
