#include "only.h"

#include <stdlib.h>

#include "base/text.h"
#include "tar/links.h"
#include "tar/tar.h"

/* A member of the whole tar, under the name that it is to have. */
struct choice {
    char *name;
    size_t member;
};

struct selection {
    struct source *whole;
    struct tar_members all;
    struct buffer choices;
    struct intern_table names; /* of the choices */
    const char **chosen_as;    /* for each member, its first choice's name, or NULL */
    const char **written_as;   /* for each file, the name that its bytes are written under */
};

static struct choice *choice_at(const struct selection *selection, size_t number)
{
    return (struct choice *)selection->choices.data + number;
}

static size_t choice_count(const struct selection *selection)
{
    return selection->choices.size / sizeof(struct choice);
}

static bool lies_below(const char *name, const char *folder)
{
    return starts_with(name, folder) && name[strlen(folder)] == '/';
}

/* Takes over the name, which may be NULL after a failure. A name that is taken stays as it is. */
static bool choose(struct selection *selection, char *name, size_t member)
{
    size_t number = 0;
    bool good = name && intern(&selection->names, name, strlen(name), &number);

    if (!good || number < choice_count(selection) ||
        !(good = buffer_append(&selection->choices, &(struct choice){name, member},
                               sizeof(struct choice))))
        free(name);
    else if (!selection->chosen_as[member])
        selection->chosen_as[member] = name;
    return good;
}

/* What a folder holds follows it in the tar. */
static bool choose_below(struct selection *selection, const char *name, size_t folder)
{
    const struct tar_members *all = &selection->all;
    const char *own = tar_member(all, folder)->name;

    for (size_t i = folder + 1; i < tar_count(all) && lies_below(tar_member(all, i)->name, own);
         i++)
        if (!choose(selection, text_format("%s%s", name, tar_member(all, i)->name + strlen(own)),
                    i))
            return false;
    return true;
}

/* The folders above it come too, for their permissions. */
static bool choose_path(struct selection *selection, const char *path)
{
    const struct tar_members *all = &selection->all;
    size_t member = tar_find(all, path, true);

    if (member == SIZE_MAX && tar_find(all, path, false) != SIZE_MAX)
        return fail("its %.300s is a link to something that it does not hold", path);
    if (member == SIZE_MAX)
        return fail(
            "has no %.300s; `partls -R` lists what it has, and each path starts with %.300s", path,
            tar_member(all, 0)->name);
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *folder = text_format("%.*s", (int)(slash - path), path);
        size_t found = folder ? tar_find(all, folder, true) : SIZE_MAX;

        if (!choose(selection, folder, found == SIZE_MAX ? 0 : found))
            return false;
    }
    return choose(selection, duplicate(path), member) && choose_below(selection, path, member);
}

static struct link no_link(const void *unused, const char *name)
{
    (void)unused, (void)name;
    return (struct link){0};
}

static int by_name(const void *a, const void *b)
{
    return version_compare(*(char *const *)a, *(char *const *)b);
}

/* Sorted, a path comes after a folder that holds it, and so has been chosen already. */
static bool choose_paths(struct selection *selection, struct strings *paths)
{
    char plain[LONGEST_PATH];
    const char *last = NULL;

    for (size_t i = 0; i < paths->count; i++)
        if (links_resolve(no_link, NULL, paths->items[i], false, plain))
            memcpy(paths->items[i], plain, strlen(plain) + 1);
    qsort(paths->items, paths->count, sizeof *paths->items, by_name);
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];

        if (last && lies_below(path, last) && tar_find(&selection->all, path, false) != SIZE_MAX)
            continue;
        if (!choose_path(selection, last = path))
            return false;
    }
    return true;
}

/* A symbolic link to what is left out becomes that file or folder, whose own links then follow. */
static bool replace_loose_links(struct selection *selection)
{
    for (size_t i = 0; i < choice_count(selection); i++) {
        struct choice *choice = choice_at(selection, i);
        const struct tar_member *link = tar_member(&selection->all, choice->member);
        size_t end = link->type == TAR_SYMBOLIC_LINK ? tar_find(&selection->all, link->name, true)
                                                     : SIZE_MAX;

        if (end == SIZE_MAX || selection->chosen_as[end])
            continue;
        choice->member = end;
        selection->chosen_as[end] = choice->name;
        if (!choose_below(selection, choice->name, end))
            return false;
    }
    return true;
}

/* A name that is not chosen counts as a link that leads out. */
static struct link chosen_link(const void *context, const char *name)
{
    const struct selection *selection = context;
    size_t number = intern_lookup(&selection->names, name, strlen(name));

    if (number == SIZE_MAX)
        return (struct link){.target = "/"};
    const struct tar_member *member =
        tar_member(&selection->all, choice_at(selection, number)->member);
    return (struct link){.target = member->type == TAR_SYMBOLIC_LINK ? member->target : NULL};
}

/* A link keeps its target if that still works, and otherwise goes straight to its end. */
static char *new_target(const struct selection *selection, const struct choice *choice)
{
    const struct tar_member *link = tar_member(&selection->all, choice->member);
    size_t end = tar_find(&selection->all, link->name, true);
    char name[LONGEST_PATH];

    if (end == SIZE_MAX || (links_resolve(chosen_link, selection, choice->name, true, name) &&
                            tar_find(&selection->all, name, true) == end))
        return duplicate(link->target);
    return links_relative(choice->name, selection->chosen_as[end]);
}

static bool add_member(struct selection *selection, struct tar_members *members,
                       const struct choice *choice)
{
    const struct tar_member *old = tar_member(&selection->all, choice->member);
    struct tar_member member = {.type = old->type, .mode = old->mode, .time = old->time};

    if (old->type == TAR_SYMBOLIC_LINK && !(member.target = new_target(selection, choice)))
        return false;
    if (old->type == TAR_FILE || old->type == TAR_HARD_LINK) {
        size_t number = tar_find(&selection->all, old->name, true);

        if (number == SIZE_MAX)
            return fail_damaged("its hard link %.300s leads nowhere", old->name);
        const struct tar_member *file = tar_member(&selection->all, number);
        const char *first = selection->written_as[number];
        member.type = first ? TAR_HARD_LINK : TAR_FILE;
        if (first ? !(member.target = duplicate(first))
                  : !(member.contents =
                          source_slice(selection->whole, file->offset, file->size, choice->name)))
            return false;
        selection->written_as[number] = first ? first : choice->name;
    }
    member.name = duplicate(choice->name);
    return tar_add(members, member);
}

struct source *tar_of_only(struct source *whole, struct strings *paths)
{
    struct selection selection = {.whole = whole};
    struct tar_members members = {0};
    bool good = tar_list(whole, &selection.all) &&
                (tar_count(&selection.all) || fail_damaged("its folder's tar is empty")) &&
                (selection.chosen_as = allocate(tar_count(&selection.all), sizeof(char *))) &&
                (selection.written_as = allocate(tar_count(&selection.all), sizeof(char *))) &&
                choose_paths(&selection, paths) && replace_loose_links(&selection);

    if (good)
        qsort(selection.choices.data, choice_count(&selection), sizeof(struct choice), by_name);
    for (size_t i = 0; good && i < choice_count(&selection); i++)
        good = add_member(&selection, &members, choice_at(&selection, i));
    struct source *tar = good ? tar_create(whole->path, &members) : NULL;

    for (size_t i = 0; i < choice_count(&selection); i++)
        free(choice_at(&selection, i)->name);
    buffer_free(&selection.choices);
    intern_free(&selection.names);
    free(selection.chosen_as);
    free(selection.written_as);
    tar_members_free(&selection.all);
    tar_members_free(&members);
    return tar;
}
