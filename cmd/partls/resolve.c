#include "resolve.h"

#include <stdlib.h>

#include "base/escape.h"
#include "base/text.h"
#include "io/file.h"
#include "io/spool.h"
#include "parts/archive/tar_links.h"
#include "parts/extract.h"
#include "parts/signatures.h"

enum { SPOOL_MEMORY = 1 << 20, SEPARATOR_SIZE = sizeof ADDRESS_SEPARATOR - 1 };

struct record {
    bool spooled;
    bool charged;               /* to the allowance, if it is read from the middle */
    uint64_t offset, size;      /* in the spool */
    struct allowance allowance; /* of a file or a URL */
};

static bool find_record(struct resolver *resolver, const char *address, size_t size, size_t *number)
{
    size_t known = resolver->addresses.count;

    /* There is always a record to spare, so that an address is never left without one. */
    return (resolver->records.size > known * sizeof(struct record) ||
            buffer_append(&resolver->records, &(struct record){0}, sizeof(struct record))) &&
           intern(&resolver->addresses, address, size, number);
}

static struct record *record_at(const struct resolver *resolver, size_t number)
{
    return (struct record *)resolver->records.data + number;
}

static void forget(struct resolved *resolved)
{
    for (size_t i = 0; i < LENGTH(resolved->listings); i++) {
        if (resolved->listings[i])
            listing_close(resolved->listings[i]);
        free(resolved->listings[i]);
    }
    source_close(resolved->source);
    *resolved = (struct resolved){0};
}

static struct resolved *recall(struct resolver *resolver, const char *address, size_t size)
{
    for (struct resolved *one = resolver->recent; one < resolver->recent + LENGTH(resolver->recent);
         one++)
        if (one->source && strlen(one->source->path) == size &&
            memcmp(one->source->path, address, size) == 0) {
            one->used = ++resolver->clock;
            return one;
        }
    return NULL;
}

/* Takes over the source, which may be NULL. */
static struct resolved *remember(struct resolver *resolver, struct source *source)
{
    struct resolved *oldest = resolver->recent;

    if (!source)
        return NULL;
    for (size_t i = 1; i < LENGTH(resolver->recent); i++)
        if (resolver->recent[i].used < oldest->used)
            oldest = &resolver->recent[i];
    forget(oldest);
    *oldest = (struct resolved){source, .used = ++resolver->clock};
    return oldest;
}

static bool start_spooling(struct resolver *resolver, struct record *record)
{
    if (!resolver->spool && !(resolver->spool = spool_create(SPOOL_MEMORY)))
        return false;
    record->offset = resolver->spool->size;
    return true;
}

static void end_spooling(const struct resolver *resolver, struct record *record)
{
    record->size = resolver->spool->size - record->offset;
    record->spooled = true;
}

/* A page is not what a URL was meant to give, unless its name says so. */
static struct source *open_url(struct resolver *resolver, const char *url)
{
    struct source *source = http_open(url, &resolver->http, &resolver->missing);
    uint8_t head[2 * SIGNATURE_SIZE];
    size_t size;

    if (!source || ends_with(url, ".html") || ends_with(url, ".htm") ||
        (source_read(source, 0, head, sizeof head, &size) &&
         refuse_lfs_or_html((struct span){head, size})))
        return source;
    source_close(source);
    return NULL;
}

/* A pipe can be read only once, so it goes into the spool. */
static struct source *open_root(struct resolver *resolver, const char *path, struct record *record)
{
    struct source *source = record->spooled ? NULL
                            : is_url(path)  ? open_url(resolver, path)
                                            : file_open(path);

    if (source && !source->seekable) {
        if (start_spooling(resolver, record) &&
            reader_drain(&(struct reader){source, .end = source->size},
                         spool_sink(resolver->spool)))
            end_spooling(resolver, record);
        source_close(source);
        source = NULL;
    }
    if (record->spooled)
        source = source_slice(resolver->spool, record->offset, record->size, path);
    if (!source || record->allowance.all || allowance_start(&record->allowance, source->size))
        return source;
    source_close(source);
    return NULL;
}

static struct resolved *resolve_root(struct resolver *resolver, const char *address, size_t size,
                                     size_t *record)
{
    if (!find_record(resolver, address, size, record))
        return NULL;
    struct resolved *root = recall(resolver, address, size);
    char *path = root ? NULL : text_format("%.*s", (int)size, address);
    if (path)
        root = remember(resolver, open_root(resolver, path, record_at(resolver, *record)));
    free(path);
    return root;
}

static struct part *find_exactly(struct listing *listing, const char *key, size_t size)
{
    /* A compressed file's part has no name but the file's, and a pipe has none. */
    if (listing->format->is_wrapper && size == 1 && *key == '-')
        return listing_part(listing, 0);
    if (!listing->detailed)
        return listing_lookup(listing, key, size);
    for (size_t i = 0; i < listing->count; i++) {
        const char *name = listing_part(listing, i)->label ? listing_part(listing, i)->label
                                                           : listing_part(listing, i)->name;

        if (strlen(name) == size && memcmp(name, key, size) == 0)
            return listing_part(listing, i);
    }
    return NULL;
}

/* The name may have been copied from the table, with its escapes. */
static struct part *find_named(struct listing *listing, const char *name, size_t size)
{
    struct part *part = find_exactly(listing, name, size);
    char *plain = part || !memchr(name, '\\', size) ? NULL : text_format("%.*s", (int)size, name);

    if (plain) {
        escape_undo(plain);
        part = find_exactly(listing, plain, strlen(plain));
    }
    free(plain);
    return part;
}

struct part *resolver_find(struct listing *listing, const char *path, size_t *size)
{
    /* An escape makes four characters of one. */
    for (*size = MIN(strlen(path), 4 * NAME_LIMIT) + 1; (*size)-- > 0;) {
        bool ends = !path[*size] || starts_with(path + *size, ADDRESS_SEPARATOR);
        struct part *part = ends ? find_named(listing, path, *size) : NULL;

        if (part)
            return part;
    }
    return NULL;
}

struct part *resolver_follow(struct listing *listing, struct part *named)
{
    struct part *part = named->link ? tar_follow_link(listing, named) : named;
    const char *verb = part == named ? "is" : "leads to";

    if (!part)
        error_reword("%.200s %s", named->name, error_cause());
    else if (part->entry == MEMBER_SPECIAL)
        error_set("%.200s %s a device or a FIFO, which has no bytes", named->name, verb);
    else if (part->entry == MEMBER_FOLDER ||
             (listing->format == &format_zip && !part->unpacked && ends_with(part->name, "/")))
        error_set("%.200s %s a folder; name one of its files", named->name, verb);
    else
        return part;
    return NULL;
}

static struct listing *listing_of(struct resolved *resolved, bool detailed)
{
    struct listing **listing = &resolved->listings[detailed];

    if (*listing && !(*listing)->container.failed)
        return *listing;
    if (*listing)
        listing_close(*listing);
    else if (!(*listing = allocate(1, sizeof **listing)))
        return NULL;
    if (listing_open(*listing, resolved->source, -1, detailed) &&
        (detailed ? listing_complete : listing_index)(*listing))
        return *listing;
    (*listing)->container.failed = true;
    return NULL;
}

/* The names that only partls -R gives, such as a checkpoint's tensors, come second. */
static struct part *find_part(struct resolved *resolved, const char *rest, size_t *size,
                              struct listing **listing)
{
    for (int detailed = 0; detailed < 2; detailed++) {
        if (!(*listing = listing_of(resolved, detailed))) {
            error_reword("%.400s %s", resolved->source->path, error_cause());
            return NULL;
        }
        struct part *part = resolver_find(*listing, rest, size);
        if (part)
            return resolver_follow(*listing, part);
    }
    error_set("%.400s has no part '%.200s'; partls lists them", resolved->source->path, rest);
    return NULL;
}

static struct source *open_part(struct resolver *resolver, struct listing *listing,
                                struct part *part, const char *address, size_t root)
{
    size_t number;

    if (part_is_stored(part))
        return part_open(listing, part, NULL, NULL, address);
    if (!find_record(resolver, address, strlen(address), &number))
        return NULL;
    struct record *record = record_at(resolver, number);
    if (part->contents) {
        record->charged = record->charged ||
                          allowance_charge(&record_at(resolver, root)->allowance, listing, part);
        return record->charged ? source_slice(part->contents, 0, part->unpacked, address) : NULL;
    }
    if (!record->spooled) {
        if (!start_spooling(resolver, record) ||
            !part_extract_within(listing, part, &record_at(resolver, root)->allowance,
                                 spool_sink(resolver->spool)))
            return NULL;
        end_spooling(resolver, record);
    }
    return source_slice(resolver->spool, record->offset, record->size, address);
}

/* Only a detailed listing knows what a checkpoint's members hold. */
static bool describe_member(struct resolved *container, const char *key, const struct part **member)
{
    struct listing *listing = listing_of(container, true);

    if (!listing || !listing_index(listing))
        return false;
    const struct part *part = listing_lookup(listing, key, strlen(key));
    *member = part && (part->held || part_is_tensor(part)) ? part : NULL;
    return true;
}

/* Opens the part that comes next in the address, after the first `at` bytes, and moves past it. */
static struct source *open_next(struct resolver *resolver, struct resolved *container,
                                const char *address, size_t *at, size_t root,
                                const struct part **member)
{
    const char *rest = address + *at + SEPARATOR_SIZE;
    struct listing *listing;
    size_t size;
    struct part *part = find_part(container, rest, &size, &listing);

    if (!part)
        return NULL;
    *at += SEPARATOR_SIZE + size;
    if (member && !address[*at] && !part_is_stored(part) &&
        (!describe_member(container, rest, member) || *member))
        return NULL;
    char *prefix = text_format("%.*s", (int)*at, address);
    struct source *source = prefix ? open_part(resolver, listing, part, prefix, root) : NULL;
    free(prefix);
    return source;
}

static struct source *resolve(struct resolver *resolver, const char *address, int *depth,
                              const struct part **member)
{
    size_t at = address_root(address), root;

    *depth = 0;
    if (!address[at] && !is_url(address))
        return file_open(address);
    struct resolved *container = resolve_root(resolver, address, at, &root);

    /* The separator may be the URL's own. */
    if (!container && address[at] && is_url(address) && resolver->missing)
        container = resolve_root(resolver, address, at = strlen(address), &root);
    while (container && address[at]) {
        if (++*depth > ADDRESS_DEPTH) {
            error_set("has more than the limit of %d parts within parts", ADDRESS_DEPTH);
            return NULL;
        }
        struct source *source = open_next(resolver, container, address, &at, root, member);
        if (!address[at])
            return source;
        if ((container = source ? recall(resolver, address, at) : NULL))
            source_close(source);
        else
            container = remember(resolver, source);
    }
    return container ? source_share(container->source) : NULL;
}

struct source *resolver_open(struct resolver *resolver, const char *address, int *depth)
{
    return resolve(resolver, address, depth, NULL);
}

struct source *resolver_open_or_describe(struct resolver *resolver, const char *address,
                                         const struct part **member)
{
    int depth;

    return resolve(resolver, address, &depth, member);
}

void resolver_free(struct resolver *resolver)
{
    for (size_t i = 0; i < LENGTH(resolver->recent); i++)
        forget(&resolver->recent[i]);
    source_close(resolver->spool);
    intern_free(&resolver->addresses);
    buffer_free(&resolver->records);
}
