/* Walking a Protocol Buffers message in place, without reading the fields that are skipped. */
#ifndef PARTS_ENCODING_PROTOBUF_H
#define PARTS_ENCODING_PROTOBUF_H

#include "parts/parts.h"

/* The bytes of a message, a string or a packed array. */
struct region {
    uint64_t at, end;
};

struct field {
    uint64_t start; /* of its tag */
    uint64_t number;
    bool delimited;
    uint64_t value;     /* of a varint */
    struct region body; /* what follows the tag and any length */
};

/* Takes the next field off the message. Returns false at its end and on failure. */
bool protobuf_field(struct container *container, struct region *message, struct field *field);
uint64_t protobuf_varint(struct container *container, struct region *region);

/* The values of a part with the method varint, which is one packed array, or protobuf, which is all
 * the fields of one number. Varints become numbers of part->bits, from the lowest bit up. */
bool protobuf_extract(struct container *container, const struct part *part, struct sink sink);

#endif
