/* A tar's members by name, and through their links. */
#include <stdlib.h>

#include "base/error.h"
#include "tar/links.h"
#include "tar/tar.h"

static void free_member(struct tar_member *member)
{
    free(member->name);
    free(member->target);
    source_close(member->contents);
}

bool tar_add(struct tar_members *members, struct tar_member member)
{
    size_t number;

    if (member.name && intern(&members->names, member.name, strlen(member.name), &number) &&
        (number == tar_count(members) || fail_damaged("its tar has %.300s twice", member.name)) &&
        buffer_append(&members->items, &member, sizeof member))
        return true;
    free_member(&member);
    return false;
}

void tar_members_free(struct tar_members *members)
{
    for (size_t i = 0; i < tar_count(members); i++)
        free_member(tar_member(members, i));
    buffer_free(&members->items);
    intern_free(&members->names);
    *members = (struct tar_members){0};
}

static struct link link_named(const void *context, const char *name)
{
    const struct tar_members *members = context;
    size_t number = intern_lookup(&members->names, name, strlen(name));
    const struct tar_member *member = number == SIZE_MAX ? NULL : tar_member(members, number);

    return member ? (struct link){member->target, member->type == TAR_HARD_LINK} : (struct link){0};
}

size_t tar_find(const struct tar_members *members, const char *path, bool follow)
{
    char name[LONGEST_PATH];

    return links_resolve(link_named, members, path, follow, name)
               ? intern_lookup(&members->names, name, strlen(name))
               : SIZE_MAX;
}
