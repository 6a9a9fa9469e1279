/* The limit of a job, in hierarchies laid out as Slurm does. */
#include "collect/runtime/log/cgroup.h"

#include "base/file.h"
#include "tests/support/test.h"

static void set_limit(const char *folder, const char *file, const char *value)
{
    ck_assert(file_make_folders(folder));
    write_file(formatted("%s/%s", folder, file), value);
}

TEST(the_lowest_ancestor_binds_in_version_2)
{
    set_limit("root/slurm", "memory.max", "9000\n");
    set_limit("root/slurm/job_7", "memory.max", "4096\n");
    set_limit("root/slurm/job_7/step_0", "memory.max", "4096\n");
    set_limit("root/slurm/job_7/step_0/task_3", "memory.max", "max\n");
    struct memory_limit limit;
    cgroup_find_limit("0::/slurm/job_7/step_0/task_3\n", "root", &limit);
    ck_assert_uint_eq(limit.bytes, 4096);
    ck_assert_str_eq(limit.group, "/slurm/job_7");
}

TEST(version_1_has_a_hierarchy_for_memory_and_a_number_for_no_limit)
{
    const char *membership = "12:cpuset:/other\n10:memory:/slurm/job_7\n0::/init.scope\n";
    set_limit("root/memory/slurm/job_7", "memory.limit_in_bytes", "9223372036854771712\n");
    struct memory_limit limit;
    cgroup_find_limit(membership, "root", &limit);
    ck_assert_uint_eq(limit.bytes, 0);
    set_limit("root/memory/slurm", "memory.limit_in_bytes", "8192\n");
    cgroup_find_limit(membership, "root", &limit);
    ck_assert_uint_eq(limit.bytes, 8192);
}
