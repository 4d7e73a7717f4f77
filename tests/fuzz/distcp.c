/* The metadata of a distributed checkpoint, and naming an item by it. */
#include "parts/model/distcp.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char file[] = "__0_0.distcp";
    struct source *source = file_open(fuzz_file(bytes, size));
    struct listing listing = {.format = &format_distcp, .container.size = 1};
    struct distcp_names names = {0};

    if (source && distcp_names_read(&names, source) &&
        parts_add(&listing, (struct part){.name = "item.0", .bytes = 1}))
        CHECK(distcp_label(&names, (struct span){(const uint8_t *)file, strlen(file)}, &listing));
    listing_close(&listing);
    distcp_names_free(&names);
    source_close(source);
    return 0;
}
