/* One container format: its listing, and its first parts' bytes. */
#include "fuzz.h"
#include "options.h"
#include "parts/extract.h"

enum { MOST_EXTRACTED = 4, LARGEST_EXTRACTED = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct listing listing;

    if (listing_open(&listing, fuzz_file(bytes, size), options_choice(FORMAT_NAMES, fuzz_variant()),
                     NULL) &&
        listing_locate_all(&listing))
        for (size_t i = 0; i < listing.count; i++) {
            struct part *part = listing_part(&listing, i);

            CHECK(part->file || (part->offset <= size && part->bytes <= size - part->offset));
            if (i < MOST_EXTRACTED && part->unpacked <= LARGEST_EXTRACTED)
                part_extract(&listing, part);
        }
    listing_close(&listing);
    return 0;
}
