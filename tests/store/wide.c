/* Traces with many ranks, names or live blocks: what they have in common, and their rankings. */
#include "import/sink/state.h"
#include "store/state.h"
#include "tests/support/script.h"
#include "tests/support/test.h"

enum {
    RANKS = 130, /* enough for rankings */
    NAMES = 5000 /* likewise */
};

/* Rank r works for 100 + r µs, of which the last 40 in a barrier, and holds 1000 + 8r bytes. */
static const char *wide_job(void)
{
    VEC(const char *) words = {0};
    for (const char *const *word = WORDS(catscope_path(), "import", "-o", "job"); *word; word++)
        vec_push(&words, *word);
    for (int rank = 0; rank < RANKS; rank++) {
        const char *trace =
            formatted("[{'ph':'X','name':'solve','ts':0,'dur':%d},"
                      "{'ph':'X','name':'MPI_Barrier','ts':%d,'dur':40},"
                      "{'ph':'i','name':'[memory]','ts':1,'args':{'Addr':64,'Bytes':%d}}]",
                      100 + rank, 60 + rank, 1000 + 8 * rank);
        vec_push(&words, write_json(formatted("rank%d.json", rank), trace));
    }
    vec_push(&words, NULL);
    output_of(run_program(keep(words.items), slice_of("")));
    return "job";
}

TEST(a_buffer_of_all_ranks_is_one_row_with_its_spread)
{
    const char *job = wide_job();
    yajl_val groups = report("buffers", job, "--by", "buffer");
    ck_assert_uint_eq(count_of(groups), 1);
    row_with(groups, "ranks", "130", "min_bytes", "1000", "mean_bytes", "1516", "max_bytes", "2032",
             "max_rank", "129", "bytes", "197080");
    row_with(report("buffers", job, "--by", "buffer", "--track", "rank:1-3"), "ranks", "3",
             "min_bytes", "1008", "max_bytes", "1024", "bytes", "3048");
    row_with(report("buffers", job), "name", "solve", "rank", "7", "bytes", "1056");
    ck_assert_uint_eq(count_of(report("buffers", job)), RANKS);
    assert_contains(screen("8", job),
                    "on 130 ranks: 1000 B to 2.0 KiB, mean 1.5 KiB, most on rank 129");
    assert_contains(screen("", job), "1 buffer ");
}

/* A choice of tracks, even of all, makes the views compute what they otherwise read. */
TEST(the_rankings_of_ranks_equal_what_is_computed)
{
    const char *job = wide_job();
    struct store *store = store_open(job, &(struct error){0});
    ck_assert_uint_gt(store_model(store)->track_parts.count, RANKS);
    ck_assert_uint_gt(store_model(store)->usage_peaks.count, RANKS);
    store_close(store);
    static const char *const views[][2] = {
        {"stacks", "track"}, {"stacks", "rank"}, {"memory", "rank"}, {"memory", "host"}};
    for (size_t at = 0; at < COUNT_OF(views); at++) {
        const char *const *view = views[at];
        ck_assert_str_eq(
            output_of(catscope("report", view[0], "--by", view[1], job)),
            output_of(catscope("report", view[0], "--by", view[1], job, "--track", "rank:0-999")));
    }
    assert_contains(screen("5", job),
                    "on 130 ranks: min 100 us, mean 164 us, max 229 us on rank 129");
}

/* Each layer has 20 calls. Call n takes 1 + n % 7 µs, but the very last 9 µs. */
static const char *many_names(void)
{
    struct bytes text = {0};
    for (int call = 0; call < NAMES; call++) {
        if (call % 20 == 0)
            bytes_printf(&text, "%s{'ph':'X','name':'layer%d','ts':%d,'dur':%d}", call ? "," : "[",
                         call / 20, call * 100, 1990 - call / 20 % 50);
        bytes_printf(&text, ",{'ph':'X','name':'call%d','ts':%d,'dur':%d}", call, call * 100,
                     call == NAMES - 1 ? 9 : 1 + call % 7);
    }
    output_of(
        catscope("import", "-o", "names", write_json("names.json", keep(bytes_release(&text)))));
    return "names";
}

TEST(the_stored_profile_equals_what_is_computed)
{
    const char *names = many_names();
    static const char *const keys[] = {"", "z", "G", "/call4999<Enter>"};
    for (size_t at = 0; at < COUNT_OF(keys); at++) {
        const char *stored = screen(formatted("5%s", keys[at]), names);
        const char *computed = screen(formatted(":track thread:<Enter>5%s", keys[at]), names);
        ck_assert_str_eq(formatted("%.*s", (int)(strstr(stored, "\n─") - stored), stored),
                         formatted("%.*s", (int)(strstr(computed, "\n─") - computed), computed));
    }
    yajl_val profile = report("profile", names);
    const char *summary = output_of(catscope("report", "summary", names));
    yajl_val hottest = element(profile, 0);
    for (size_t at = 1; at < count_of(profile); at++)
        if (integer(element(profile, at), "self") > integer(hottest, "self"))
            hottest = element(profile, at);
    assert_contains(strstr(summary, "most time"), formatted("%s\n", string(hottest, "name")));
}

TEST(the_summary_reads_few_pages)
{
    const char *names = many_names();
    /* The summary names none of these calls, so damage to the page with their names does no harm.
     */
    struct store *store = store_open(names, &(struct error){0});
    struct database_entry page;
    ck_assert(database_find(store->database, "strings", NAMES / 2, &page));
    store_close(store);
    const char *sound = output_of(catscope("report", "summary", names));
    const struct slice pack = read_file("names/events.pack");
    ((char *)pack.data)[page.frame.offset + page.frame.size / 2] ^= 4;
    write_bytes("names/events.pack", pack);
    ck_assert_str_eq(output_of(catscope("report", "summary", names)), sound);

    const struct run whole = catscope("report", "profile", names);
    ck_assert_int_eq(whole.status, 1);
    ck_assert_str_eq(whole.out, "");
    assert_contains(whole.err, "is damaged");
    ck_assert_int_eq(catscope("--screen", "80x24", "--keys", "5/x<Enter>", names).status, 1);
    ck_assert_int_eq(catscope("verify", names).status, 1);
}

/* More blocks than stay in memory, freed in a random order. A key has up to three at once. */
TEST(blocks_that_went_to_disk_keep_their_lives)
{
    enum {
        BLOCKS = 150000,
        KEYS = BLOCKS / 3
    };
    struct script script;
    script_begin(&script, "store");
    *sink_source(script.sink) = (struct source){CLOCK_NS, .allocations = EVIDENCE_ALL};
    struct sink_block block = {script.space, .flags = BLOCK_SHARED_KEY};
    uint64_t live = 0;
    for (uint64_t at = 0; at < BLOCKS; at++, script.now.time++) {
        block.address = at % KEYS;
        live += block.size = 1 + at;
        sink_allocate(script.sink, script.now, &block);
    }
    const uint64_t peak = live;
    uint8_t *freed = keep(NEW_ARRAY(uint8_t, KEYS));
    uint64_t state = 7;
    uint64_t unmatched = 0;
    for (int turn = 0; turn < KEYS; turn++, script.now.time++) {
        block.address = next_random(&state) % KEYS;
        sink_free(script.sink, script.now, &block);
        if (freed[block.address] == 3)
            unmatched++;
        else
            live -= 1 + block.address + KEYS * (2U - freed[block.address]++);
    }
    struct store *store = script_finish_and_open(&script);
    const struct model *model = store_model(store);
    ck_assert_uint_eq(model_buffer(model, 1)->live_at_peak, peak);
    ck_assert_uint_eq(model_buffer(model, 1)->live_at_end, live);
    ck_assert_uint_eq(model_repair(model, 0)->count, unmatched);
    struct series levels = store_series(store, SERIES_BUFFER_LIVE, 1, 0);
    struct level_item level;
    ck_assert(series_level_at(&levels, model->overview.end, &level));
    ck_assert_uint_eq(level.value, live);
    store_close(store);
}

TEST(stacks_past_the_limit_keep_their_time_under_one_name)
{
    struct script script;
    script_begin(&script, "store");
    script.sink->most_contexts = 3;
    script_enter(&script, SITE_FUNCTION, "main", (struct sink_scope){0});
    for (int call = 0; call < 10; call++) {
        script_enter(&script, SITE_FUNCTION, formatted("f%d", call % 5), (struct sink_scope){0});
        script_exit(&script, 10);
    }
    script_exit(&script, 0);
    yajl_val profile = report("profile", script_finish(&script));
    row_with(profile, "name", "f1", "calls", "2");
    row_with(profile, "name", "(further scopes)", "calls", "6", "inclusive", "60");
    ck_assert_int_eq(repairs(report("summary", "store"), "too_many_stacks"), 6);
}
