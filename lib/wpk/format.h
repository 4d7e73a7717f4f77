/* The records of a .wpk file of version 2 or 3, and its header. bytecost-formats(5) specifies them.
 */
#ifndef WPK_FORMAT_H
#define WPK_FORMAT_H

#include "base/error.h"
#include "wpk/files.h"

#define WPK_MAGIC "\x89WPK"
#define fail_truncated() fail_as(ERROR_DAMAGE, "the .wpk file is truncated")

enum { MAGIC_SIZE = sizeof WPK_MAGIC - 1, WPK_VERSION = 3, FIRST_RECORD = MAGIC_SIZE + 1 };

/* What a decoder must be ready for. */
enum {
    SEGMENT_LIMIT = 4 << 20,
    COMMAND_LIMIT = 4096,
    DEPTH_LIMIT = 8,         /* references that lead from one to the next, within a file */
    PREFIX_LIMIT = 16 << 20, /* the bytes of the base that one patch refers to */
    FILE_NAME_LIMIT = 255,
    RECORD_LIMIT = 256 << 20,
};

enum record_kind {
    HEADER_RECORD = 'H',
    FILES_RECORD = 'F',
    NAMES_RECORD = 'N',
    SEGMENT_RECORD = 'S',
    INDEX_RECORD = 'I',
};

/* A record is a marker, its kind, the file's tag, a size, the payload, and a checksum. */
#define RECORD_MARKER "\x89W"
enum { RECORD_LEAD = 11, CHECKSUM_SIZE = 4, RECORD_OVERHEAD = RECORD_LEAD + CHECKSUM_SIZE };

struct record {
    enum record_kind kind;
    uint32_t tag;
    struct buffer bytes; /* all of it */
    struct span payload;
};

uint32_t wpk_checksum(struct span bytes);
bool record_append(struct buffer *out, enum record_kind kind, uint32_t tag, struct span payload);

/* Reads and checks the record at that place. Its buffer is used again, and the caller frees it. */
bool record_read(struct record *record, struct source *packed, uint64_t position);

/* The same for a record whose size is known, in one read. */
bool record_read_sized(struct record *record, struct source *packed, uint64_t position,
                       size_t size);

/* The next place from `position` on where a record may start, or the size of the file. It passes
 * over what cannot be read. */
uint64_t record_find(struct source *packed, uint64_t position);

/* source_read_all, but the end of the source means that the .wpk file is truncated. */
bool wpk_read(struct source *packed, uint64_t position, void *bytes, size_t size);

enum { DIGEST_SIZE = 8 };

/* Little-endian numbers. The second fails without a cause. */
bool append_fixed(struct buffer *out, size_t size, uint64_t value);
bool take_fixed(struct span *bytes, size_t size, uint64_t *value);

/* Starts zeroed. `base_files` needs files_free. */
struct wpk_header {
    uint64_t size, digest; /* of the original */

    char folder[FILE_NAME_LIMIT + 1]; /* the name of the folder that was packed, or empty */
    uint64_t folder_digest;           /* of its files' names and contents */

    /* From version 3 on, only the listed files of a base are needed, and its digest is 0 unless it
     * was a packed folder. Before, there is no list, and all of it is needed. */
    bool has_base;
    struct buffer base_files;
    uint64_t base_size, base_digest;
    char base_name[FILE_NAME_LIMIT + 1]; /* may be empty */
};

bool header_append(struct buffer *out, const struct wpk_header *header);

/* Takes a header off the bytes. The one that is there is freed. */
bool header_take(struct span *bytes, struct wpk_header *header);

/* Whether a header may have this name: it can lead to nothing but an entry of one folder. */
bool is_plain_name(struct span name);

#endif
