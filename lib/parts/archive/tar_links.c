/* Following a tar's hard and symbolic links, as they would be after unpacking it. */
#include "parts/archive/tar_links.h"

#include <stdlib.h>

#include "base/text.h"
#include "tar/links.h"

/* A hard link stands for the member that had its target's name when the link was made. */
struct paths {
    struct intern_table names; /* with no "./" and no slash at either end */
    const struct listing *listing;
    uint32_t *by_name, *by_member; /* the numbers of the members that those stand for */
};

void tar_links_release(void *state)
{
    struct paths *paths = state;

    intern_free(&paths->names);
    free(paths->by_name);
    free(paths->by_member);
    free(paths);
}

static struct part *member_named(const struct paths *paths, const char *name)
{
    size_t number = intern_lookup(&paths->names, name, strlen(name));

    return number == SIZE_MAX ? NULL : listing_part(paths->listing, paths->by_name[number]);
}

static struct link find_symbolic_link(const void *context, const char *name)
{
    const struct part *member = context ? member_named(context, name) : NULL;

    return (struct link){.target = member && member->entry == MEMBER_SYMLINK ? member->link : NULL};
}

static bool normalize(const char *path, char name[LONGEST_PATH])
{
    return links_resolve(find_symbolic_link, NULL, path, false, name);
}

/* In pax a hard link may carry the data itself. */
static bool add_member(struct paths *paths, uint32_t number)
{
    const struct part *member = listing_part(paths->listing, number), *original = NULL;
    char name[LONGEST_PATH];
    size_t place;

    if (member->entry == MEMBER_HARDLINK && !member->bytes && normalize(member->link, name))
        original = member_named(paths, name);
    paths->by_member[number] = original ? original->order : number;
    if (!normalize(member->name, name))
        return true;
    if (!intern(&paths->names, name, strlen(name), &place))
        return false;
    paths->by_name[place] = paths->by_member[number];
    return true;
}

static const struct paths *paths_of(struct listing *listing)
{
    struct paths *paths = listing->state;

    if (paths || !(paths = allocate(1, sizeof *paths)))
        return paths;
    paths->listing = listing;
    bool good = (paths->by_name = allocate(listing->count, sizeof(uint32_t))) &&
                (paths->by_member = allocate(listing->count, sizeof(uint32_t)));
    for (uint32_t i = 0; good && i < listing->count; i++)
        good = add_member(paths, i);
    if (good)
        return listing->state = paths;
    tar_links_release(paths);
    return NULL;
}

/* A symbolic link's target starts at the folder of `name`. */
static struct part *follow_symbolic(const struct paths *paths, const char *name, const char *target)
{
    const char *slash = strrchr(name, '/');
    char *path = text_format("%.*s/%s", slash ? (int)(slash - name) : 0, name, target);
    char resolved[LONGEST_PATH];
    struct part *member = NULL;

    if (!path)
        return NULL;
    if (*target == '/' || !links_resolve(find_symbolic_link, paths, path, true, resolved))
        error_set("is a link to '%.200s', which leads out of the tar or in a circle", target);
    else if (!(member = member_named(paths, resolved)))
        error_set("is a link to '%.200s', which is not a file in the tar", target);
    free(path);
    return member;
}

struct part *tar_follow_link(struct listing *listing, const struct part *link)
{
    const struct paths *paths = paths_of(listing);

    if (!paths)
        return NULL;
    struct part *member = listing_part(listing, paths->by_member[link->order]);
    if (member->entry == MEMBER_SYMLINK)
        member = follow_symbolic(paths, link->name, member->link);
    if (!member || member->entry != MEMBER_HARDLINK || member->bytes)
        return member;
    error_set("is a link to '%.200s', which is not an earlier member of the tar", member->link);
    return NULL;
}
