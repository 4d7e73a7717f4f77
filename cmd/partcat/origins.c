#include "origins.h"

#include <stdlib.h>

#include "base/text.h"
#include "io/address.h"
#include "model.h"

static struct origin *origin_at(const struct origins *origins, size_t number)
{
    return ((struct origin **)origins->items.data)[number];
}

struct origin *origins_add(struct origins *origins, const char *address)
{
    size_t number = intern_lookup(&origins->addresses, address, strlen(address));

    if (number != SIZE_MAX)
        return origin_at(origins, number);
    if (origins->named.output && !watch_add(&origins->named, address)) {
        fail_in(address);
        return NULL;
    }
    struct origin *origin = allocate(1, sizeof *origin);
    if (!origin || !buffer_append(&origins->items, &origin, sizeof(struct origin *))) {
        free(origin);
        return NULL;
    }
    struct stat status;
    origin->is_local = address_status(address, &status);
    origin->is_special = origin->is_local && !S_ISREG(status.st_mode);
    return (origin->address = duplicate(address)) &&
                   intern(&origins->addresses, address, strlen(address), &number)
               ? origin
               : NULL;
}

/* In a folder's listing `within` starts with the end of the address, from below the folder on. A
 * file that is no container has that as its part. */
void origin_note_row(struct origin *origin, const char *within, const char *part)
{
    const char *address = origin->address, *relative = within ? within : part;

    if (origin->folder || origin->is_operand || !origin->is_local)
        return;
    for (size_t root = address_root(address), start = 1; relative && start < root; start++) {
        size_t length = strlen(address + start);

        if (address[start - 1] == '/' && strncmp(relative, address + start, length) == 0 &&
            (!relative[length] ||
             strncmp(relative + length, ADDRESS_SEPARATOR, strlen(ADDRESS_SEPARATOR)) == 0)) {
            origin->folder = start;
            return;
        }
    }
    origin->is_operand = !within;
}

/* Shards and data files are named as if their folder had been listed. But then the file that names
 * them, which was the operand, lies beside them. */
static bool has_operand_in(const struct origins *origins, const char *folder, size_t length)
{
    for (size_t i = 0; i < origins->addresses.count; i++) {
        const struct origin *origin = origin_at(origins, i);

        if (origin->is_operand && strncmp(origin->address, folder, length) == 0 &&
            !strchr(origin->address + length, '/'))
            return true;
    }
    return false;
}

bool origins_spare_folders(const struct origins *origins)
{
    char *folder = NULL;
    bool good = true;

    for (size_t i = 0; good && origins->named.output && i < origins->addresses.count; i++) {
        const struct origin *origin = origin_at(origins, i);

        if (!origin->folder || (folder && strlen(folder) == origin->folder &&
                                strncmp(folder, origin->address, origin->folder) == 0))
            continue;
        free(folder);
        good = (folder = text_format("%.*s", (int)origin->folder, origin->address)) &&
               (output_is_not_input(origins->named.output, folder) ||
                has_operand_in(origins, folder, origin->folder) || fail_in(folder));
    }
    free(folder);
    return good;
}

bool origins_ask(struct origins *origins, struct origin *origin, const char *within)
{
    const char *address = origin->address;
    struct buffer place = {0};
    size_t number;

    if ((*address == '-' && address_root(address) == 1) || origin->is_special)
        return fail("%.300s: is not a regular file; save it as one first", address);
    if (!origin->asked && ((origins->read.output && !watch_add(&origins->read, address)) ||
                           !tensor_views_ask(&origin->views, address)))
        return fail_in(address);
    origin->asked = true;
    within = within ? within : "";
    bool good = buffer_append(&place, address, strlen(address) + 1) &&
                buffer_append(&place, within, strlen(within) + 1) &&
                intern(&origins->places, place.data, place.size, &number);
    buffer_free(&place);
    return good;
}

/* Two are kept, since a copy is compared with its original. */
struct source *origins_open(struct origins *origins, const struct origin *origin)
{
    struct source **recent = origins->recent;

    for (size_t i = 0; i < LENGTH(origins->recent); i++)
        if (recent[i] && strcmp(recent[i]->path, origin->address) == 0)
            return source_share(recent[i]);
    source_close(recent[1]);
    recent[1] = recent[0];
    if (!(recent[0] = source_open(origin->address)))
        fail_in(origin->address);
    return recent[0] ? source_share(recent[0]) : NULL;
}

/* A source that partls serves is read in order, up to what is claimed. This one claims just what
 * each read wants, so that a container's cache decides what is fetched. */
struct ranged {
    struct source source;
    struct source *served;
};

static bool read_ranged(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    struct source *served = ((struct ranged *)source)->served;

    served->claimed = offset + size;
    return source_read_all(served, offset, bytes, size);
}

static void close_ranged(struct source *source)
{
    source_close(((struct ranged *)source)->served);
}

static struct source *open_seekable(const char *address)
{
    static const struct source_ops ops = {.read = read_ranged, .close = close_ranged};
    struct source *source = source_open(address);

    if (!source || !source->remote)
        return source;
    struct ranged *ranged = source_create(&ops, sizeof *ranged, address);
    if (!ranged) {
        source_close(source);
        return NULL;
    }
    ranged->served = source;
    ranged->source.size = source->size;
    ranged->source.seekable = ranged->source.remote = true;
    return &ranged->source;
}

bool header_open(struct container *container, const char *address, const struct format **format)
{
    struct source *source = open_seekable(address);
    enum match match;

    *container = (struct container){0};
    bool good = source && container_open(container, source);
    source_close(source);
    *format = good ? format_recognize(container_head(container), &match) : NULL;
    if (*format != &format_gguf && (*format != &format_safetensors || match < MATCH_LIKELY))
        *format = NULL;
    container->kind = *format ? (*format)->title : "data";
    return good || fail_in(address);
}

/* An address stops at the last container that had to be opened, and `within` starts at the operand,
 * so they may overlap. Returns what `within` adds, or NULL. */
static const char *past_address(const char *address, const char *within)
{
    const size_t separator = strlen(ADDRESS_SEPARATOR), length = strlen(address);

    for (size_t end = strlen(within); end; end--) {
        const char *start = address + length - MIN(end, length);

        if ((!within[end] || strncmp(within + end, ADDRESS_SEPARATOR, separator) == 0) &&
            end <= length && strncmp(start, within, end) == 0 &&
            (start == address || strchr("/:", start[-1])))
            return within[end] ? within + end + separator : NULL;
    }
    return *within ? within : NULL;
}

/* Values that start at offset 0 have no header before them, and an npy's says nothing more. Opening
 * such an address might unpack it for nothing. */
static bool may_have_metadata(const struct origin *origin, const char *within)
{
    const struct tensor_views *views = &origin->views;

    return views->count && views->items[0].offset && !ends_with(within, ".npy");
}

static bool use_place(struct origins *origins, const char *address, container_use *use,
                      void *context)
{
    const char *within = address + strlen(address) + 1, *rest = past_address(address, within);
    const struct format *format = NULL;
    struct container container = {0};
    char *inner = NULL;
    bool probes = may_have_metadata(origins_add(origins, address), within);
    bool good = !probes || header_open(&container, address, &format);

    if (good && probes && !format && rest) {
        container_close(&container);
        container = (struct container){0};
        good = (address = inner = text_format("%s" ADDRESS_SEPARATOR "%s", address, rest)) &&
               header_open(&container, address, &format);
    }
    good = good && (use(context, address, format, format ? &container : NULL) || fail_in(address));
    container_close(&container);
    free(inner);
    return good;
}

bool origins_each_container(struct origins *origins, container_use *use, void *context)
{
    for (size_t i = 0; i < origins->places.count; i++)
        if (!use_place(origins, (const char *)interned(&origins->places, i).bytes, use, context))
            return false;
    return true;
}

void origins_free(struct origins *origins)
{
    for (size_t i = 0; i < origins->items.size / sizeof(struct origin *); i++) {
        tensor_views_free(&origin_at(origins, i)->views);
        free(origin_at(origins, i)->address);
        free(origin_at(origins, i));
    }
    for (size_t i = 0; i < LENGTH(origins->recent); i++)
        source_close(origins->recent[i]);
    watch_free(&origins->named);
    watch_free(&origins->read);
    buffer_free(&origins->items);
    intern_free(&origins->addresses);
    intern_free(&origins->places);
}
