/* A checkpoint as a zip: FOLDER/data.pkl, and FOLDER/data/KEY for each storage. TorchScript has
 * constants.pkl and constants/KEY too. */
#include <stdlib.h>

#include "base/text.h"
#include "io/spool.h"
#include "parts/extract.h"
#include "parts/model/torch.h"

enum { MEMBER_MEMORY = 8 << 20 };

const struct part *torch_zip_marker(const struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        const char *slash = strchr(listing_part(listing, i)->name, '/');

        if (slash && (strcmp(slash, "/data.pkl") == 0 || strcmp(slash, "/archive_format") == 0))
            return listing_part(listing, i);
    }
    return NULL;
}

static struct part *find_member(struct listing *listing, const char *folder, const char *name,
                                const char *separator, struct span rest)
{
    char *path = text_format("%s/%s%s%.*s", folder, name, separator, (int)rest.size,
                             rest.size ? (const char *)rest.bytes : "");
    struct part *part = container_check(&listing->container, path)
                            ? listing_lookup(listing, path, strlen(path))
                            : NULL;

    free(path);
    return part;
}

static bool has_member(struct listing *listing, const char *folder, const char *name)
{
    return find_member(listing, folder, name, "", (struct span){0});
}

bool torch_zip_open(struct listing *listing, struct part *member, struct container *container)
{
    struct source *spool = spool_create(MEMBER_MEMORY);

    *container = (struct container){0};
    bool good = spool &&
                (member->unpacked <= PICKLE_LIMIT ||
                 fail("%.200s is over the limit of %d bytes", member->name, PICKLE_LIMIT)) &&
                part_extract(listing, member, spool_sink(spool)) &&
                container_open(container, spool);
    container->kind = "PyTorch";
    source_close(spool);
    return good;
}

void torch_zip_note_fault(struct listing *listing, struct part *member,
                          const struct container *container)
{
    member->damaged |= container->malformed;
    if (container_check(&listing->container, !error_is(ERROR_MEMORY)) && !listing->fault) {
        listing->fault_is_damage = member->damaged;
        container_check(&listing->container, (listing->fault = duplicate(error_cause())) != NULL);
    }
}

static bool read_pickle(struct listing *listing, struct part *part, struct checkpoint *checkpoint,
                        const char *prefix)
{
    struct container container;
    struct pickle pickle = {.container = &container};
    uint64_t at = 0;

    if (torch_zip_open(listing, part, &container))
        checkpoint_read(checkpoint, &pickle, pickle_read(&pickle, &at), prefix);
    bool good = at && !container.failed;
    if (!good)
        torch_zip_note_fault(listing, part, &container);
    pickle_free(&pickle);
    container_close(&container);
    return good;
}

static bool is_big_endian(struct listing *listing, const char *folder)
{
    const struct part *order = find_member(listing, folder, "byteorder", "", (struct span){0});

    return order && order->unpacked == strlen("big");
}

static void describe_storages(struct listing *listing, const char *folder, const char *name,
                              const char *prefix)
{
    struct checkpoint checkpoint = {.big_endian = is_big_endian(listing, folder)};
    struct part *pickle = find_member(listing, folder, name, ".pkl", (struct span){0});
    bool good = pickle && read_pickle(listing, pickle, &checkpoint, prefix);

    for (size_t i = 0; good && i < checkpoint.keys.count; i++) {
        const struct storage *storage = checkpoint_storage(&checkpoint, i);
        struct part *part = find_member(listing, folder, name, "/", interned(&checkpoint.keys, i));

        if (part && storage->count)
            checkpoint_describe(&checkpoint, storage, listing, part);
    }
    listing->is_checkpoint |= good;
    listing->other_values += checkpoint.other_values;
    if (listing->detailed && checkpoint.notice)
        listing->notice = checkpoint.notice;
    checkpoint_free(&checkpoint);
}

void torch_zip_describe(struct listing *listing)
{
    const char *name = torch_zip_marker(listing)->name;
    char *folder = text_format("%.*s", (int)strcspn(name, "/"), name);

    /* Any zip may have a data.pkl. */
    if (container_check(&listing->container, folder) && listing_index(listing) &&
        (has_member(listing, folder, "version") || has_member(listing, folder, ".data/version") ||
         has_member(listing, folder, "data/0"))) {
        describe_storages(listing, folder, "data", listing->label ? listing->label : "");
        describe_storages(listing, folder, "constants", "constants");
        bool is_exported = has_member(listing, folder, "archive_format");
        if (is_exported)
            pt2_describe(listing, is_big_endian(listing, folder));
        listing->format_name = is_exported                                    ? "pt2"
                               : has_member(listing, folder, "constants.pkl") ? "torchscript"
                                                                              : "torch";
    }
    free(folder);
}
