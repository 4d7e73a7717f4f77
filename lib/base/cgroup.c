#include "base/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define NO_LIMIT UINT64_MAX

enum { LINE_SIZE = 4096 };

struct controller {
    const char *name;
    uint64_t (*limit_in)(const char *folder);
};

static FILE *open_in(const char *folder, const char *name)
{
    char path[2 * LINE_SIZE];

    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "r")
                                                                                 : NULL;
}

/* A file's first or second number. "max", -1 and a missing file all give NO_LIMIT. */
static uint64_t number_in(const char *folder, const char *name, int place)
{
    FILE *file = open_in(folder, name);
    char line[64] = "", *rest = line;
    long long number = 0;

    if (!file)
        return NO_LIMIT;
    if (fgets(line, sizeof line, file))
        for (int i = 0; i <= place; i++)
            number = strtoll(rest, &rest, 10);
    fclose(file);
    return number > 0 ? (uint64_t)number : NO_LIMIT;
}

static uint64_t whole_cpus(uint64_t quota, uint64_t period)
{
    return quota == NO_LIMIT || period == NO_LIMIT ? NO_LIMIT : (quota - 1) / period + 1;
}

static uint64_t cpus_in(const char *folder)
{
    uint64_t v2 = whole_cpus(number_in(folder, "cpu.max", 0), number_in(folder, "cpu.max", 1));
    uint64_t v1 = whole_cpus(number_in(folder, "cpu.cfs_quota_us", 0),
                             number_in(folder, "cpu.cfs_period_us", 0));

    return MIN(v1, v2);
}

static uint64_t memory_in(const char *folder)
{
    uint64_t v2 = number_in(folder, "memory.max", 0);
    uint64_t v1 = number_in(folder, "memory.limit_in_bytes", 0);

    return MIN(v1, v2);
}

static bool list_has(const char *list, const char *word)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
    }
    return false;
}

/* A line is "ID:CONTROLLERS:PATH". Version 2 has no controllers there, and version 1 goes first. */
static bool find_group(const char *process, const char *name, char *group, bool *version1)
{
    FILE *file = open_in(process, "cgroup");
    char line[LINE_SIZE];

    *group = '\0';
    *version1 = false;
    while (file && !*version1 && fgets(line, sizeof line, file)) {
        char *rest = line, *controllers = strsep(&rest, ":") ? strsep(&rest, ":") : NULL;

        if (rest && (!*controllers || (*version1 = list_has(controllers, name))))
            snprintf(group, LINE_SIZE, "%s", strsep(&rest, "\n"));
    }
    if (file)
        fclose(file);
    return *group;
}

/* A mount shows the hierarchy from its `root` down, which in a container is the container's group.
 */
static uint64_t least_under(const struct controller *controller, const char *mount,
                            const char *root, const char *group)
{
    size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    uint64_t least = NO_LIMIT;
    char folder[2 * LINE_SIZE];

    if (strncmp(group, root, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
        return NO_LIMIT;
    snprintf(folder, sizeof folder, "%s%s/", mount, group + hidden);
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        uint64_t limit = controller->limit_in(folder);
        least = MIN(least, limit);
    }
    return least;
}

static uint64_t limit_of(const struct controller *controller, const char *process)
{
    char group[LINE_SIZE], line[LINE_SIZE], root[LINE_SIZE], mount[LINE_SIZE], type[16];
    char mount_options[256];
    uint64_t least = NO_LIMIT;
    bool version1;

    if (!find_group(process, controller->name, group, &version1))
        return NO_LIMIT;
    FILE *file = open_in(process, "mountinfo");
    while (file && least == NO_LIMIT && fgets(line, sizeof line, file)) {
        const char *tail = strstr(line, " - ");

        if (tail && sscanf(line, "%*s %*s %*s %4095s %4095s", root, mount) == 2 &&
            sscanf(tail, " - %15s %*s %255s", type, mount_options) == 2 &&
            (version1 ? strcmp(type, "cgroup") == 0 && list_has(mount_options, controller->name)
                      : strcmp(type, "cgroup2") == 0))
            least = least_under(controller, mount, root, group);
    }
    if (file)
        fclose(file);
    return least;
}

uint64_t cgroup_cpus(const char *process)
{
    return limit_of(&(struct controller){"cpu", cpus_in}, process);
}

uint64_t cgroup_memory(const char *process)
{
    return limit_of(&(struct controller){"memory", memory_in}, process);
}
