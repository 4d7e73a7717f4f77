/* The files that a possible base has, and whether they are those that an update needs. */
#ifndef WPK_OFFER_H
#define WPK_OFFER_H

#include "wpk/reader.h"

/* Starts zeroed, but for `path`. `files` needs files_free. */
struct offer {
    const char *path;
    struct buffer files;
    bool is_folder;
    bool has_digests;      /* its files have them, from a .wpk file's records */
    uint64_t whole_digest; /* as a .wpk file has recorded it, or 0 */
};

/* Lists the folder at `path`, or else opens the file and gives it in `file`, for the caller to
 * close. That is seekable. */
bool offer_open(struct offer *offer, struct source **file);
bool is_wpk_file(struct source *file);

/* Takes what a packed file records of itself. Its files have no sources yet. */
bool offer_of_records(struct offer *offer, const struct wpk_reader *packed);

/* Fails, saying why, if those records show that it cannot serve. With `in_part`, one file will do.
 */
bool offer_may_serve(const struct offer *offer, const struct wpk_header *update, bool in_part);

/* Gives the files of a packed base their sources, once its original is there. */
bool offer_add_original(struct offer *offer, struct source *original,
                        const struct wpk_header *update);

/* The contents that the update refers to, or NULL. A file that is read is held to its digest. */
struct source *offer_serve(struct offer *offer, const struct wpk_header *update, bool in_part);

#endif
