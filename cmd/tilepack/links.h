/* Hard and symbolic links between the files of one folder. */
#ifndef TILEPACK_LINKS_H
#define TILEPACK_LINKS_H

#include "io/folder.h"

/* The entry that this one is a link to, or NULL. That may be a symbolic link in turn. `root` is the
 * folder's real path, and its entries are sorted by strcmp. */
const struct folder_entry *link_target(const struct folder *folder, const char *root,
                                       const struct folder_entry *entry);

#endif
