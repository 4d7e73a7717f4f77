/* A zip's local headers, which say where each member's data starts. */
#include <stdlib.h>

#include "base/text.h"
#include "parts/archive/zip.h"
#include "parts/model/npy.h"
#include "parts/model/torch.h"

enum { DESCRIPTOR_SIZE = 16, LONG_DESCRIPTOR_SIZE = 24, USUAL_EXTRAS = 160, TORCH_ALIGNMENT = 64 };

/* PyTorch and Android align a member with an extra field of their own, or with zeros. */
static uint64_t padding_from(struct container *container, uint64_t at, uint64_t end)
{
    for (; at + 4 <= end; at += 4 + number_at(container, at + 2, 2)) {
        uint64_t id = number_at(container, at, 2);

        if (id == 0 || id == 0x4246 || id == 0xd935)
            break;
    }
    return MIN(at, end);
}

static void add_fillers(struct listing *listing, const struct part *part, uint64_t padding)
{
    uint64_t end = part->offset + part->bytes;

    parts_add_filler(listing, filler_header, part->place, padding);
    parts_add_filler(listing, filler_padding, padding, part->offset);
    if (part->has_descriptor)
        parts_add_filler(listing, filler_header, end, end + LONG_DESCRIPTOR_SIZE);
}

static void describe_array(struct listing *listing, struct part *listed)
{
    struct part part = *listed;
    struct npy_array array;

    if (npy_read_header(&listing->container, part.offset, part.bytes, &array)) {
        part.dtype = array.dtype;
        part.shape = dimensions_text(&array.dimensions);
        parts_replace(listing, listed, part);
    } else {
        container_check(&listing->container, !error_is(ERROR_MEMORY));
    }
}

/* The local header's name and extra field may differ in length from the directory's. */
void zip_locate(struct listing *listing, struct part *part)
{
    struct container *container = &listing->container;
    uint64_t extra = part->place + ZIP_LOCAL_SIZE + number_at(container, part->place + 26, 2);
    uint64_t offset = extra + number_at(container, part->place + 28, 2);

    if (number_at(container, part->place, 4) != ZIP_LOCAL)
        container_damage(container, "%.200s has no local header where the directory says",
                         part->name);
    if (!container_holds(container, offset, part->bytes, part->name))
        return;
    part->offset = offset;
    part->guessed = false;
    if (listing->detailed)
        add_fillers(listing, part, padding_from(container, extra, offset));
    else if (ends_with(part->name, ".npy") && strcmp(part->method, "store") == 0 &&
             !part->encrypted)
        describe_array(listing, part);
}

/* A member mostly ends where the next begins, which saves a request. That is good enough for a
 * compressed one, which is located again before it is read. PyTorch's alignment confirms it. */
static bool guess_offset(struct listing *listing, struct part *part, uint64_t next, bool torch)
{
    uint64_t least = part->place + ZIP_LOCAL_SIZE + strlen(part->name);
    uint64_t offset = next - part->bytes - (part->has_descriptor ? DESCRIPTOR_SIZE : 0);
    bool stored = strcmp(part->method, "store") == 0;

    if (torch && part->has_descriptor && offset % TORCH_ALIGNMENT)
        offset -= LONG_DESCRIPTOR_SIZE - DESCRIPTOR_SIZE;
    if (offset < least || offset > least + USUAL_EXTRAS || next > listing->container.size ||
        (stored && (!torch || offset % TORCH_ALIGNMENT)))
        return false;
    part->offset = offset;
    part->guessed = !stored;
    add_fillers(listing, part, torch ? least : offset);
    return true;
}

void zip_complete(struct listing *listing)
{
    bool guessing = listing->detailed && listing->container.source->remote;
    bool torch = torch_zip_marker(listing), only_arrays = listing->count;

    for (size_t i = 0; i < listing->count && !listing->container.failed; i++) {
        struct part *part = listing_part(listing, i);

        if (!guessing || i + 1 == listing->count || part->overhead ||
            !guess_offset(listing, part, listing_part(listing, i + 1)->place, torch))
            listing_locate(listing, part);
        only_arrays &= part->overhead || ends_with(part->name, ".npy");
        if (ends_with(part->name, "/.data/extern_modules"))
            listing->format_name = "torchpackage";
    }
    if (only_arrays)
        listing->format_name = "npz";
    if (torch && !listing->container.failed)
        torch_zip_describe(listing);
}
