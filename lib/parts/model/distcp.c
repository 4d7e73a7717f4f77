#include "parts/model/distcp.h"

#include <inttypes.h>
#include <stdio.h>

#include "parts/archive/zip.h"
#include "parts/external.h"

/* torch.save calls the folder "archive" when it writes to a stream. */
static enum match recognize(struct span head)
{
    static const char first[] = "archive/data.pkl";

    return span_starts_with(head, "PK\3\4", 4) &&
                   span_has_at(head, ZIP_LOCAL_SIZE, first, strlen(first))
               ? MATCH_HINT
               : MATCH_NONE;
}

/* A shard with one item is a checkpoint like any other, but for its name. */
bool is_distcp(struct container *container)
{
    struct zip_directory last;

    return recognize(container_head(container)) &&
           (address_ends_with(container->path, ".distcp") ||
            (zip_has_directory(container) && zip_ends_at(container, container->size, &last) &&
             last.base && zip_ends_at(container, last.base, &last)));
}

/* A zip's local headers do not have the sizes, so the items are found from the last to the first.
 */
static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct buffer ends = {0};
    struct zip_directory directory;
    uint64_t at = container->size;
    char name[32];

    while (at && zip_ends_at(container, at, &directory) &&
           container_limit(container, ends.size / sizeof at + 1, PART_LIMIT, "parts") &&
           container_check(container, buffer_append(&ends, &at, sizeof at)))
        at = directory.base;
    if (at)
        container_damage(container, "no item ends at byte %" PRIu64 ", so it is probably truncated",
                         at);
    for (size_t i = ends.size / sizeof at; i-- > 0 && !container->failed;) {
        uint64_t end = ((uint64_t *)ends.data)[i];

        snprintf(name, sizeof name, "item.%zu", listing->count);
        parts_add(listing,
                  (struct part){.name = name, .label = name, .offset = at, .bytes = end - at});
        at = end;
    }
    buffer_free(&ends);
}

const struct format format_distcp = {
    .title = "distcp", .recognize = recognize, .list = list, .holds_files = true};
