#include "io/address.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "io/file.h"
#include "io/served.h"

/* An IPv6 host has colons too. */
static const char *url_path(const char *url)
{
    const char *host = strstr(url, "//") + 2;

    return host + strcspn(host, "/?#");
}

size_t address_root(const char *address)
{
    const char *first = strstr(is_url(address) ? url_path(address) : address, ADDRESS_SEPARATOR);
    size_t length = strlen(address);
    char path[PATH_MAX];
    struct stat status;

    if (!first || is_url(address))
        return first ? (size_t)(first - address) : length;
    for (; address + length > first; length--) {
        if (length >= sizeof path ||
            (address[length] && strncmp(address + length, ADDRESS_SEPARATOR, 2) != 0))
            continue;
        memcpy(path, address, length);
        path[length] = '\0';
        if (lstat(path, &status) == 0)
            break;
    }
    return length;
}

bool address_status(const char *address, struct stat *status)
{
    char path[PATH_MAX];

    if (is_url(address) ||
        snprintf(path, sizeof path, "%.*s", (int)address_root(address), address) >= PATH_MAX)
        return false;
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

struct span address_last_name(const char *address)
{
    const char *end = address + strlen(address);

    if (is_url(address) && !address[address_root(address)])
        end = url_path(address) + strcspn(url_path(address), "?#");
    const char *start = end;
    while (start > address && start[-1] != '/' &&
           !(start > address + 1 && start[-1] == ':' && start[-2] == ':'))
        start--;
    return (struct span){(const uint8_t *)start, (size_t)(end - start)};
}

struct source *source_open(const char *address)
{
    return is_url(address) || address[address_root(address)] ? served_open(address)
                                                             : file_open(address);
}
