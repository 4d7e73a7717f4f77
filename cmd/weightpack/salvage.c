/* --salvage: telling what is lost. */
#include "salvage.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/process.h"

static void report_part(const char *path, struct named_part part, uint64_t lost)
{
    char *text = lost ? named_part_text(part) : NULL;

    if (text && *text)
        error_set("lost %" PRIu64 " of the %" PRIu64 " bytes of %s", lost, part.size, text);
    else
        error_set("lost the %" PRIu64 " bytes at byte %" PRIu64, lost, part.offset);
    if (lost)
        notice(path, error_cause());
    free(text);
}

void report_losses(const struct wpk_reader *reader, const struct buffer *lost)
{
    const char *path = reader->packed->path;
    const struct lost_range *ranges = lost->data;
    struct named_part part = {.within = "", .name = ""};
    uint64_t of_part = 0, total = 0;

    for (size_t i = 0; i < lost->size / sizeof *ranges; i++)
        for (uint64_t offset = ranges[i].offset, size; offset < ranges[i].end; offset += size) {
            struct named_part own = names_find(&reader->names, false, offset);

            if (own.offset != part.offset || !of_part) {
                report_part(path, part, of_part);
                part = own;
                of_part = 0;
            }
            size = MIN(ranges[i].end, own.offset + own.size) - offset;
            of_part += size;
            total += size;
        }
    report_part(path, part, of_part);
    if (reader->lacks_header)
        error_set("is damaged at both ends, so the original's size is not known; %" PRIu64
                  " of the bytes that were written are lost, and are zeros",
                  total);
    else if (total)
        error_set("%s: %" PRIu64 " of the original's %" PRIu64 " bytes are lost, and are zeros",
                  reader->damaged ? "is damaged" : "lacks some of its base", total,
                  reader->header.size);
    else
        error_set("is damaged, but none of the original's bytes are lost");
    complain(path);
}
