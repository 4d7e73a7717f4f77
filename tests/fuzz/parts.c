/* One container format: its listing, and its first parts' bytes. */
#include "cli/options.h"
#include "fuzz.h"
#include "parts/archive/tar_links.h"
#include "parts/extract.h"

enum { MOST_EXTRACTED = 4, LARGEST_EXTRACTED = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct source *source = file_open(fuzz_file(bytes, size));
    struct listing listing = {0};

    if (source &&
        listing_open(&listing, source, options_choice(format_names(), fuzz_variant()), size % 2) &&
        (listing.format->is_wrapper || listing_complete(&listing)))
        for (size_t i = 0; i < listing.count; i++) {
            struct part *part = listing_part(&listing, i);

            CHECK(part->file || (part->offset <= size && part->bytes <= size - part->offset));
            if (part->link)
                tar_follow_link(&listing, part);
            if (i < MOST_EXTRACTED)
                part_extract_within(&listing, part, &(struct allowance){.left = LARGEST_EXTRACTED},
                                    fuzz_sink());
        }
    listing_close(&listing);
    source_close(source);
    return 0;
}
