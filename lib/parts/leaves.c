#include "parts/leaves.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/address.h"
#include "io/reader.h"
#include "parts/level.h"

/* No container is smaller than an empty gzip file, and no known file than a PBM of one pixel. */
enum { SMALLEST_CONTAINER = 20, SMALLEST_KNOWN = 8 };

static bool walk_source(struct level *level, bool is_file, const char *label);
static bool cover_level(struct level *level);

bool walk_emit(struct walk *walk, const struct leaf *leaf)
{
    walk->ended |= walk->visit && !walk->visit(walk->context, leaf);
    return !walk->ended;
}

static char *address_of(struct level *level, const struct part *part)
{
    if (!listing_index(level->listing))
        return NULL;
    struct span key = interned(&level->listing->keys, part->key);
    return text_format("%s" ADDRESS_SEPARATOR "%.*s", level->address, (int)key.size,
                       key.size ? (const char *)key.bytes : "");
}

/* Whether a part's first bytes are those of a container that is to be opened. If not, the leaf
 * gets the name of any format that they show. */
static bool looks_nested(struct level *level, struct part *part, struct leaf *leaf, bool *nested)
{
    const struct walk *walk = level->walk;
    struct recognition found;

    *nested = false;
    if (!level->source || part->held || part->dtype || part->field || part->overhead ||
        part->unpacked < SMALLEST_KNOWN || level->levels + 1 == walk->levels ||
        (!part_is_stored(part) && !part->contents && level->source->remote))
        return true;
    if (!part_recognize(level->listing, part, &found))
        return false;
    *nested =
        found.format && part->unpacked >= SMALLEST_CONTAINER &&
        (!found.format->is_wrapper || (level->listing->format->holds_files && !walk->stored_only));
    leaf->format = *nested ? NULL : found.name;
    return true;
}

/* A member of an archive may be the data file of a model beside it. */
static bool is_claimed(const struct level *level, const char *address)
{
    return level->levels + 1 != level->walk->levels &&
           externals_find(&level->walk->externals, address);
}

static bool is_teed(const struct level *level)
{
    const struct format *format = level->listing->format;

    return level->walk->tee.write && !level->within && format->is_wrapper && !format->unpack;
}

static struct source *open_part(struct level *level, struct part *part, const char *address,
                                struct spending *spending)
{
    spending_start(spending, part->bytes, level->walk->size);
    return part_open(level->listing, part, &level->walk->allowance, spending, address);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by ADDRESS_DEPTH */
static bool descend(struct level *outer, struct stretch place, struct leaf leaf,
                    const char *address)
{
    struct part *part = place.part;
    struct spending spending = {0};
    struct level inner = {.walk = outer->walk,
                          .source = open_part(outer, part, address, &spending),
                          .address = address,
                          .self = leaf,
                          .depth = outer->depth + 1,
                          .levels = outer->levels + 1,
                          .outer = outer,
                          .place = place,
                          .spending = spending.plain ? &spending : NULL};
    char *within = inner.source ? text_format("%s%s%s", leaf.within ? leaf.within : "",
                                              leaf.within ? ADDRESS_SEPARATOR : "", part->name)
                                : NULL;

    inner.within = within;
    if (within) {
        inner.self.bytes = inner.self.unpacked = inner.source->size;
        if (!walk_source(&inner, outer->listing->format->holds_files, part->label))
            walk_emit(outer->walk, &inner.self);
        struct reader all = {inner.source, .end = inner.source->size, .quiet = true};
        if (is_teed(outer) && !reader_drain(&all, outer->walk->tee))
            level_report_fault(outer, false);
    }
    source_close(inner.source);
    spending_free(&spending);
    free(within);
    return inner.within;
}

/* The tensors of a compressed storage. Only to tell what each of several took is it unpacked. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by ADDRESS_DEPTH */
static bool visit_held(struct level *outer, struct stretch place, struct leaf leaf)
{
    struct spending spending = {0};
    struct level inner = {.walk = outer->walk,
                          .listing = place.part->held,
                          .address = leaf.address,
                          .self = leaf,
                          .within = leaf.within,
                          .container = leaf.container,
                          .outer = outer,
                          .place = place};
    size_t rows = 0;

    for (size_t i = 0; i < inner.listing->count; i++)
        rows += !listing_part(inner.listing, i)->replaced;
    if (rows > 1 && !outer->source->remote)
        inner.spending = &spending;
    bool good = (!inner.spending || open_part(outer, place.part, leaf.address, &spending)) &&
                (cover_level(&inner) || outer->walk->ended);
    source_close(spending.plain);
    spending_free(&spending);
    return good;
}

/* Returns false, with a cause, if the part cannot be unpacked after all. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by ADDRESS_DEPTH */
static bool visit_part(struct level *level, struct stretch stretch, struct leaf leaf)
{
    struct part *part = stretch.part;
    bool stored = part_is_stored(part), nested;
    bool may_be_claimed = level->walk->externals.addresses.count &&
                          level->listing->format->holds_files && !part->dtype && !part->overhead &&
                          !part->link && (stored || !level->source->remote);
    char *address = NULL;
    bool good = (stored && !may_be_claimed) || (address = address_of(level, part));

    nested = good && (is_teed(level) || (may_be_claimed && is_claimed(level, address)));
    good = good && (nested || looks_nested(level, part, &leaf, &nested)) &&
           (!nested || address || (address = address_of(level, part)));
    if (!stored && good) {
        leaf.address = address;
        leaf.offset = 0;
        leaf.bytes = leaf.unpacked = part->unpacked;
    }
    if (good && part->held) {
        good = visit_held(level, stretch, leaf);
    } else if (good && nested) {
        good = descend(level, stretch, leaf, address);
    } else if (good) {
        if (leaf.bytes == UNKNOWN && !level->source->remote) {
            leaf.bytes = 0;
            good = part_extract_within(level->listing, part, &level->walk->allowance,
                                       counting_sink(&leaf.bytes));
            leaf.unpacked = leaf.bytes;
        }
        if (good)
            walk_emit(level->walk, &leaf);
    }
    free(address);
    return good;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by ADDRESS_DEPTH */
static bool visit_stretch(void *context, struct stretch stretch)
{
    struct level *level = context;
    struct part *part = stretch.part;
    uint64_t bytes = stretch.end - stretch.offset;
    struct leaf leaf = {.address = level->self.address,
                        .within = level->within,
                        .container = level->container,
                        .listing = level->source ? level->listing : level->outer->listing,
                        .part = part,
                        .name = stretch.name,
                        .method = "store",
                        .offset = level->self.offset + stretch.offset,
                        .bytes = bytes,
                        .unpacked = bytes,
                        .stored = level_charge(level, stretch.end)};

    if (level->two_passes && (part && may_name_other_files(part->name)) != level->models)
        return true;
    if (!part || (part_is_stored(part) && bytes < part->bytes))
        return walk_emit(level->walk, &leaf);
    leaf.dtype = part->dtype;
    leaf.shape = part->shape;
    leaf.strides = part->strides;
    leaf.aliases = part->aliases;
    leaf.error = part->damaged ? leaf_damaged : NULL;

    /* An array is known by the name of its file. */
    if (level->listing->format == &format_npy && level->within && level->listing->count == 1)
        leaf.name = level->self.name;
    if (!part_can_unpack(part)) {
        leaf.error = leaf_unreadable;
    } else if (part_is_stored(part) || !level->walk->stored_only) {
        if (visit_part(level, stretch, leaf))
            return !level->walk->ended;
        level_report_fault(level, part->damaged);
        leaf.error = level->walk->error;
    }
    leaf.method =
        part->encrypted && strcmp(part->method, "store") == 0 ? "encrypted" : part->method;
    leaf.unpacked = part->unpacked;
    return walk_emit(level->walk, &leaf);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by ADDRESS_DEPTH */
static bool cover_level(struct level *level)
{
    level_start_charging(level);
    return listing_cover(level->listing, visit_stretch, level);
}

static void visit_tensors(const struct level *level)
{
    struct walk *walk = level->walk;

    for (size_t i = 0; walk->visit_tensor && !walk->ended && i < level->listing->count; i++) {
        const struct part *part = listing_part(level->listing, i);

        if (part_is_tensor(part) && part_is_stored(part))
            walk->ended =
                !walk->visit_tensor(walk->context, part, level->self.offset + part->offset);
    }
}

/* The models of an archive go first, so that their data files are known when those come. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by ADDRESS_DEPTH */
static void walk_listing(struct level *level)
{
    struct listing *listing = level->listing;
    size_t known = level_note_companions(level);

    if (listing->notice) {
        error_set("%s", listing->notice);
        level_report_notice(level);
    }
    if (listing->fault) {
        error_set("%s", listing->fault);
        level_report_fault(level, listing->fault_is_damage);
    }
    visit_tensors(level);
    for (size_t i = 0;
         listing->format->holds_files && !level->walk->stored_only && i < listing->count; i++)
        level->two_passes |= may_name_other_files(listing_part(listing, i)->name);
    level->models = level->two_passes;
    bool good = cover_level(level);
    level->models = false;
    if ((!good || (level->two_passes && !cover_level(level))) && !level->walk->ended)
        level_report_fault(level, false);
    if (listing->format->holds_files)
        level_settle_companions(level, known);
}

/* Returns false if it is a leaf after all. A file that is damaged is reported; any other part that
 * does not parse only happened to start as a container does. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by ADDRESS_DEPTH */
static bool walk_source(struct level *level, bool is_file, const char *label)
{
    struct listing listing;
    struct external *external = externals_find(&level->walk->externals, level->address);
    char container[(ADDRESS_DEPTH + 1) * FORMAT_NAME_SIZE];
    bool opened;

    if (external && external->parts.size) {
        opened = external_list(external, &listing, level->source);
    } else if ((opened = listing_open(&listing, level->source, -1, true))) {
        listing.label = label;
        opened = listing_complete(&listing);
    }
    if (external)
        external->listed = true;
    if (opened && level->depth == ADDRESS_DEPTH)
        opened =
            fail("is not opened, as it lies at the limit of %d parts within parts", ADDRESS_DEPTH);
    level->listing = &listing;
    if (opened) {
        const char *around = level->self.container;

        snprintf(container, sizeof container, "%s%s%s", around ? around : "",
                 around ? ADDRESS_SEPARATOR : "", listing.format_name);
        level->container = container;
        walk_listing(level);
    } else if (listing.unknown) {
        level->self.format = listing.format_name;
    } else if (is_file || !listing.container.malformed) {
        level_report_fault(level, listing.container.malformed);
        level->self.error = level->walk->error;
        level->self.format = listing.format_name;
    }
    level->listing = NULL;
    level->container = NULL;

    bool is_leaf = !opened && (level->within || listing.unknown || level->walk->always_leaf);
    listing_close(&listing);
    return !is_leaf;
}

void leaves_walk(struct walk *walk, struct source *source, const char *name, int depth)
{
    struct level level = {.walk = walk,
                          .source = source,
                          .address = source->path,
                          .within = name,
                          .depth = depth,
                          .levels = name != NULL};

    walk->size = source->size;
    level.self = (struct leaf){.address = source->path,
                               .name = name ? name : "(whole)",
                               .method = "store",
                               .bytes = source->size,
                               .unpacked = source->size,
                               .stored = source->size};
    if (!allowance_start(&walk->allowance, source->size))
        level_report_fault(&level, false);
    else if (level.levels == walk->levels || !walk_source(&level, true, NULL))
        walk_emit(walk, &level.self);
}

void leaves_free(struct walk *walk)
{
    externals_free(&walk->externals);
    distcp_names_free(&walk->names);
    free(walk->names_address);
}
