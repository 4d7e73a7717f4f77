#include "wpk/bases/offer.h"

#include <inttypes.h>

#include "base/intern.h"
#include "io/address.h"
#include "io/folder.h"
#include "io/spool.h"
#include "wpk/contents.h"

enum { PIPE_MEMORY = 1 << 20 };

#define ANOTHER_BASE "was packed against another base than this one; "

bool offer_open(struct offer *offer, struct source **file)
{
    *file = NULL;
    if ((offer->is_folder = is_folder(offer->path)))
        return files_of_folder(&offer->files, offer->path);
    struct source *source = source_open(offer->path);
    *file = source ? spool_if_pipe(source, PIPE_MEMORY) : NULL;
    source_close(source);
    return *file && files_of_source(&offer->files, *file);
}

bool is_wpk_file(struct source *file)
{
    uint8_t start[MAGIC_SIZE];

    return file && file->size >= sizeof start && source_read_all(file, 0, start, sizeof start) &&
           memcmp(start, WPK_MAGIC, sizeof start) == 0;
}

/* Version 1 has its digest at its end, and a folder of version 2 has none for each file. */
bool offer_of_records(struct offer *offer, const struct wpk_reader *packed)
{
    const struct wpk_header *own = &packed->header;

    files_free(&offer->files);
    offer->is_folder = *own->folder;
    offer->whole_digest = offer->is_folder ? own->folder_digest : own->digest;
    if (offer->is_folder) {
        offer->has_digests = packed->version > 2 && wpk_reader_files(packed, &offer->files);
        return offer->has_digests || packed->version == 2 || !error_is(ERROR_MEMORY);
    }
    offer->has_digests = packed->version > 1 && !packed->lacks_header;
    return files_add(&offer->files,
                     (struct listed_file){.size = own->size, .digest = own->digest, .name = ""});
}

static bool is_recorded_whole(const struct offer *offer, const struct wpk_header *update)
{
    return offer->whole_digest && offer->whole_digest == update->base_digest;
}

static bool fail_other(const struct offer *offer, const struct listed_file *needed, bool is_there)
{
    if (!*needed->name)
        return fail(ANOTHER_BASE "the right one has %" PRIu64 " bytes and the XXH3 %016" PRIx64
                                 ", and %s does not",
                    needed->size, needed->digest, offer->path);
    return fail(ANOTHER_BASE "in %s, %s %s", offer->path, needed->name,
                is_there             ? "differs"
                : offer->has_digests ? "is missing or differs"
                                     : "is missing");
}

static bool fail_other_whole(const struct offer *offer, const struct wpk_header *update)
{
    struct listed_file whole = {
        .size = update->base_size, .digest = update->base_digest, .name = ""};

    return fail_other(offer, &whole, true);
}

/* A file goes by its digest if that is recorded, or else by its name, unless it is the only one. */
static struct span key_of(const struct offer *offer, const struct listed_file *file)
{
    if (offer->has_digests)
        return (struct span){(const uint8_t *)&file->digest, sizeof file->digest};
    return (struct span){(const uint8_t *)file->name, offer->is_folder ? strlen(file->name) : 0};
}

struct lookup {
    struct intern_table keys;
    struct buffer files; /* a pointer to the first file with each key */
};

static bool lookup_fill(struct lookup *lookup, const struct offer *offer)
{
    for (size_t i = 0, number; i < files_count(&offer->files); i++) {
        const struct listed_file *file = files_at(&offer->files, i);
        size_t known = lookup->keys.count;

        if (!intern(&lookup->keys, key_of(offer, file).bytes, key_of(offer, file).size, &number) ||
            (number == known && !buffer_append(&lookup->files, &file, sizeof(void *))))
            return false;
    }
    return true;
}

/* Adds the needed file to `found`, with the source of its equal in the offer. */
static bool find_file(const struct offer *offer, const struct lookup *lookup, bool is_trusted,
                      struct listed_file needed, struct buffer *found)
{
    struct span key = key_of(offer, &needed);
    size_t number = intern_lookup(&lookup->keys, key.bytes, key.size);
    uint64_t digest = needed.digest;

    if (number == SIZE_MAX)
        return fail_other(offer, &needed, false);
    const struct listed_file *file = ((const struct listed_file **)lookup->files.data)[number];
    if (file->size == needed.size && file->source && !is_trusted &&
        !digest_range(file->source, file->place, file->size, 0, &digest))
        return !error_is(ERROR_MEMORY) &&
               fail("its base %s: %s", file->source->path, error_cause());
    needed.source = file->source;
    needed.place = file->place;
    return file->size == needed.size && digest == needed.digest ? files_add(found, needed)
                                                                : fail_other(offer, &needed, true);
}

static bool find_files(const struct offer *offer, const struct wpk_header *update, bool in_part,
                       struct buffer *found)
{
    struct lookup lookup = {0};
    bool is_trusted = offer->has_digests || is_recorded_whole(offer, update);
    bool good = lookup_fill(&lookup, offer);

    for (size_t i = 0; good && i < files_count(&update->base_files); i++)
        good = find_file(offer, &lookup, is_trusted, *files_at(&update->base_files, i), found) ||
               (in_part && !error_is(ERROR_MEMORY));
    intern_free(&lookup.keys);
    buffer_free(&lookup.files);
    return good && found->size;
}

/* A folder's recorded digest leaves out its links, which an update of version 2 has followed. So
 * from version 3 on, which keeps links, another digest proves nothing. */
bool offer_may_serve(const struct offer *offer, const struct wpk_header *update, bool in_part)
{
    struct buffer found = {0};
    bool is_version_1 = !offer->is_folder && !offer->has_digests;
    bool may_have_links = offer->is_folder && offer->has_digests;

    if (!update->base_files.size)
        return is_recorded_whole(offer, update) || is_version_1 || may_have_links ||
               fail_other_whole(offer, update);
    bool good =
        (offer->is_folder && !offer->has_digests) || find_files(offer, update, in_part, &found);
    files_free(&found);
    return good;
}

bool offer_add_original(struct offer *offer, struct source *original,
                        const struct wpk_header *update)
{
    if (offer->is_folder && !(offer->has_digests && update->base_files.size)) {
        offer->has_digests = false;
        files_free(&offer->files);
        return files_of_tar(&offer->files, original,
                            update->base_files.size || !is_recorded_whole(offer, update));
    }
    for (size_t i = 0; i < files_count(&offer->files); i++) {
        files_at(&offer->files, i)->source = source_share(original);
        files_at(&offer->files, i)->place = files_at(&offer->files, i)->offset;
    }
    return true;
}

static bool check_whole(const struct offer *offer, const struct wpk_header *update,
                        struct source *contents)
{
    uint64_t seed = 0, digest;

    if (contents->size != update->base_size)
        return fail_other_whole(offer, update);
    return is_recorded_whole(offer, update) ||
           ((!offer->is_folder || files_seed(&offer->files, &seed)) &&
            digest_range(contents, 0, contents->size, seed, &digest) &&
            (digest == update->base_digest || fail_other_whole(offer, update)));
}

struct source *offer_serve(struct offer *offer, const struct wpk_header *update, bool in_part)
{
    struct buffer found = {0};
    struct source *contents = NULL;

    if (update->base_files.size) {
        if (find_files(offer, update, in_part, &found))
            contents = contents_create(&found, update->base_size);
        files_free(&found);
    } else if ((contents = contents_in_a_row(&offer->files)) &&
               !check_whole(offer, update, contents)) {
        source_close(contents);
        return NULL;
    }
    return contents;
}
