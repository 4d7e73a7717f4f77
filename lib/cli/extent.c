#include "cli/extent.h"

#include "cli/options.h"
#include "cli/row.h"

static bool window_column;

/* Windows count from the start of a range, but from the start of the file under --skip, so that
 * shards concatenate. */
static uint64_t window_origin(const struct input *input)
{
    return input->cells ? input->offset : 0;
}

struct cutter cutter_start(const struct input *input, uint64_t offset, uint64_t end)
{
    struct cutter cutter = {input, offset, end, .edge = input->end};

    if (options.window)
        cutter.edge =
            offset + MIN(options.window - (offset - window_origin(input)) % options.window,
                         input->end - offset);
    return cutter;
}

bool cutter_next(struct cutter *cutter, struct extent *extent)
{
    uint64_t end = MIN(cutter->edge, cutter->end);

    if (cutter->done)
        return false;
    *extent = (struct extent){cutter->input, cutter->offset, end - cutter->offset};
    cutter->complete = end == cutter->edge;
    cutter->done = end == cutter->end;
    cutter->offset = end;
    cutter->edge += MIN(options.window, cutter->input->end - cutter->edge);
    return true;
}

void extent_declare(bool window)
{
    window_column = window;
    rows_declare(window ? "window offset bytes" : "offset bytes");
}

void extent_begin_row(const struct extent *extent)
{
    carry_begin_row(extent->input, extent->offset, extent->bytes);
    if (window_column)
        row_count((extent->offset - window_origin(extent->input)) / options.window);
    row_count(extent->offset);
    row_count(extent->bytes);
}
