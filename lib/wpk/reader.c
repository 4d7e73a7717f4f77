#include "wpk/reader.h"

#include <inttypes.h>

#include "base/byteorder.h"
#include "io/progress.h"
#include "wpk/decode.h"
#include "wpk/index.h"
#include "wpk/v1/commands.h"

static bool fail_not_wpk(void)
{
    return fail("is not a .wpk file; -d, -s and -t read what weightpack has packed");
}

static bool read_version(struct wpk_reader *reader)
{
    uint8_t start[FIRST_RECORD];
    size_t got;

    if (!source_read(reader->packed, 0, start, sizeof start, &got))
        return false;
    if (!got)
        return fail("is empty");
    if (memcmp(start, WPK_MAGIC, MIN(got, MAGIC_SIZE)) != 0)
        return fail_not_wpk();
    if (got < sizeof start)
        return fail_truncated();
    reader->version = start[MAGIC_SIZE];
    return (reader->version >= 1 && reader->version <= WPK_VERSION) ||
           fail("is a .wpk file of version %d, and this release reads versions 1 to %d",
                reader->version, WPK_VERSION);
}

static bool read_header(struct wpk_reader *reader)
{
    struct record record = {0};
    bool good = record_read(&record, reader->packed, FIRST_RECORD);
    struct span rest = record.payload;

    good = good && header_take(&rest, &reader->header) &&
           ((record.kind == HEADER_RECORD && !rest.size &&
             record.tag == wpk_checksum(record.payload)) ||
            fail_damaged("its header is invalid")) &&
           buffer_append(&reader->index, record.payload.bytes, record.payload.size);
    reader->tag = record.tag;
    reader->position = FIRST_RECORD + (good ? record.bytes.size : 0);
    buffer_free(&record.bytes);
    return good;
}

/* Takes the tag from the first sound record. */
static bool salvage_without_header(struct wpk_reader *reader)
{
    struct record record = {0};
    uint64_t position = record_find(reader->packed, FIRST_RECORD);

    while (position < reader->packed->size && !record_read(&record, reader->packed, position))
        position = record_find(reader->packed, position + 1);
    buffer_free(&record.bytes);
    files_free(&reader->header.base_files);
    reader->lacks_header = true;
    reader->header = (struct wpk_header){.size = INT64_MAX, .base_size = INT64_MAX};
    reader->tag = record.tag;
    return position < reader->packed->size || fail("has nothing that can be salvaged");
}

static bool recover_header(struct wpk_reader *reader)
{
    struct index index;
    bool found = index_read(&index, reader->packed);

    buffer_free(&index.entries);
    reader->header = index.header;
    reader->tag = index.tag;
    return found || (!error_is(ERROR_MEMORY) && salvage_without_header(reader));
}

/* A sound header record outweighs the five bytes before it. */
static bool open_for_salvage(struct wpk_reader *reader)
{
    bool has_version = read_version(reader), has_header = read_header(reader);

    if (!has_header && error_is(ERROR_MEMORY))
        return false;
    if (!has_header)
        files_free(&reader->header.base_files);
    if (!has_header && reader->version == 1)
        return v1_peek_header(reader->packed, &reader->header);
    reader->damaged = !has_version || !has_header || reader->version == 1;
    reader->version = WPK_VERSION;
    return has_header || recover_header(reader);
}

bool wpk_reader_open(struct wpk_reader *reader, struct source *packed, bool salvaging)
{
    *reader = (struct wpk_reader){
        .packed = source_share(packed), .salvaging = salvaging, .wants_names = salvaging};
    if (salvaging)
        return open_for_salvage(reader);
    return read_version(reader) &&
           (reader->version == 1 ? v1_peek_header(packed, &reader->header) : read_header(reader));
}

bool wpk_reader_files(const struct wpk_reader *reader, struct buffer *files)
{
    struct record record = {0};
    uint64_t end;
    bool good = record_read(&record, reader->packed, reader->position);
    struct span rest = record.payload;

    good = good &&
           ((record.kind == FILES_RECORD && record.tag == reader->tag) ||
            fail_damaged("it has no list of its files")) &&
           files_take(&rest, files, false, &end) &&
           ((!rest.size && end <= reader->header.size) ||
            fail_damaged("the list of its files is invalid"));
    buffer_free(&record.bytes);
    if (!good)
        files_free(files);
    return good;
}

void wpk_reader_close(struct wpk_reader *reader)
{
    source_close(reader->packed);
    files_free(&reader->header.base_files);
    names_free(&reader->names);
    buffer_free(&reader->index);
    *reader = (struct wpk_reader){0};
}

static bool fail_out_of_place(const struct wpk_reader *reader)
{
    return fail_damaged("the record at byte %" PRIu64 " is out of place", reader->position);
}

/* Returns whether the failure is one to go on after. */
static bool note_damage(struct wpk_reader *reader)
{
    reader->damaged = true;
    return reader->salvaging && !error_is(ERROR_MEMORY);
}

static bool read_segment(struct wpk_reader *reader, struct packed_segment *next)
{
    struct segment *segment = &next->segment;

    if (!segment_parse(segment, next->record.payload, &reader->header) ||
        !huge_reserve(&next->body, segment->body_size + BODY_SLACK))
        return false;
    if (reader->damaged ? segment->offset < reader->offset : segment->offset != reader->offset)
        return fail_out_of_place(reader);
    reader->position += next->record.bytes.size;
    reader->offset = segment->offset + segment->size;
    next->body_is_lost =
        !segment_read_body(segment, reader->packed, reader->position, next->body.data);
    if (next->body_is_lost) /* bytes may be missing from it, so the search starts within it */
        return note_damage(reader);
    reader->position += segment->body_size;
    progress_add(next->record.bytes.size + segment->body_size);
    return index_add(&reader->index, (struct index_entry){.size = segment->size,
                                                          .record_size = next->record.bytes.size,
                                                          .body_size = segment->body_size});
}

static bool check_end(struct wpk_reader *reader, const struct record *index)
{
    uint64_t position = reader->position + index->bytes.size;
    uint8_t trailer[TRAILER_SIZE + 1];
    size_t got;

    if (reader->offset != reader->header.size || index->payload.size != reader->index.size ||
        !span_starts_with(index->payload, reader->index.data, reader->index.size))
        return fail_damaged("its index does not match its segments");
    if (!source_read(reader->packed, position, trailer, sizeof trailer, &got))
        return false;
    if (got != TRAILER_SIZE)
        return got < TRAILER_SIZE ? fail_truncated() : fail("has more bytes after its end");
    reader->position = position + TRAILER_SIZE;
    return load_le32(trailer) == index->bytes.size || fail_damaged("its last four bytes are wrong");
}

static bool read_record(struct wpk_reader *reader, struct packed_segment *next)
{
    const struct record *record = &next->record;

    if (!record_read(&next->record, reader->packed, reader->position))
        return false;
    if (record->tag != reader->tag)
        return fail_out_of_place(reader);
    if (record->kind == SEGMENT_RECORD)
        return read_segment(reader, next);
    if (record->kind == INDEX_RECORD)
        return check_end(reader, record);
    if ((record->kind != NAMES_RECORD && record->kind != FILES_RECORD) || reader->offset)
        return fail_out_of_place(reader);
    if (record->kind == NAMES_RECORD && reader->wants_names &&
        !names_parse(&reader->names, record->payload))
        return false;
    reader->position += record->bytes.size;
    return true;
}

bool wpk_reader_next(struct wpk_reader *reader, struct packed_segment *next, bool *more)
{
    for (*more = false;;) {
        if (read_record(reader, next)) {
            *more = next->record.kind == SEGMENT_RECORD;
            if (*more || next->record.kind == INDEX_RECORD)
                return true;
        } else if (!note_damage(reader)) {
            return false;
        } else if ((reader->position = record_find(reader->packed, reader->position + 1)) >=
                   reader->packed->size) {
            return true;
        }
    }
}

void packed_segment_free(struct packed_segment *segment)
{
    buffer_free(&segment->segment.commands);
    buffer_free(&segment->record.bytes);
    buffer_free(&segment->body);
}
