/* The index, which is the last record. It has the header again, and the sizes of each segment. */
#ifndef WPK_INDEX_H
#define WPK_INDEX_H

#include "wpk/segment.h"

/* The file ends with the size of that record, in so many bytes. */
enum { TRAILER_SIZE = 4 };

struct index_entry {
    uint64_t offset, position; /* in the original, and of its record in the file */
    size_t size, record_size, body_size;
};

/* Appends a segment's sizes to a payload, which starts as that of the header. */
bool index_add(struct buffer *payload, struct index_entry entry);

/* Appends the record and the trailer. */
bool index_append(struct buffer *out, uint32_t tag, struct span payload);

struct index {
    struct wpk_header header;
    uint32_t tag;
    struct buffer entries;
};

/* The source is seekable. Needs index_free whether it succeeds or not. */
bool index_read(struct index *index, struct source *packed);
void index_free(struct index *index);

static inline size_t index_count(const struct index *index)
{
    return index->entries.size / sizeof(struct index_entry);
}

/* The segment with this byte of the original. */
const struct index_entry *index_entry_at(const struct index *index, uint64_t offset);

/* Reads and parses an entry's record, and holds it to that entry. The segment's frame lies in the
 * record. The caller frees the buffers of both. */
bool index_read_segment(const struct index *index, const struct index_entry *entry,
                        struct source *packed, struct record *record, struct segment *segment);

#endif
