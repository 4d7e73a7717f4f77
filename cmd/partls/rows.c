#include "cli/row.h"
#include "partls.h"

void print_size(uint64_t size)
{
    if (size == UNKNOWN)
        row_missing(1);
    else
        row_count(size);
}

void print_part(const char *address, const struct part *part)
{
    row_begin(address, NULL);
    row_text(part->name);
    print_size(part->offset);
    print_size(part->bytes);
    print_size(part->unpacked);
    print_size(part->bytes);
    row_percent(part->bytes, part->unpacked == UNKNOWN ? 0 : part->unpacked);
    row_text(part->method);
    row_text(part->dtype);
    row_text(part->shape);
}
