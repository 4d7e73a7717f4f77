#include "wpk/index.h"

#include "base/byteorder.h"
#include "base/search.h"
#include "base/varint.h"

bool index_add(struct buffer *payload, struct index_entry entry)
{
    return varint_append(payload, entry.size) && varint_append(payload, entry.record_size) &&
           varint_append(payload, entry.body_size);
}

bool index_append(struct buffer *out, uint32_t tag, struct span payload)
{
    uint8_t trailer[TRAILER_SIZE];

    store_le(trailer, sizeof trailer, payload.size + RECORD_OVERHEAD);
    return record_append(out, INDEX_RECORD, tag, payload) &&
           buffer_append(out, trailer, sizeof trailer);
}

static bool fail_invalid(void)
{
    return fail_damaged("its index is invalid");
}

/* The segments end where the index starts, at `end`. */
static bool take_entries(struct index *index, struct span payload, uint64_t end)
{
    uint64_t offset = 0, packed = 0;

    for (uint64_t size, record, body; payload.size; offset += size, packed += record + body) {
        if (!varint_take(&payload, &size) || !varint_take(&payload, &record) ||
            !varint_take(&payload, &body) || !size || size > SEGMENT_LIMIT || body > size ||
            record <= RECORD_OVERHEAD || record > RECORD_LIMIT || record + body > end - packed)
            return fail_invalid();
        struct index_entry entry = {.offset = offset,
                                    .position = packed,
                                    .size = (size_t)size,
                                    .record_size = (size_t)record,
                                    .body_size = (size_t)body};
        if (!buffer_append(&index->entries, &entry, sizeof entry))
            return false;
    }
    for (size_t i = 0; i < index_count(index); i++)
        ((struct index_entry *)index->entries.data)[i].position += end - packed;
    return offset == index->header.size || fail_invalid();
}

static bool take_index(struct index *index, const struct record *record, uint64_t position)
{
    struct span rest = record->payload;

    index->tag = record->tag;
    return header_take(&rest, &index->header) &&
           (record->tag == wpk_checksum((struct span){record->payload.bytes,
                                                      record->payload.size - rest.size}) ||
            fail_invalid()) &&
           take_entries(index, rest, position);
}

static bool fail_no_index(void)
{
    return fail_as(ERROR_DAMAGE, "is damaged or truncated: it does not end with an index; "
                                 "`weightpack -d --salvage` needs none");
}

bool index_read(struct index *index, struct source *packed)
{
    uint8_t trailer[TRAILER_SIZE];
    struct record record = {0};

    *index = (struct index){0};
    if (packed->size < FIRST_RECORD + TRAILER_SIZE)
        return fail_no_index();
    uint64_t end = packed->size - TRAILER_SIZE;
    if (!wpk_read(packed, end, trailer, sizeof trailer))
        return false;
    size_t size = load_le32(trailer);
    if (size > end - FIRST_RECORD)
        return fail_no_index();
    bool good = (record_read_sized(&record, packed, end - size, size) ||
                 (error_is(ERROR_DAMAGE) && fail_no_index())) &&
                (record.kind == INDEX_RECORD || fail_no_index()) &&
                take_index(index, &record, end - size);
    buffer_free(&record.bytes);
    return good;
}

void index_free(struct index *index)
{
    files_free(&index->header.base_files);
    buffer_free(&index->entries);
}

const struct index_entry *index_entry_at(const struct index *index, uint64_t offset)
{
    const struct index_entry *entries = index->entries.data;

    return &entries[count_up_to(offset, entries, index_count(index), sizeof *entries) - 1];
}

bool index_read_segment(const struct index *index, const struct index_entry *entry,
                        struct source *packed, struct record *record, struct segment *segment)
{
    return record_read_sized(record, packed, entry->position, entry->record_size) &&
           segment_parse(segment, record->payload, &index->header) &&
           ((record->kind == SEGMENT_RECORD && record->tag == index->tag &&
             segment->offset == entry->offset && segment->size == entry->size &&
             segment->body_size == entry->body_size) ||
            fail_damaged("its index does not match its segments"));
}
