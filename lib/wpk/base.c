#include "wpk/base.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/address.h"
#include "io/progress.h"
#include "io/spool.h"
#include "wpk/contents.h"
#include "wpk/unpack/unpack.h"
#include "wpk/unpack/view.h"

enum { SPOOL_MEMORY = 1 << 20 };

enum outcome { FAILED, IS_OTHER, IS_RIGHT };

/* NOLINTBEGIN(misc-no-recursion): a base may need a base, up to CHAIN_LIMIT */
static struct source *unpack_to_spool(struct wpk_reader *reader, struct base_settings settings)
{
    struct source *spool = spool_create(SPOOL_MEMORY);
    struct unpacking unpacking = {.budget = settings.budget, .sink = spool_sink(spool)};

    progress_expect(reader->packed->size);
    bool good =
        spool &&
        (!reader->header.has_base || (unpacking.base = base_find(reader, NULL, settings))) &&
        wpk_unpack(reader, &unpacking);
    source_close(unpacking.base);
    if (good)
        return spool;
    source_close(spool);
    return NULL;
}

static struct source *find_for_view(const struct wpk_reader *reader, int level)
{
    return base_find(
        reader, NULL,
        (struct base_settings){.on_demand = true, .budget.threads = 1, .level = level});
}

struct source *base_open_original(struct wpk_reader *reader, struct base_settings settings)
{
    return settings.on_demand && reader->version > 1
               ? view_open(reader->packed, find_for_view, settings.level)
               : unpack_to_spool(reader, settings);
}

/* Takes over the source, which may be NULL. A folder comes as its tar. */
static bool set_contents(struct base *base, struct source *source, bool is_tar)
{
    base->is_folder = is_tar;
    base->contents = source;
    if (!source || !is_tar)
        return source;
    base->contents = tar_list_files(source, &base->files) && folder_seed(&base->files, &base->seed)
                         ? contents_of_tar(source, &base->files)
                         : NULL;
    source_close(source);
    return base->contents;
}

/* `wanted` is the header of the file that needs the base, or NULL if any will do. */
static enum outcome check_contents(const struct base *base, const struct wpk_header *wanted)
{
    uint64_t digest;

    if (!wanted || base->contents->size != wanted->base_size)
        return wanted ? IS_OTHER : IS_RIGHT;
    if (!digest_source(base->contents, base->seed, &digest))
        return FAILED;
    return digest == wanted->base_digest ? IS_RIGHT : IS_OTHER;
}

/* From version 2 on, the header tells what the file holds. */
static enum outcome open_packed(struct base *base, struct source *packed,
                                const struct wpk_header *wanted, struct base_settings settings)
{
    struct wpk_reader reader;
    const struct wpk_header *own = &reader.header;
    enum outcome outcome = FAILED;

    base->was_packed = true;
    if (!wpk_reader_open(&reader, packed, false))
        outcome = FAILED;
    else if (wanted && reader.version > 1 &&
             wanted->base_digest != (*own->folder ? own->folder_digest : own->digest))
        outcome = IS_OTHER;
    else if (set_contents(base, base_open_original(&reader, settings), *own->folder))
        outcome = reader.version > 1 ? IS_RIGHT : check_contents(base, wanted);
    wpk_reader_close(&reader);
    return outcome;
}

/* A .wpk file is tried as plain bytes first, as version 1 took it. */
static enum outcome open_file(struct base *base, const char *address,
                              const struct wpk_header *wanted, struct base_settings settings)
{
    struct source *source = source_open(address);
    uint8_t start[MAGIC_SIZE];
    size_t got;

    base->contents = source ? spool_if_pipe(source, SPOOL_MEMORY) : NULL;
    source_close(source);
    if (!base->contents || !source_read(base->contents, 0, start, sizeof start, &got))
        return FAILED;
    enum outcome plain = check_contents(base, wanted);
    if ((wanted && plain != IS_OTHER) ||
        !span_starts_with((struct span){start, got}, WPK_MAGIC, MAGIC_SIZE))
        return plain;

    /* A spool has a path of its own, and its base is to be looked for by the address. */
    struct source *packed = source_slice(base->contents, 0, base->contents->size, address);
    source_close(base->contents);
    base->contents = NULL;
    enum outcome outcome = packed ? open_packed(base, packed, wanted, settings) : FAILED;
    source_close(packed);
    return outcome;
}

static enum outcome open_base(struct base *base, const char *address,
                              const struct wpk_header *wanted, struct base_settings settings)
{
    *base = (struct base){0};
    settings.level++;
    if (settings.admit && !settings.admit(settings.context, address))
        return FAILED;
    if (!is_folder(address))
        return open_file(base, address, wanted, settings);
    return set_contents(base, tar_of_folder(address), true) ? check_contents(base, wanted) : FAILED;
}

bool base_open(struct base *base, const char *address, struct base_settings settings)
{
    struct span last = address_last_name(address);
    struct stat status;

    if (open_base(base, address, NULL, settings) != IS_RIGHT)
        return false;
    if (is_folder(address))
        return (base->name = tar_top_name(address));
    return strcmp(address, "-") == 0 || (stat(address, &status) == 0 && !S_ISREG(status.st_mode)) ||
           (base->name = text_format("%.*s", (int)last.size, (const char *)last.bytes));
}

void base_close(struct base *base)
{
    source_close(base->contents);
    free(base->name);
    tar_files_free(&base->files);
    *base = (struct base){0};
}

/* A failure deep in a chain names only the base that it lies with. */
static enum outcome try_address(const char *address, const struct wpk_header *wanted,
                                struct base_settings settings, struct source **contents)
{
    static const char lead[] = "its base";
    struct base base;
    enum outcome outcome = open_base(&base, address, wanted, settings);

    if (outcome == IS_RIGHT)
        *contents = source_share(base.contents);
    if (outcome == FAILED && !error_is(ERROR_MEMORY) &&
        strncmp(error_cause(), lead, strlen(lead)) != 0)
        error_set("%s %s: %s", lead, address, error_cause());
    base_close(&base);
    return outcome;
}

/* Standard input, URLs and parts of other files have no folder to look in. */
static bool can_look_beside(const struct wpk_reader *packed)
{
    const char *own = packed->packed->path;
    struct stat status;

    return *packed->header.base_name && strcmp(own, "-") != 0 && !is_url(own) &&
           stat(own, &status) == 0 && S_ISREG(status.st_mode);
}

/* Nothing is opened that might block. Sets `seen` if there is a file or a folder of that name. */
static enum outcome try_beside(const struct wpk_reader *packed, const char *suffix,
                               struct base_settings settings, struct source **contents, bool *seen)
{
    const char *own = packed->packed->path, *slash = strrchr(own, '/');
    struct stat status;

    if (!can_look_beside(packed))
        return IS_OTHER;
    const char *here = strcmp(packed->header.base_name, "-") == 0 ? "./" : "";
    char *path = text_format("%.*s%s%s", slash ? (int)(slash + 1 - own) : (int)strlen(here),
                             slash ? own : here, packed->header.base_name, suffix);
    if (!path)
        return FAILED;
    bool exists = stat(path, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
    enum outcome outcome =
        exists ? try_address(path, &packed->header, settings, contents) : IS_OTHER;
    *seen |= exists;
    free(path);
    return outcome;
}

static void explain_lack(const struct wpk_reader *packed, bool seen_other, bool has_option)
{
    const struct wpk_header *header = &packed->header;
    const char *name = header->base_name;

    if (seen_other)
        error_set("was packed against another base than this one; the right one has %" PRIu64
                  " bytes, and the XXH3 %016" PRIx64,
                  header->base_size, header->base_digest);
    else
        error_set("was packed against a base of %" PRIu64 " bytes; name that with %s",
                  header->base_size, has_option ? "--base" : "`weightpack -d --base`");
    if (!seen_other && can_look_beside(packed))
        error_reword("%s, or put it beside this file as %s or %s.wpk", error_cause(), name, name);
    else if (*name)
        error_set("%s; its name was %s", error_cause(), name);
}

struct source *base_find(const struct wpk_reader *packed, const char *address,
                         struct base_settings settings)
{
    struct source *contents = NULL;
    bool seen = address;

    if (settings.level >= CHAIN_LIMIT) {
        error_set("its bases make a loop, or a chain of more than %d; unpack an earlier one first",
                  CHAIN_LIMIT);
        return NULL;
    }
    enum outcome outcome = address ? try_address(address, &packed->header, settings, &contents)
                                   : try_beside(packed, "", settings, &contents, &seen);
    if (outcome == IS_OTHER && !address)
        outcome = try_beside(packed, ".wpk", settings, &contents, &seen);
    if (outcome == IS_OTHER)
        explain_lack(packed, seen, settings.has_option && !settings.level);
    return contents;
}
/* NOLINTEND(misc-no-recursion) */
