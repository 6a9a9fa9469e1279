/* Recording Python 3.12 or later, which warns if a process that has threads forks. */
#include "tests/support/programs.h"

TEST(a_script_of_one_thread_forks_without_a_warning)
{
    require_program("python3");
    const char *script = write_file("fork.py", "import os, sys\n"
                                               "assert sys.version_info >= (3, 12)\n"
                                               "for attempt in range(20):\n"
                                               "    if os.fork() == 0:\n"
                                               "        os._exit(0)\n"
                                               "    os.wait()\n"
                                               "print('done')\n");
    const struct run run =
        catscope("record", "--logs", "logs", "--", "python3", "-W", "always", script);
    ck_assert_str_eq(output_of(run), "done\n");
    assert_lacks(run.err, "Warning");
    ck_assert_int_gt(integer(report("summary", "logs"), "allocations"), 0);
}
