#include "tar/links.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

enum { MOST_LINKS = 40 }; /* as in Linux */

/* The length of the name without its last piece. */
static size_t folder_length(const char *name)
{
    const char *slash = strrchr(name, '/');

    return slash ? (size_t)(slash - name) : 0;
}

static bool append_piece(char name[LONGEST_PATH], const char *piece, size_t size)
{
    size_t length = strlen(name), room = LONGEST_PATH - length;

    return (size_t)snprintf(name + length, room, "%s%.*s", length ? "/" : "", (int)size, piece) <
           room;
}

bool links_resolve(link_finder *find, const void *context, const char *path, bool follow,
                   char name[LONGEST_PATH])
{
    char rewritten[2][LONGEST_PATH]; /* in turns, since the rest of one goes into the other */
    int links = 0;

    *name = '\0';
    while (*(path += strspn(path, "/"))) {
        const char *piece = path;
        size_t size = strcspn(piece, "/");

        path += size;
        if (size <= 2 && strspn(piece, ".") == size) {
            if (size == 2 && !*name)
                return false;
            name[size == 2 ? folder_length(name) : strlen(name)] = '\0';
            continue;
        }
        if (!append_piece(name, piece, size))
            return false;
        struct link link = follow || *path ? find(context, name) : (struct link){0};
        if (!link.target)
            continue;
        char *next = rewritten[links % 2];
        if (++links > MOST_LINKS || (*link.target == '/' && !link.is_hard) ||
            snprintf(next, LONGEST_PATH, "%s%s", link.target, path) >= LONGEST_PATH)
            return false;
        name[link.is_hard ? 0 : folder_length(name)] = '\0';
        path = next;
    }
    return true;
}

char *links_relative(const char *link, const char *name)
{
    struct buffer up = {0};
    bool good = true;

    /* Past the folders that the two share. */
    for (size_t size; size = strcspn(link, "/"),
                      link[size] && strcspn(name, "/") == size && strncmp(link, name, size) == 0;) {
        link += size + 1;
        name += size + (name[size] == '/');
    }
    for (; good && (link = strchr(link, '/')); link++)
        good = buffer_append(&up, "../", strlen("../"));
    char *target = !good      ? NULL
                   : !up.size ? duplicate(*name ? name : ".")
                              : text_format("%.*s%s", (int)up.size - !*name, (char *)up.data, name);
    buffer_free(&up);
    return target;
}

const char *links_first_step(const char *link, const char *target, size_t length,
                             char place[PATH_MAX])
{
    int folder = *target == '/' ? 0 : (int)(strrchr(link, '/') + 1 - link);
    char path[2 * PATH_MAX], real[PATH_MAX];

    snprintf(path, sizeof path, "%.*s%.*s", folder, link, (int)length, target);
    char *last = strrchr(path, '/') + 1;
    if (strlen(last) <= 2 && !last[strspn(last, ".")])
        return realpath(path, place) ? place : "";
    last[-1] = '\0';
    if (!realpath(*path ? path : "/", real) ||
        snprintf(place, PATH_MAX, "%s/%s", real[1] ? real : "", last) >= PATH_MAX)
        return "";
    return place;
}
