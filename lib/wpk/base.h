/* Opening a base: a file, a folder, or a .wpk file, which stands for what it holds and may need a
 * base of its own. */
#ifndef WPK_BASE_H
#define WPK_BASE_H

#include "base/workers.h"
#include "wpk/reader.h"

struct base_settings {
    const char *address; /* of a packed file's base; if NULL, that is looked for beside the file */
    bool has_option;     /* the tool has --base, which a message may then advise */

    /* A packed base is unpacked into TMPDIR within the budget, or else decoded where it is read. */
    bool on_demand;
    struct budget budget;

    /* An unpacked base does not stand in for a packed one of its name, and is named if it is used.
     */
    bool testing;
    void (*notice)(const char *file, const char *text); /* for a test and for a salvage */

    /* Optional. Gets each address before it is opened, and may refuse it. */
    bool (*admit)(void *context, const char *address);
    void *context;
};

/* What an update may refer to: no file whose path below the base has a piece that starts with a
 * dot. */
struct base {
    struct source *contents; /* seekable */
    struct buffer files; /* struct listed_file, in a row; their digests are left to the packer */
    char *name;          /* the last piece of its path, less any .wpk; NULL for a pipe */
    bool was_packed;
    uint64_t folder_digest; /* of a packed folder, or 0 */
};

/* For packing. It needs base_close whether it succeeds or not. */
bool base_open(struct base *base, const char *address, struct base_settings settings);
void base_close(struct base *base);

/* The contents of the base that a packed file needs, once their digests are checked. For a reader
 * that is salvaging they are what could be found, and `lacks_base` tells if that is not all. */
struct source *base_find(struct wpk_reader *packed, struct base_settings settings);

/* The original of a packed file that has just been opened, as a seekable source. On demand, its
 * base is looked for only when it is first needed. */
struct source *base_open_original(struct wpk_reader *reader, struct base_settings settings);

#endif
