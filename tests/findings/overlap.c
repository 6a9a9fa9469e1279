#include "tests/support/script.h"
#include "tests/support/test.h"

enum {
    STEPS = 10,
    ELEMENTS = 1000,
    HALO_BYTES = 80,
    FIELD = 0x10000, /* its halo comes after its elements */
    HALO = FIELD + 8 * ELEMENTS,
    RESULT = 0x20000,
    UNTRACED = 0x30000,
    WAITING = 30,
    WORKING = 100
};

static const struct exchange {
    const char *call;
    uint64_t message;
    uint32_t flags;
    uint64_t work_reads;
    uint64_t work_writes;
    const char *advice; /* NULL if there is no finding */
} exchanges[] = {
    {"MPI_Recv", HALO, ACCESS_WRITE, FIELD, RESULT,
     "without blocking, and wait after the loop inner"},
    {"MPI_Waitall", HALO, ACCESS_WRITE, FIELD, RESULT, "Wait only after the loop inner"},
    {"MPI_Recv", HALO, ACCESS_WRITE, FIELD + 8, RESULT, NULL},
    {"MPI_Send", FIELD, 0, FIELD, RESULT, "without blocking"},
    {"MPI_Send", FIELD, 0, RESULT, FIELD, NULL},
    {"MPI_Allreduce", UNTRACED, ACCESS_WRITE, FIELD, RESULT, NULL},
    {"MPI_Irecv", HALO, ACCESS_POSTED, FIELD, RESULT, NULL},
};

static void exit_after(struct script *script, int64_t time, bool folded)
{
    script->now.time += time;
    sink_exit(script->sink, script->now,
              &(struct sink_scope){.flags = folded ? SCOPE_TOTALLED : 0,
                                   .total = (uint64_t)time * STEPS});
}

static void take_step(struct script *script, const struct exchange *exchange, bool folded)
{
    script_enter(script, SITE_COMMUNICATION, exchange->call,
                 (struct sink_scope){.call_site = script_site(script, SITE_STATEMENT, "", 7)});
    script_range(script, (struct sink_range){.flags = ACCESS_EVERY_BYTE | ACCESS_BY_MESSAGE |
                                                      exchange->flags,
                                             .address = exchange->message,
                                             .size = HALO_BYTES});
    exit_after(script, WAITING, folded);
    script_affine(script, "inner", ELEMENTS);
    script_run(script,
               (struct sink_run){.width = 8, .address = exchange->work_reads, .strides = {8}});
    script_run(script, (struct sink_run){.flags = ACCESS_WRITE,
                                         .width = 8,
                                         .address = exchange->work_writes,
                                         .strides = {8}});
    exit_after(script, WORKING, folded);
    script_sweep(script, "edge", HALO, FIELD, HALO_BYTES / 8, 5);
}

static const char *build(const char *path, const struct exchange *exchange, bool folded)
{
    struct script script;
    script_begin(&script, path);
    script_enter(&script, SITE_FUNCTION, "main", (struct sink_scope){0});
    script_allocate(&script, "field", FIELD, 8 * ELEMENTS + HALO_BYTES);
    script_allocate(&script, "result", RESULT, 8 * ELEMENTS);
    script_enter(
        &script, SITE_LOOP, "steps",
        (struct sink_scope){.flags = folded ? SCOPE_FOLDED : SCOPE_COUNTED, .iterations = STEPS});
    for (int step = 0; step < (folded ? 1 : STEPS); step++) {
        if (step)
            sink_iterate(script.sink, script.now);
        take_step(&script, exchange, folded);
    }
    script_exit(&script, 200 * STEPS - script.now.time);
    script_exit(&script, 0);
    return script_finish(&script);
}

TABLE_TEST(a_wait_can_follow_the_work_that_leaves_its_bytes_alone, exchanges)
{
    for (int folded = 0; folded < 2; folded++) {
        const char *store = build(folded ? "folded" : "full", &exchanges[row], folded);
        yajl_val finding = find_row(report("findings", store, "--all"), "kind", "overlap");
        ck_assert_int_eq(finding != NULL, exchanges[row].advice != NULL);
        if (!finding)
            continue;
        assert_contains(string(finding, "advice"), exchanges[row].advice);
        ck_assert_str_eq(string(finding, "buffer"), "field");
        ck_assert_str_eq(string(finding, "evidence"), "exact");
        ck_assert_int_eq(integer(finding, "line"), 7);
        ck_assert_int_eq(integer(finding, "gain"), STEPS * WAITING);
    }
}
