#include "image/scan.h"

#include <stdlib.h>

#include "base/error.h"

bool scan_open(struct scan *scan, struct image *image)
{
    size_t count = shape_row_samples(&image->shape);

    *scan = (struct scan){.image = image, .memory = allocate(3 * count, sizeof(uint16_t))};
    if (scan->memory)
        scan->result = scan->memory + 2 * count;
    return scan->memory;
}

bool scan_next_row(struct scan *scan)
{
    scan->above = scan->row;
    scan->row = scan->memory + scan->image->rows_read % 2 * shape_row_samples(&scan->image->shape);
    return image_read_row(scan->image, scan->row);
}

void scan_close(struct scan *scan)
{
    free(scan->memory);
}
