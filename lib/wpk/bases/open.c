/* A base for packing. */
#include <stdlib.h>

#include "base/text.h"
#include "io/address.h"
#include "tar/tar.h"
#include "wpk/base.h"
#include "wpk/bases/offer.h"
#include "wpk/contents.h"

static bool list_packed(struct base *base, struct buffer *files, struct source *packed,
                        struct base_settings settings)
{
    struct wpk_reader reader;
    struct source *original = NULL;

    files_free(files);
    settings.address = NULL;
    bool good = wpk_reader_open(&reader, packed, false) &&
                (original = base_open_original(&reader, settings)) &&
                (*reader.header.folder ? files_of_tar(files, original, true)
                                       : files_of_source(files, original));
    base->was_packed = true;
    base->folder_digest = reader.header.folder_digest;
    source_close(original);
    wpk_reader_close(&reader);
    return good;
}

static bool set_name(struct base *base, const char *address, bool is_folder)
{
    struct span last = address_last_name(address);
    struct stat status;

    if (!is_folder &&
        (strcmp(address, "-") == 0 || (stat(address, &status) == 0 && !S_ISREG(status.st_mode))))
        return true;
    base->name = is_folder ? tar_top_name(address)
                           : text_format("%.*s", (int)last.size, (const char *)last.bytes);
    if (base->name && ends_with(base->name, ".wpk"))
        *strrchr(base->name, '.') = '\0';
    return base->name;
}

bool base_open(struct base *base, const char *address, struct base_settings settings)
{
    struct offer offer = {.path = address};
    struct source *file = NULL;

    *base = (struct base){0};
    bool good = (!settings.admit || settings.admit(settings.context, address)) &&
                offer_open(&offer, &file) &&
                (!is_wpk_file(file) || list_packed(base, &offer.files, file, settings));
    for (size_t i = 0; good && i < files_count(&offer.files); i++) {
        const struct listed_file *own = files_at(&offer.files, i);

        good = !own->size || is_hidden_path(own->name) || files_add(&base->files, *own);
    }
    files_free(&offer.files);
    source_close(file);
    return good && (base->contents = contents_in_a_row(&base->files)) &&
           set_name(base, address, offer.is_folder);
}

void base_close(struct base *base)
{
    source_close(base->contents);
    free(base->name);
    files_free(&base->files);
    *base = (struct base){0};
}
