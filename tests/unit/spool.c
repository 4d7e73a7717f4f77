#include <string.h>

#include "base/error.h"
#include "io/spool.h"
#include "unit.h"

enum { SIZE = 5000 };

int main(void)
{
    uint8_t bytes[SIZE], back[SIZE];

    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = (uint8_t)draw(256);
    for (int round = 0; round < 50; round++) {
        struct source *spool = spool_create(draw(2 * (size_t)SIZE) >> draw(8));

        CHECK(spool);
        for (size_t size = 0, piece; size < SIZE; size += piece) {
            size_t offset = draw(SIZE), wanted = draw(SIZE), got;

            CHECK(source_read(spool, offset, back, wanted, &got));
            CHECK(got == (offset < size ? MIN(wanted, size - offset) : 0));
            CHECK(memcmp(back, bytes + offset, got) == 0);
            piece = draw(MIN(SIZE - size, 300) + 1);
            CHECK(spool_append(spool, bytes + size, piece));
        }
        source_close(spool);
    }
    return 0;
}
