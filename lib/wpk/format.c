#include "wpk/format.h"

#include <inttypes.h>

#include "base/byteorder.h"
#include "base/varint.h"
#include "stats/digest.h"

enum { AT_KIND = 2, AT_TAG = 3, AT_SIZE = 7 };
enum { IS_FOLDER = 1, HAS_BASE_FILES = 4 }; /* 2 is a whole base, which only version 2 has */

/* A segment's frame is little longer than its bytes, and a command takes under 64 bytes. */
enum { SEGMENT_RECORD_LIMIT = 5 << 20, SEARCH_BLOCK = 4096 };

/* A CRC would take as long as decoding does. */
uint32_t wpk_checksum(struct span bytes)
{
    return (uint32_t)XXH3_64bits(bytes.bytes, bytes.size);
}

bool append_fixed(struct buffer *out, size_t size, uint64_t value)
{
    uint8_t *room = buffer_extend(out, size);

    if (room)
        store_le(room, size, value);
    return room;
}

bool record_append(struct buffer *out, enum record_kind kind, uint32_t tag, struct span payload)
{
    size_t start = out->size;

    return (payload.size <= RECORD_LIMIT || fail("has too many parts for a .wpk file")) &&
           buffer_append(out, RECORD_MARKER, AT_KIND) && append_fixed(out, 1, kind) &&
           append_fixed(out, 4, tag) && append_fixed(out, 4, payload.size) &&
           buffer_append(out, payload.bytes, payload.size) &&
           append_fixed(
               out, CHECKSUM_SIZE,
               wpk_checksum((struct span){(uint8_t *)out->data + start, out->size - start}));
}

bool wpk_read(struct source *packed, uint64_t position, void *bytes, size_t size)
{
    size_t got;

    return source_read(packed, position, bytes, size, &got) && (got == size || fail_truncated());
}

/* The record's first `known` bytes have been read. */
static bool read_rest(struct record *record, struct source *packed, uint64_t position, size_t size,
                      struct span known)
{
    if (size > packed->size - position)
        return fail_truncated();
    if (!buffer_reserve(&record->bytes, size))
        return false;
    uint8_t *bytes = record->bytes.data;
    if (known.size)
        memcpy(bytes, known.bytes, known.size);
    if (!wpk_read(packed, position + known.size, bytes + known.size, size - known.size))
        return false;
    record->kind = bytes[AT_KIND];
    record->tag = load_le32(bytes + AT_TAG);
    record->bytes.size = size;
    record->payload = (struct span){bytes + RECORD_LEAD, size - RECORD_OVERHEAD};
    return (load_le32(bytes + AT_SIZE) == record->payload.size &&
            load_le32(bytes + size - CHECKSUM_SIZE) ==
                wpk_checksum((struct span){bytes, size - CHECKSUM_SIZE})) ||
           fail_damaged("the record at byte %" PRIu64 " has a wrong checksum", position);
}

static bool fail_no_record(uint64_t position)
{
    return fail_damaged("no record starts at byte %" PRIu64, position);
}

bool record_read(struct record *record, struct source *packed, uint64_t position)
{
    uint8_t lead[RECORD_LEAD];

    if (!wpk_read(packed, position, lead, sizeof lead))
        return false;
    size_t size = load_le32(lead + AT_SIZE);
    if (memcmp(lead, RECORD_MARKER, AT_KIND) != 0 ||
        size > (lead[AT_KIND] == SEGMENT_RECORD ? SEGMENT_RECORD_LIMIT : RECORD_LIMIT))
        return fail_no_record(position);
    return read_rest(record, packed, position, size + RECORD_OVERHEAD,
                     (struct span){lead, sizeof lead});
}

bool record_read_sized(struct record *record, struct source *packed, uint64_t position, size_t size)
{
    return size >= RECORD_OVERHEAD && size - RECORD_OVERHEAD <= RECORD_LIMIT
               ? read_rest(record, packed, position, size, (struct span){0})
               : fail_no_record(position);
}

static bool starts_record(const uint8_t *bytes)
{
    return memcmp(bytes, RECORD_MARKER, AT_KIND) == 0 &&
           (bytes[AT_KIND] == NAMES_RECORD || bytes[AT_KIND] == SEGMENT_RECORD ||
            bytes[AT_KIND] == INDEX_RECORD);
}

uint64_t record_find(struct source *packed, uint64_t position)
{
    uint8_t block[SEARCH_BLOCK + AT_KIND];

    for (size_t got; position < packed->size; position += SEARCH_BLOCK) {
        if (!source_read(packed, position, block, sizeof block, &got))
            continue;
        for (size_t i = 0; i + AT_KIND < got; i++)
            if (starts_record(block + i))
                return position + i;
    }
    return packed->size;
}

static bool append_name(struct buffer *out, const char *name)
{
    return append_fixed(out, 1, strlen(name)) && buffer_append(out, name, strlen(name));
}

bool header_append(struct buffer *out, const struct wpk_header *header)
{
    return append_fixed(out, 1,
                        (*header->folder ? IS_FOLDER : 0) |
                            (header->has_base ? HAS_BASE_FILES : 0)) &&
           varint_append(out, header->size) && append_fixed(out, DIGEST_SIZE, header->digest) &&
           (!*header->folder || (append_fixed(out, DIGEST_SIZE, header->folder_digest) &&
                                 append_name(out, header->folder))) &&
           (!header->has_base || (files_append(out, &header->base_files, true) &&
                                  append_fixed(out, DIGEST_SIZE, header->base_digest) &&
                                  append_name(out, header->base_name)));
}

bool is_plain_name(struct span name)
{
    return name.size && name.size <= FILE_NAME_LIMIT && !memchr(name.bytes, '/', name.size) &&
           !memchr(name.bytes, '\0', name.size) &&
           !(name.size <= 2 && memcmp(name.bytes, "..", name.size) == 0);
}

bool take_fixed(struct span *bytes, size_t size, uint64_t *value)
{
    if (bytes->size < size)
        return false;
    *value = load_le(bytes->bytes, size);
    span_skip(bytes, size);
    return true;
}

static bool take_name(struct span *bytes, char name[FILE_NAME_LIMIT + 1])
{
    uint64_t size;

    if (!take_fixed(bytes, 1, &size) || size > bytes->size ||
        (size && !is_plain_name((struct span){bytes->bytes, (size_t)size})))
        return false;
    memcpy(name, bytes->bytes, (size_t)size);
    span_skip(bytes, (size_t)size);
    return true;
}

static bool fail_invalid(void)
{
    return fail_damaged("its header is invalid");
}

static bool take_base(struct span *bytes, struct wpk_header *header, bool has_files)
{
    if (has_files && !files_take(bytes, &header->base_files, true, &header->base_size))
        return false;
    return ((has_files ? header->base_files.size : varint_take(bytes, &header->base_size)) &&
            header->base_size <= INT64_MAX &&
            take_fixed(bytes, DIGEST_SIZE, &header->base_digest) &&
            take_name(bytes, header->base_name)) ||
           fail_invalid();
}

bool header_take(struct span *bytes, struct wpk_header *header)
{
    uint64_t flags = 0;
    bool good = take_fixed(bytes, 1, &flags) && flags <= (IS_FOLDER | HAS_BASE_FILES);

    files_free(&header->base_files);
    *header = (struct wpk_header){.has_base = flags > IS_FOLDER};
    good = good && varint_take(bytes, &header->size) && header->size <= INT64_MAX &&
           take_fixed(bytes, DIGEST_SIZE, &header->digest) &&
           (!(flags & IS_FOLDER) || (take_fixed(bytes, DIGEST_SIZE, &header->folder_digest) &&
                                     take_name(bytes, header->folder) && *header->folder));
    return good ? !header->has_base || take_base(bytes, header, flags & HAS_BASE_FILES)
                : fail_invalid();
}
