/* .wpk: one part, as for the other compressed files. From version 2 on it is read from the middle.
 */
#include "parts/archive/wpk.h"

#include <stdlib.h>

#include "base/text.h"
#include "io/progress.h"
#include "parts/archive/wrapper.h"
#include "wpk/base.h"
#include "wpk/unpack/unpack.h"

static const struct base_settings settings = {.on_demand = true, .budget.threads = 1};

static void release(void *state)
{
    struct wpk_listing *wpk = state;

    wpk_forget_segment(wpk);
    buffer_free(&wpk->record.bytes);
    buffer_free(&wpk->segment.commands);
    source_close(wpk->original);
    source_close(wpk->packed);
    free(wpk);
}

static bool add_part(struct listing *listing, const struct wpk_header *header)
{
    const struct wpk_listing *wpk = listing->state;
    char *name = *header->folder ? text_format("%s.tar", header->folder)
                                 : wrapper_part_name(listing->container.path);
    bool good = name && parts_add(listing,
                                  (struct part){.name = name,
                                                .method = listing->format->title,
                                                .bytes = listing->container.size,
                                                .unpacked = header->size,
                                                .contents = wpk->original,
                                                .from_base = MIN(header->size, header->base_size)});

    free(name);
    return good;
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct wpk_listing *wpk = listing->state = allocate(1, sizeof *wpk);
    struct wpk_reader reader = {0};
    bool good =
        wpk &&
        (wpk->packed = source_slice(container->source, 0, container->size, container->path)) &&
        wpk_reader_open(&reader, wpk->packed, false) &&
        (reader.version == 1 || (wpk->original = base_open_original(&reader, settings))) &&
        add_part(listing, &reader.header);

    container->malformed |= !good && error_is(ERROR_DAMAGE);
    container_check(container, good);
    wpk_reader_close(&reader);
}

/* As a stream, which checks the digest and decodes nothing twice. */
static bool unpack(struct listing *listing, struct spending *spending, struct sink sink)
{
    const struct wpk_listing *wpk = listing->state;
    struct unpacking unpacking = {.budget = settings.budget, .sink = sink};
    struct wpk_reader reader;

    progress_expect(wpk->packed->size);
    bool good = wpk_reader_open(&reader, wpk->packed, false) &&
                (!reader.header.has_base || (unpacking.base = base_find(&reader, settings))) &&
                wpk_unpack(&reader, &unpacking) &&
                (!spending || wpk_mark_version_1(wpk->packed, spending));

    listing_part(listing, 0)->damaged |= !good && error_is(ERROR_DAMAGE);
    source_close(unpacking.base);
    wpk_reader_close(&reader);
    return good;
}

static enum match recognize(struct span head)
{
    return span_starts_with(head, WPK_MAGIC, MAGIC_SIZE) ? MATCH_MAGIC : MATCH_NONE;
}

const struct format format_wpk = {.title = "wpk",
                                  .recognize = recognize,
                                  .list = list,
                                  .unpack = unpack,
                                  .spent = wpk_spent,
                                  .release = release,
                                  .holds_files = true,
                                  .is_wrapper = true};
