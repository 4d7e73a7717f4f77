#include <stdio.h>

#include "base/dtype.h"
#include "cli/row.h"
#include "partls.h"

static void print_size(uint64_t size)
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

static void print_container(const struct leaf *leaf)
{
    char both[(ADDRESS_DEPTH + 2) * FORMAT_NAME_SIZE];

    if (leaf->container && leaf->format) {
        snprintf(both, sizeof both, "%s" ADDRESS_SEPARATOR "%s", leaf->container, leaf->format);
        row_text(both);
    } else {
        row_text(leaf->container ? leaf->container : leaf->format);
    }
}

void print_leaf_columns(const char *address, const struct leaf *leaf)
{
    print_part(address, &(struct part){leaf->name, leaf->method, leaf->dtype, leaf->shape,
                                       .offset = leaf->offset, .bytes = leaf->bytes,
                                       .unpacked = leaf->unpacked});
    row_text(leaf->within);
    row_count(leaf->stored);
    print_size(shape_values(leaf->shape));
    row_text(leaf->strides);
    row_text(leaf->aliases);
    row_text(leaf->error);
    print_container(leaf);
}

void print_long_columns(const struct leaf *leaf)
{
    static const char *const entries[] = {[MEMBER_FOLDER] = "folder",
                                          [MEMBER_HARDLINK] = "hardlink",
                                          [MEMBER_SYMLINK] = "symlink",
                                          [MEMBER_SPECIAL] = "special"};
    const struct part *part = leaf->part;
    bool in_checkpoint = leaf->listing && leaf->listing->is_checkpoint;

    row_text(in_checkpoint && leaf->dtype ? leaf->name + MIN(part->key_start, strlen(leaf->name))
                                          : NULL);
    print_size(in_checkpoint ? leaf->listing->other_values : UNKNOWN);
    row_text(part ? entries[part->entry] : NULL);
    row_text(part ? part->link : NULL);
}
