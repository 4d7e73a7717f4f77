/* Opening a base: a file, a folder, or a .wpk file, which stands for what it holds and may need a
 * base of its own. */
#ifndef WPK_BASE_H
#define WPK_BASE_H

#include "base/workers.h"
#include "wpk/reader.h"

struct base_settings {
    /* A packed base is unpacked into TMPDIR within the budget, or else decoded where it is read. */
    bool on_demand;
    struct budget budget;
    bool has_option; /* the tool has --base, which a message may then advise */

    /* Optional. Gets each address before it is opened, and may refuse it. */
    bool (*admit)(void *context, const char *address);
    void *context;

    int level; /* how many bases have led to this one; the caller leaves it 0 */
};

struct base {
    struct source *contents; /* seekable */
    char *name;              /* the last piece of its path; NULL for a pipe */
    bool is_folder, was_packed;
    struct buffer files; /* of a folder: struct tar_file, with their offsets in `contents` */
    uint64_t seed;       /* of its digest */
};

/* For packing. It needs base_close whether it succeeds or not. */
bool base_open(struct base *base, const char *address, struct base_settings settings);
void base_close(struct base *base);

/* The contents of the base that a packed file needs, once its digest is checked. It is at
 * `address`, or if that is NULL beside the packed file, under the name that the header has. */
struct source *base_find(const struct wpk_reader *packed, const char *address,
                         struct base_settings settings);

/* The original of a packed file that has just been opened, as a seekable source. */
struct source *base_open_original(struct wpk_reader *reader, struct base_settings settings);

#endif
