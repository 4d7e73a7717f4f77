#include "codec/deflate/count.h"

#include <stdlib.h>

bool deflate_count(struct deflate_counter *counter, struct span bytes, uint64_t offset,
                   enum deflate_end end)
{
    struct parser *parser = parser_open(counter->level, bytes, offset, counter->position);

    if (!parser)
        return false;
    parse_into_blocks(parser, deflate_stop(offset + bytes.size, end != DEFLATE_MORE),
                      &counter->blocks);
    counter->position = parser->position;
    free(parser);
    if (end == DEFLATE_FINISH)
        counter->packed = blocks_finish(&counter->blocks);
    else if (end == DEFLATE_SYNC_FLUSH)
        counter->packed = blocks_sync_flush(&counter->blocks);
    return true;
}
