/* The `storage_data` of a distributed checkpoint's metadata maps each MetadataIndex(fqn, offset) to
 * a _StorageInfo(relative_path, offset, length). */
#include <stdlib.h>

#include "base/text.h"
#include "parts/encoding/pickle.h"
#include "parts/model/distcp.h"

struct named_item {
    size_t key;
    char *index; /* at which it starts in its tensor */
};

/* The value of an object's attribute; VALUE_OTHER if it has none. */
static struct value attribute(const struct pickle *pickle, struct value object, const char *name)
{
    const struct item *item = pickle_first(pickle, object);

    while (item && item->key.kind != VALUE_STATE)
        item = pickle_next(pickle, item);
    for (item = item ? pickle_first(pickle, item->value) : NULL; item;
         item = pickle_next(pickle, item))
        if (strcmp(pickle_text(pickle, item->key), name) == 0)
            return item->value;
    return (struct value){0};
}

static bool make_place(struct buffer *place, uint64_t offset, struct span file)
{
    place->size = 0;
    return buffer_append(place, &offset, sizeof offset) &&
           buffer_append(place, file.bytes, file.size);
}

/* A torch.Size is pickled as a call with one tuple. */
static char *index_text(const struct pickle *pickle, struct value size)
{
    struct dimensions index = {0};

    for (const struct item *item =
             pickle_first(pickle, pickle_at(pickle, pickle_at(pickle, size, 0), 0));
         item && !pickle->container->failed; item = pickle_next(pickle, item))
        dimensions_add(pickle->container, &index, item->value.data);
    return duplicate(dimensions_text(&index));
}

static bool add_item(struct distcp_names *names, const struct pickle *pickle,
                     const struct item *entry, struct buffer *place)
{
    uint64_t offset = attribute(pickle, entry->value, "offset").data;
    const char *file = pickle_text(pickle, attribute(pickle, entry->value, "relative_path"));
    size_t known = names->places.count, number;
    struct named_item item;

    if (!make_place(place, offset, (struct span){(const uint8_t *)file, strlen(file)}) ||
        !intern(&names->places, place->data, place->size, &number))
        return false;
    if (number < known)
        return true;
    const char *key = pickle_text(pickle, attribute(pickle, entry->key, "fqn"));
    known = names->keys.count;
    if (!intern(&names->keys, key, strlen(key), &item.key) ||
        (item.key == known && !buffer_append(&names->counts, &(size_t){0}, sizeof(size_t))))
        return false;
    ((size_t *)names->counts.data)[item.key]++;
    item.index = index_text(pickle, attribute(pickle, entry->key, "offset"));
    if (item.index && buffer_append(&names->items, &item, sizeof item))
        return true;
    free(item.index);
    return false;
}

bool distcp_names_read(struct distcp_names *names, struct source *metadata)
{
    struct container container;
    struct pickle pickle = {.container = &container, .keeps_all = true};
    struct buffer place = {0};
    uint64_t at = 0;
    bool good = container_open(&container, metadata);

    container.kind = "distcp metadata";
    struct value root = good ? pickle_read(&pickle, &at) : (struct value){0};
    for (const struct item *entry = pickle_first(&pickle, attribute(&pickle, root, "storage_data"));
         good && entry && !container.failed; entry = pickle_next(&pickle, entry))
        good = add_item(names, &pickle, entry, &place);
    good = good && !container.failed;
    if (!good)
        distcp_names_free(names);
    buffer_free(&place);
    pickle_free(&pickle);
    container_close(&container);
    return good;
}

void distcp_names_free(struct distcp_names *names)
{
    for (size_t i = 0; i < names->items.size / sizeof(struct named_item); i++)
        free(((struct named_item *)names->items.data)[i].index);
    intern_free(&names->places);
    intern_free(&names->keys);
    buffer_free(&names->items);
    buffer_free(&names->counts);
    *names = (struct distcp_names){0};
}

static bool label_item(const struct distcp_names *names, size_t number, struct listing *listing,
                       struct part *part)
{
    const struct named_item *item = (struct named_item *)names->items.data + number;
    struct span key = interned(&names->keys, item->key);
    bool piece = ((size_t *)names->counts.data)[item->key] > 1;
    char *label = text_format("%.*s%s%s", (int)key.size, key.size ? (const char *)key.bytes : "",
                              piece ? "@" : "", piece ? item->index : "");
    struct part labelled = *part;

    labelled.label = label;
    bool good = label && parts_replace(listing, part, labelled);
    free(label);
    return good;
}

bool distcp_label(const struct distcp_names *names, struct span file, struct listing *listing)
{
    struct buffer place = {0};
    bool good = true;

    for (size_t i = 0; good && i < listing->count; i++) {
        good = make_place(&place, listing_part(listing, i)->offset, file);
        size_t number = good ? intern_lookup(&names->places, place.data, place.size) : SIZE_MAX;
        if (number != SIZE_MAX)
            good = label_item(names, number, listing, listing_part(listing, i));
    }
    buffer_free(&place);
    return good;
}
