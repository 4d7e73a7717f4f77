/* A .tpk file: its header, and its payload in checked chunks. */
#ifndef TILEPACK_FILE_H
#define TILEPACK_FILE_H

#include "header.h"
#include "io/chunks.h"

/* `metadata` is a spool as struct png_metadata has it, or NULL. */
bool tpk_write(struct tpk_header header, struct source *metadata, struct source *pixels,
               struct sink sink);

struct tpk_file {
    struct tpk_header header;
    struct span ahead; /* checked, but not yet delivered */
    struct chunks chunks;
};

/* Reads the header. */
bool tpk_open(struct tpk_file *file, struct reader *reader);

/* Gives the next bytes of the payload, and none at its end. They last until the next call. */
bool tpk_next(struct tpk_file *file, struct span *bytes);

/* Copies the next `size` bytes of a struct tpk_file's payload. */
bool tpk_read(void *file, void *bytes, size_t size);

/* Hands `sink` the metadata, with which the payload begins if the header says so. */
bool tpk_read_metadata(struct tpk_file *file, struct sink sink);

#define TPK_TOO_SHORT "is damaged: it ends before its last row"

#endif
