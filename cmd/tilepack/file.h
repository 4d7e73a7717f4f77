/* A .tpk file: its header, and its payload in checked chunks. */
#ifndef TILEPACK_FILE_H
#define TILEPACK_FILE_H

#include "header.h"
#include "io/chunks.h"

bool tpk_write(const struct tpk_header *header, struct source *payload, struct sink sink);

/* Reads the header, and leaves the payload to chunks_next. */
bool tpk_open(struct chunks *chunks, struct reader *reader, struct tpk_header *header);

#endif
