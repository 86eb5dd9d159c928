/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Telling a stopped reader from a dead one. A process locks a byte of a file before it joins, and
 * Xen keeps a note of which. The kernel drops the lock when the process dies, and only then.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hypervisor/handle.h"

/* Every reader has this file, only root can open it, and nobody tidies it away. */
#define LOCK_FILE "/dev/xen/privcmd"

/* A container has a file of its own, whose locks say nothing about ours. 0 is no file. */
static uint64_t identity_of(int fd)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return 0;
    return (uint64_t)status.st_dev << 32 | (uint32_t)status.st_ino;
}

static struct flock lock_of(const struct xen_xcmiss_owner *owner)
{
    return (struct flock){.l_type = F_WRLCK, .l_start = owner->lock_offset, .l_len = 1};
}

/* A reader that gets no lock is never taken for dead, and is left to Xen's lease. */
struct xen_xcmiss_owner owner_claim(struct hypervisor *hypervisor)
{
    struct xen_xcmiss_owner owner = {.lock_offset = (uint64_t)g_random_int() << 30 | getpid(),
                                     .pid = getpid()};
    struct flock lock = lock_of(&owner);

    if (hypervisor->lock_fd < 0)
        hypervisor->lock_fd = open(LOCK_FILE, O_RDWR | O_CLOEXEC);
    if (fcntl(hypervisor->lock_fd, F_OFD_SETLK, &lock) == 0)
        owner.lock_file = identity_of(hypervisor->lock_fd);
    return owner;
}

static bool is_dead(int fd, const struct xen_xcmiss_owner *owner)
{
    struct flock lock = lock_of(owner);

    if (!owner->lock_file || owner->lock_file != identity_of(fd))
        return false;
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

bool drop_dead_readers(struct hypervisor *hypervisor)
{
    g_autoptr(GArray) readers = g_array_new(FALSE, FALSE, sizeof(struct xen_xcmiss_reader));
    /* Not the handle's own descriptor, through which its own locks do not show. */
    int fd = open(LOCK_FILE, O_RDWR | O_CLOEXEC);
    bool dropped = false;

    if (fd < 0)
        return false;
    hypervisor_get_readers(hypervisor, readers);
    array_foreach (const struct xen_xcmiss_reader, reader, readers) {
        if (is_dead(fd, &reader->owner)) {
            hypervisor_leave(hypervisor, reader->id);
            dropped = true;
        }
    }
    close(fd);
    return dropped;
}
