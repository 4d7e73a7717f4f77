/* Addresses: a file or a URL, and after each "::" a part of what comes before. A tool that links
 * none of the formats still opens them all, through `partls --serve`. */
#ifndef IO_ADDRESS_H
#define IO_ADDRESS_H

#include <sys/stat.h>

#include "io/source.h"

#define ADDRESS_SEPARATOR "::"

enum { ADDRESS_DEPTH = 8 };

/* A remote source has a size, but is read as a pipe is: by one thread, and best in order. Set its
 * `claimed` to where the bytes that are wanted end. */
struct source *source_open(const char *address);

/* The length of the file's name or the URL that an address starts with. Of files the longest that
 * exists wins. A URL ends at the first separator in its path. */
size_t address_root(const char *address);

/* The status of that file, or of standard input for "-". False, with no cause, if there is none. */
bool address_status(const char *address, struct stat *status);

/* What follows the last slash or separator, without a URL's query. */
struct span address_last_name(const char *address);

#endif
