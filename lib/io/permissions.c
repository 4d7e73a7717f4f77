#include "io/permissions.h"

#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include "io/file.h"

/* An access control list may shut out anyone, whatever the bits say. */
static bool has_access_list(const char *path)
{
#ifdef __linux__
    return getxattr(path, "system.posix_acl_access", NULL, 0) > 0;
#else
    (void)path;
    return false;
#endif
}

void permissions_limit(struct permissions *permissions, const char *path, const struct stat *status)
{
    mode_t mode = status->st_mode;

    if (!S_ISREG(mode) && !S_ISDIR(mode))
        return;
    bool to_group = (mode & S_IRGRP) && (S_ISREG(mode) || (mode & S_IXGRP));
    bool to_others = (mode & S_IROTH) && (S_ISREG(mode) || (mode & S_IXOTH));

    if (to_group && !to_others) {
        to_group = !has_access_list(path) &&
                   (!permissions->needs_group || permissions->group == status->st_gid);
        permissions->needs_group = true;
        permissions->group = status->st_gid;
    }
    mode_t denied = (to_group ? 0 : S_IRWXG) | (to_others ? 0 : S_IRWXO);
    permissions->denied |= denied & ~(mode & (S_IXGRP | S_IXOTH));
}

void permissions_add(struct permissions *permissions, const char *path, const struct stat *status)
{
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        return;
    if (!permissions->inputs)
        permissions->first = *status;
    permissions->inputs += !permissions->inputs || !is_same_file(&permissions->first, status);
    permissions_limit(permissions, path, status);
}

void permissions_apply(const struct permissions *permissions, int fd, mode_t usual)
{
    const struct stat *first = &permissions->first;
    bool is_single = permissions->inputs == 1 && S_ISREG(first->st_mode);
    mode_t mode = (is_single ? first->st_mode & 0777 : usual) & ~permissions->denied;
    gid_t group = permissions->needs_group ? permissions->group : first->st_gid;

    /* If the group cannot be kept, its members count as others, which may not let them in. */
    if ((is_single || permissions->needs_group) && fchown(fd, (uid_t)-1, group) != 0)
        mode &= S_IRWXU | (mode & S_IRGRP ? S_IRWXO : 0);
    fchmod(fd, mode);
    if (is_single && permissions->keep_time)
        futimens(fd, (struct timespec[]){first->st_atim, first->st_mtim});
}
