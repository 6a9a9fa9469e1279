/* Where a store's names come from, and who can read its command line. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/store.h"
#include "tests/support/programs.h"

/* Names of equal length give the same code. */
static void build_with_function(const char *name, const char *build_id)
{
    build_app("cc", formatted("-Wl,--build-id=%s", build_id),
              with_headers(formatted("void %s(void) { malloc(4321); }\nint main(void) { %s(); }",
                                     name, name)));
}

static const char *buffers(const char *jobs)
{
    return output_of(catscope("report", "buffers", "logs", "--json", "--jobs", jobs));
}

static const struct {
    const char *build_id;
    const char *jobs;
} builds[] = {{"none", "1"}, {"sha1", "2"}};

TABLE_TEST(names_come_from_the_recorded_build_whenever_it_is_there, builds)
{
    build_with_function("alpha", builds[row].build_id);
    output_of(catscope("record", "--logs", "logs", "./app"));
    ck_assert(rename("app", "recorded") == 0);
    assert_contains(buffers(builds[row].jobs), "app+0x");
    assert_lacks(catscope("logs").err, "imported into");

    build_with_function("omega", builds[row].build_id);
    assert_lacks(buffers(builds[row].jobs), "omega");
    assert_contains(catscope("logs").err, "is another build");

    output_of(command("cp", "recorded", "app"));
    assert_contains(buffers(builds[row].jobs), "alpha");
}

static const char *const job_counts[] = {"1", "2"};

TABLE_TEST(only_the_owner_of_a_store_can_read_the_arguments, job_counts)
{
    umask(0022);
    build_c_app("int main(void) { malloc(1); }");
    output_of(catscope("record", "--logs", "logs", "--", "./app", "--password=hunter2"));
    output_of(catscope("import", "-o", RUN, "logs", "--jobs", job_counts[row]));
    assert_contains(output_of(catscope(RUN)), "./app --password=hunter2");
    ck_assert_str_eq(command("find", RUN, "!", "-perm", "-o+r").out, RUN "/command\n");

    output_of(catscope("export", "--to", "store", "-o", "part", RUN));
    assert_lacks(output_of(catscope("part")), "hunter2");
    assert_lacks(output_of(catscope("export", "--to", "chrome", RUN)), "hunter2");

    /* This is what others have. No string of the model holds it either. */
    ck_assert(unlink(RUN "/command") == 0);
    assert_contains(output_of(catscope(RUN)), "): ./app\n");
    struct store *store = store_open(RUN, &(struct error){0});
    for (string_id id = 1; id < model_string_count(store_model(store)); id++)
        assert_lacks(model_string(store_model(store), id), "hunter2");
    store_close(store);
}
