/* The parts of one container, as it stores them. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/process.h"
#include "cli/row.h"
#include "partls.h"

enum { NOTICE_FROM = 64 << 10 };

static void print_row(const char *address, const struct part *part)
{
    print_part(address, part);
    row_end();
}

static void print_gap(const char *address, uint64_t from, uint64_t to)
{
    if (from < to)
        print_row(address, &(struct part){filler_gap, "store", .offset = from, .bytes = to - from,
                                          .unpacked = to - from});
}

static void print_external(const char *address, struct part part)
{
    char here[] = "./-";
    char *file = external_address(
        address_last_name(address).bytes == (const uint8_t *)address ? here : address, part.file);

    part.offset = part.place;
    part.method = "store";
    if (file) {
        print_row(file, &part);
    } else {
        error_reword("%.200s: %s", part.name, error_cause());
        complain(address);
    }
    free(file);
}

static void check_coverage(const struct listing *listing, const char *address)
{
    uint64_t size = listing->container.size, listed = 0;
    char text[128];

    for (size_t i = 0; i < listing->count && listed < size; i++) {
        const struct part *part = listing_part(listing, i);

        listed += part->file || part->replaced ? 0 : part->bytes;
    }
    if (size < NOTICE_FROM || listed >= size / 2)
        return;
    snprintf(text, sizeof text, "its parts cover only %d%% of it; `partls -R` names the rest",
             (int)(100 * (double)listed / (double)size));
    notice(address, text);
}

bool list_parts(struct listing *listing, const char *address, struct plain_settings settings)
{
    bool remote = listing->container.source->remote;
    uint64_t covered = 0;

    if ((!remote || settings.offsets || settings.gaps) &&
        !(remote && listing->format->is_wrapper) && !listing_complete(listing))
        return false;
    if (settings.gaps)
        listing_sort(listing);
    for (size_t i = 0; i < listing->count; i++) {
        const struct part *part = listing_part(listing, i);

        if (part->replaced)
            continue;
        if (settings.gaps && !part->file) {
            print_gap(address, covered, part->offset);
            covered = MAX(covered, part->offset + part->bytes);
        }
        if (part->file && settings.external)
            print_external(address, *part);
        else if (!part->file || !settings.gaps)
            print_row(address, part);
    }
    if (settings.gaps)
        print_gap(address, covered, listing->container.size);
    else
        check_coverage(listing, address);
    if (listing->notice)
        notice(address, listing->notice);
    return true;
}
