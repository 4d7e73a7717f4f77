/* A .tpk file: its header, and its payload in checked chunks. */
#ifndef TILEPACK_FILE_H
#define TILEPACK_FILE_H

#include "codec/chunks.h"
#include "header.h"

#define TPK_TOO_SHORT "it ends before its last row"

/* `metadata` has a spool, or is NULL. */
bool tpk_write(struct tpk_header header, const struct png_metadata *metadata, struct source *pixels,
               struct sink sink);
bool tpk_write_varint(uint64_t value, struct sink sink);

struct tpk_file {
    struct tpk_header header;
    struct png_metadata metadata;
    struct span ahead; /* checked, but not yet delivered */
    struct chunks chunks;
};

/* Reads the header. */
bool tpk_open(struct tpk_file *file, struct reader *reader);

/* Reads the metadata, with which the payload begins if the header says so. `spool` may be NULL. */
bool tpk_read_metadata(struct tpk_file *file, struct source *spool);

/* Gives the next bytes of the payload, and none at its end. They last until the next call. */
bool tpk_next(struct tpk_file *file, struct span *bytes);

/* Copies the next `size` bytes of the payload. */
bool tpk_read(struct tpk_file *file, void *bytes, size_t size);
bool tpk_read_varint(struct tpk_file *file, uint64_t *value);

#endif
