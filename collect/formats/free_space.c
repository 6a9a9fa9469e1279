#include "collect/formats/free_space.h"

#include <stdbool.h>
#include <sys/quota.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/vec.h"

enum {
    CALL_QUOTACTL_FD = 443, /* on every processor, from Linux 5.14 */
    QUOTA_BLOCK = 1024
};

static uint64_t room_in_quota(int descriptor, int type, unsigned id)
{
    struct dqblk quota = {0};
    if (syscall(CALL_QUOTACTL_FD, descriptor, (unsigned)Q_GETQUOTA << SUBCMDSHIFT | (unsigned)type,
                id, &quota) != 0)
        return UINT64_MAX;
    const uint64_t blocks = quota.dqb_bsoftlimit ? quota.dqb_bsoftlimit : quota.dqb_bhardlimit;
    const uint64_t bytes = blocks * QUOTA_BLOCK;
    return bytes ? bytes - MIN(bytes, quota.dqb_curspace) : UINT64_MAX;
}

uint64_t free_space_of(int descriptor, uint64_t ranks)
{
    struct statfs system;
    const bool is_known = fstatfs(descriptor, &system) == 0 && system.f_blocks;
    const uint64_t on_disk = is_known ? system.f_bavail * (uint64_t)system.f_bsize : UINT64_MAX;
    const uint64_t of_user = room_in_quota(descriptor, USRQUOTA, geteuid());
    const uint64_t of_group = room_in_quota(descriptor, GRPQUOTA, getegid());
    return MIN(on_disk, MIN(of_user, of_group)) / ranks;
}

uint64_t free_space_largest_log(int descriptor, uint64_t ranks, uint64_t size)
{
    return free_space_of(descriptor, ranks) / 3 + size / 3;
}
