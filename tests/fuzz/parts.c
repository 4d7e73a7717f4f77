/* One container format: its listing, and its first parts' bytes. */
#include "cli/options.h"
#include "fuzz.h"
#include "parts/extract.h"

enum { MOST_EXTRACTED = 4, LARGEST_EXTRACTED = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct source *source = file_open(fuzz_file(bytes, size));
    struct listing listing = {0};

    if (source && listing_open(&listing, source, options_choice(FORMAT_NAMES, fuzz_variant())) &&
        listing_locate_all(&listing))
        for (size_t i = 0; i < listing.count; i++) {
            struct part *part = listing_part(&listing, i);

            CHECK(part->file || (part->offset <= size && part->bytes <= size - part->offset));
            if (i < MOST_EXTRACTED && part->unpacked <= LARGEST_EXTRACTED)
                part_extract(&listing, part, fuzz_sink());
        }
    listing_close(&listing);
    source_close(source);
    return 0;
}
