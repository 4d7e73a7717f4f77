/* Finding the base of an update, which may be an update in turn. It is a depth-first search with a
 * stack of its own. Going down reads only headers, and coming back unpacks each base against the
 * one below. A base that fails gives way to the next candidate. At most two files are open at a
 * time. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/intern.h"
#include "base/text.h"
#include "io/address.h"
#include "io/file.h"
#include "wpk/bases/offer.h"
#include "wpk/bases/original.h"
#include "wpk/bases/siblings.h"
#include "wpk/contents.h"

/* The candidates, in order. After these come the other .wpk files of the folder. */
enum { PACKED_BY_NAME, UNPACKED_BY_NAME, FIRST_SIBLING };

enum visit { UNVISITED, ON_STACK, FAILED };

/* A packed file on the way down. */
struct link {
    char *path;
    struct source *kept; /* if its path may not open again, as that of a pipe; or NULL */
    size_t number;       /* among the visits */
    size_t tried;        /* of its candidates */
    bool has_packed_by_name, has_met_loop;
    char *failure;       /* why the first of its candidates has failed, or NULL */
    bool is_from_deeper; /* that failure names the base that it lies with */
};

struct search {
    const struct base_settings *settings;
    struct wpk_reader *top; /* of the first link */
    bool in_part;           /* for a salvage: take what there is */
    struct buffer links;
    struct intern_table files; /* by device and inode */
    struct buffer visits;      /* a byte for each of those */
    struct siblings siblings;
    char *unpacked; /* the last unpacked base that was found by its name */
};

static size_t depth_of(const struct search *search)
{
    return search->links.size / sizeof(struct link);
}

static struct link *last_link(const struct search *search)
{
    return (struct link *)search->links.data + depth_of(search) - 1;
}

static uint8_t *visit_of(const struct search *search, size_t number)
{
    return (uint8_t *)search->visits.data + number;
}

/* Finds or inserts a file. What has no status shares one number. */
static bool number_file(struct search *search, const char *path, size_t *number)
{
    struct stat status = {0};
    size_t known = search->files.count;

    stat(path, &status);
    uint64_t identity[] = {(uint64_t)status.st_dev, (uint64_t)status.st_ino};
    return intern(&search->files, identity, sizeof identity, number) &&
           (*number < known || buffer_append(&search->visits, &(uint8_t){UNVISITED}, 1));
}

static bool push(struct search *search, const char *path, struct source *kept)
{
    struct link link = {.path = duplicate(path), .kept = kept};

    if (!link.path || !number_file(search, path, &link.number) ||
        !buffer_append(&search->links, &link, sizeof link)) {
        free(link.path);
        return false;
    }
    *visit_of(search, link.number) = ON_STACK;
    return !kept || source_share(kept);
}

static void free_link(struct link *link)
{
    free(link->path);
    free(link->failure);
    source_close(link->kept);
}

/* The reader of the last link: the search's own for the first, and else `own`. NULL on failure. */
static struct wpk_reader *open_link(const struct search *search, struct wpk_reader *own)
{
    const struct link *link = last_link(search);

    if (depth_of(search) == 1)
        return search->top;
    struct source *packed = link->kept ? source_share(link->kept) : file_open(link->path);
    bool good = packed && wpk_reader_open(own, packed, search->in_part);
    source_close(packed);
    return good ? own : NULL;
}

/* Keeps the latest error for the last link, if it is its first. Fails only for lack of memory. */
static bool note_failure(const struct search *search, bool is_from_deeper)
{
    struct link *link = last_link(search);

    if (error_is(ERROR_MEMORY) || link->failure)
        return !error_is(ERROR_MEMORY);
    link->is_from_deeper = is_from_deeper;
    return (link->failure = duplicate(error_cause()));
}

static bool fail_in(const char *path)
{
    return !error_is(ERROR_MEMORY) && fail("its base %s: %s", path, error_cause());
}

/* Standard input, URLs and parts of other files have no folder to look in. */
static bool has_folder(const char *path)
{
    struct stat status;

    return strcmp(path, "-") != 0 && !is_url(path) && stat(path, &status) == 0 &&
           S_ISREG(status.st_mode);
}

/* Version 2 recorded a .wpk at the end. */
static int name_length(const struct wpk_header *header)
{
    bool has_suffix = !header->base_files.size && ends_with(header->base_name, ".wpk");

    return (int)(strlen(header->base_name) - (has_suffix ? strlen(".wpk") : 0));
}

/* Says why the last link has no base. */
static bool fail_without_base(const struct search *search, const struct wpk_header *header)
{
    const struct link *link = last_link(search);
    const struct listed_file *first = header->base_files.data;
    const char *name = header->base_name;
    int length = name_length(header);

    if (link->failure)
        error_set("%s", link->failure);
    else if (first && *first->name)
        error_set("was packed against a base with the file %s%s", first->name,
                  files_count(&header->base_files) > 1 ? " and others" : "");
    else
        error_set("was packed against a base of %" PRIu64 " bytes", header->base_size);
    if (!link->failure)
        error_set("%s; name that with %s", error_cause(),
                  search->settings->has_option && depth_of(search) == 1 ? "--base"
                                                                        : "`weightpack -d --base`");
    if (!link->failure && link->has_met_loop)
        return fail("%s, or pack it beside this file under a new name; %.*s.wpk would make a loop",
                    error_cause(), length, name);
    if (!link->failure && length && has_folder(link->path))
        return fail("%s, or put it beside this file as %.*s or %.*s.wpk", error_cause(), length,
                    name, length, name);
    return length && !link->is_from_deeper &&
           fail("%s; its name was %.*s", error_cause(), length, name);
}

static bool is_given(const struct search *search)
{
    return depth_of(search) == 1 && search->settings->address;
}

/* Gives the path of the last link's next candidate, which need not exist, or NULL at the end. */
static bool next_candidate(struct search *search, const struct wpk_header *header, char **path)
{
    struct link *link = last_link(search);
    const char *slash = strrchr(link->path, '/');
    size_t turn = link->tried++, count;

    *path = NULL;
    if (is_given(search))
        return turn || (*path = duplicate(search->settings->address));
    if (!has_folder(link->path))
        return true;
    int lead = slash ? (int)(slash + 1 - link->path) : 0, length = name_length(header);
    if (turn < FIRST_SIBLING && length)
        return (*path = text_format(
                    "%s%.*s%.*s%s", !slash && strcmp(header->base_name, "-") == 0 ? "./" : "", lead,
                    link->path, length, header->base_name, turn == PACKED_BY_NAME ? ".wpk" : ""));
    if (!search->siblings.is_read) {
        char *folder = text_format("%.*s", lead, link->path);
        bool good = folder && siblings_read(&search->siblings, folder);

        free(folder);
        if (!good)
            return false;
    }
    link->tried = MAX(link->tried, FIRST_SIBLING + 1);
    turn = link->tried - 1 - FIRST_SIBLING;
    const struct holder *holders = siblings_for(&search->siblings, header, &count);
    return turn >= count || (*path = duplicate(search->siblings.paths.items[holders[turn].file]));
}

/* Goes down to a packed candidate, unless its records rule it out. */
static bool try_packed(struct search *search, struct offer *offer, struct source *packed,
                       const struct wpk_header *update)
{
    struct wpk_reader reader;
    bool good =
        (wpk_reader_open(&reader, packed, search->in_part) && offer_of_records(offer, &reader)) ||
        fail_in(offer->path);

    good = good && offer_may_serve(offer, update, search->in_part) &&
           push(search, offer->path, is_given(search) ? packed : NULL);
    wpk_reader_close(&reader);
    return good;
}

/* Sets `contents` if the base is unpacked, and else adds a link. A .wpk file is tried as plain
 * bytes first, as version 1 took it. */
static bool try_base(struct search *search, const char *path, const struct wpk_header *update,
                     struct source **contents)
{
    const struct base_settings *settings = search->settings;
    struct offer offer = {.path = path};
    struct source *file = NULL;
    bool good = ((!settings->admit || settings->admit(settings->context, path)) &&
                 offer_open(&offer, &file)) ||
                fail_in(path);

    if (good && !(*contents = offer_serve(&offer, update, search->in_part)))
        good = !error_is(ERROR_MEMORY) && is_wpk_file(file) &&
               try_packed(search, &offer, file, update);
    files_free(&offer.files);
    source_close(file);
    return good;
}

/* The same for a path that nobody has given. Nothing is opened that might block, and no file that
 * is on the way here, or has failed. Fails only for lack of memory. */
static bool try_beside(struct search *search, const char *path, const struct wpk_header *update,
                       struct source **contents)
{
    struct link *link = last_link(search);
    size_t turn = link->tried - 1, number;
    struct stat status;

    if (stat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return true;
    if (!number_file(search, path, &number))
        return false;
    link->has_met_loop |= turn == PACKED_BY_NAME && *visit_of(search, number) == ON_STACK;
    if (*visit_of(search, number) != UNVISITED)
        return true;
    if (turn == UNPACKED_BY_NAME && link->has_packed_by_name && search->settings->testing &&
        !search->in_part) {
        char *failure = text_format("%s; a test does not take the unpacked %s in its place",
                                    link->failure, path);

        free(link->failure);
        return (link->failure = failure);
    }
    link->has_packed_by_name |= turn == PACKED_BY_NAME;
    if (!try_base(search, path, update, contents))
        return note_failure(search, false);
    if (!*contents)
        return true;
    free(search->unpacked);
    return (search->unpacked = duplicate(path));
}

/* Tries the last link's candidates until one gives its base's contents or becomes the next link.
 * Fails if there is none left. */
static bool go_down(struct search *search, struct wpk_reader *reader, struct source **contents)
{
    size_t depth = depth_of(search);

    for (char *path; !*contents && depth_of(search) == depth; free(path)) {
        if (!next_candidate(search, &reader->header, &path))
            return false;
        if (!path && search->in_part) {
            reader->lacks_base = true;
            return (*contents = contents_create(&(struct buffer){0}, reader->header.base_size));
        }
        if (!path)
            return fail_without_base(search, &reader->header);
        if (is_given(search)
                ? !try_base(search, path, &reader->header, contents) && !note_failure(search, false)
                : !try_beside(search, path, &reader->header, contents)) {
            free(path);
            return false;
        }
    }
    return true;
}

/* Ends the last link, whose original is NULL if it has failed. Gives the contents that the link
 * before needs, or notes why not. Fails only for lack of memory. */
static bool come_back(struct search *search, struct offer *offer, struct source *original,
                      struct source **contents)
{
    struct link link = *last_link(search);
    struct wpk_reader own = {0}, *update = NULL;

    search->links.size -= sizeof link;
    *visit_of(search, link.number) = original ? UNVISITED : FAILED;
    if (original && (update = open_link(search, &own)) &&
        offer_add_original(offer, original, &update->header))
        *contents = offer_serve(offer, &update->header, search->in_part);
    else if (!link.is_from_deeper)
        fail_in(link.path);
    if (!*contents) {
        free(search->unpacked);
        search->unpacked = NULL;
    }
    bool good = *contents || note_failure(search, !original);
    wpk_reader_close(&own);
    free_link(&link);
    return good;
}

/* Takes the last link one step on. `contents` has its base's, if those have been found, and is left
 * with those of the new last link's base. */
static bool step(struct search *search, struct source **contents)
{
    struct offer offer = {.path = last_link(search)->path};
    struct wpk_reader own = {0}, *reader = open_link(search, &own);
    size_t depth = depth_of(search);
    struct source *original = NULL;
    bool good = reader && (!reader->header.has_base || go_down(search, reader, contents));

    if (depth > 1 && depth_of(search) == depth) {
        last_link(search)->is_from_deeper &= !good;
        if (good && offer_of_records(&offer, reader))
            original = original_open(reader, *contents, search->settings, depth - 1);
        source_close(*contents);
        *contents = NULL;
        good = come_back(search, &offer, original, contents);
    }
    source_close(original);
    files_free(&offer.files);
    wpk_reader_close(&own);
    return good;
}

static struct source *run_search(struct wpk_reader *packed, const struct base_settings *settings,
                                 bool in_part)
{
    struct search search = {.settings = settings, .top = packed, .in_part = in_part};
    struct source *contents = NULL;
    bool good = push(&search, packed->packed->path, NULL);

    while (good && (!contents || depth_of(&search) > 1))
        good = step(&search, &contents);
    if (good && search.unpacked && settings->testing) {
        error_set("needs its unpacked base %s, which must be kept", search.unpacked);
        settings->notice(packed->packed->path, error_cause());
    }
    for (; depth_of(&search); search.links.size -= sizeof(struct link))
        free_link(last_link(&search));
    buffer_free(&search.links);
    intern_free(&search.files);
    buffer_free(&search.visits);
    siblings_free(&search.siblings);
    free(search.unpacked);
    if (!good)
        source_close(contents);
    return good ? contents : NULL;
}

struct source *base_find(struct wpk_reader *packed, struct base_settings settings)
{
    struct source *contents = run_search(packed, &settings, false);

    if (contents || !packed->salvaging || error_is(ERROR_MEMORY))
        return contents;
    settings.notice(packed->packed->path, error_cause());
    packed->lacks_base = true;
    return run_search(packed, &settings, true);
}
