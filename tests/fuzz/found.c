/* Runs the targets on the inputs in tests/data/fuzz/TARGET/, where those that break one belong. */
#include <glob.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/test.h"

TEST(every_kept_input_passes_its_target)
{
    glob_t found;
    ck_assert(symlink(project_file("tests/data/fuzz"), "found") == 0);
    ck_assert(glob("found/*/*", 0, NULL, &found) == 0);
    for (size_t at = 0; at < found.gl_pathc; at++) {
        const char *path = found.gl_pathv[at];
        fuzz_run(path_base(keep(path_parent(path))), read_file(path), project_file("."));
    }
    globfree(&found);
}
