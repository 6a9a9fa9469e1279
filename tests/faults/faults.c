#include "tests/faults/faults.h"

#include <glob.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "store/manifest.h"
#include "store/store.h"

bool run_with_fault(const char *fault, int step, const char *const *words, struct run *run)
{
    /* A relative path has none of the spaces that LD_PRELOAD cannot hold. */
    const char *injector =
        formatted("%s/libinjector.so", (char *)keep(path_parent(catscope_path())));
    ck_assert(access("injector", F_OK) == 0 || symlink(injector, "injector") == 0);
    const char *command[32] = {"env",
                               "LD_PRELOAD=./injector",
                               "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0",
                               "FAULT_WITNESS=witness",
                               formatted("FAULT=%s", fault),
                               formatted("FAULT_STEP=%d", step),
                               catscope_path()};
    size_t count = 0;
    while (command[count])
        count++;
    while (*words)
        command[count++] = *words++;

    *run = run_program(command, slice_of(""));
    if (unlink("witness") == 0)
        return true;
    ck_assert_msg(step > 5, "the injector sees only %d steps: %s", step - 1, run->err);
    output_of(*run);
    return false;
}

uint64_t events_in(const char *store_path)
{
    struct error error = {0};
    struct store *store = store_open(store_path, &error);
    ck_assert_msg(store && manifest_check_pack(store_path, &error), "%s", error.message);
    const uint64_t events = store_model(store)->overview.events;
    store_close(store);
    return events;
}

void wipe_pack(const char *store)
{
    /* Only the series, so that it still opens. */
    struct store *opened = store_open(store, &(struct error){0});
    const char *path = formatted("%s/events.pack", store);
    const struct slice pack = read_file(path);
    for (struct series_root root = {0}; store_next_series(opened, &root);)
        memset((char *)pack.data + root.node.offset, 0, root.node.size);
    store_close(opened);
    write_bytes(path, pack);
}

size_t count_paths(const char *pattern)
{
    glob_t found;
    if (glob(pattern, GLOB_PERIOD, NULL, &found) != 0)
        return 0;
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

void obey_file_modes(void)
{
    if (geteuid() == 0)
        ck_assert(prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE) == 0 &&
                  prctl(PR_CAPBSET_DROP, CAP_DAC_READ_SEARCH) == 0);
}
