/* Reading a .wpk file from its start, record by record. */
#ifndef WPK_READER_H
#define WPK_READER_H

#include "wpk/names.h"
#include "wpk/segment.h"

struct wpk_reader {
    struct source *packed;
    int version;              /* of version 1, only the header is read here */
    struct wpk_header header; /* version 1 has only the sizes and the base's digest */
    struct names names;       /* once the first segment has been read, if they are wanted */
    bool wants_names;

    /* When salvaging, what is damaged is passed over. If both copies of the header are lost, so are
     * the original's size and the base, which could not be checked. */
    bool salvaging, damaged, lacks_header;
    bool lacks_base; /* a salvage has found only some of what it needs of its base */

    uint32_t tag;
    uint64_t position, offset; /* of the next segment, in the file and in the original */
    struct buffer index;       /* the payload that it must have, so far */
};

/* Reads the header. To salvage, the source must be seekable. Needs wpk_reader_close whether it
 * succeeds or not. */
bool wpk_reader_open(struct wpk_reader *reader, struct source *packed, bool salvaging);
void wpk_reader_close(struct wpk_reader *reader);

/* Lists the files of a folder of version 3 that has just been opened, and is seekable. */
bool wpk_reader_files(const struct wpk_reader *reader, struct buffer *files);

/* Starts zeroed, and may be used again. */
struct packed_segment {
    struct segment segment;
    struct record record;
    struct buffer body;
    bool body_is_lost;
};

/* Reads the next segment. After the last it checks the index and the end of the file, and clears
 * `more`. Segments adjoin, unless it is salvaging. */
bool wpk_reader_next(struct wpk_reader *reader, struct packed_segment *next, bool *more);
void packed_segment_free(struct packed_segment *segment);

#endif
