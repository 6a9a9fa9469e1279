/* Work that the user stops, or that meets damage, must not pass off a part for the whole. */
#include "tests/support/test.h"
#include "tui/explorer/explorer.h"

enum {
    THREADS = 12,
    CALLS = 12000
};

static uint64_t reads_left = UINT64_MAX;
static struct label stopped_in;

/* Asks to stop once, as one press of Esc does. */
static bool count_read(const char *stage, uint64_t done, uint64_t total)
{
    ck_assert(total == 0 || done < total);
    if (reads_left == 0)
        stopped_in = label_printf("%s", stage);
    return reads_left-- != 0;
}

static void make_store(void)
{
    struct bytes text = {0};
    for (int at = 0; at < THREADS * CALLS; at++)
        bytes_printf(&text, "%c{'ph':'X','name':'%s','tid':%d,'ts':%d,'dur':%d}", at ? ',' : '[',
                     at % 1001 == 1000 ? "rare" : "work", at % THREADS, at, 1 + at % THREADS);
    output_of(catscope("import", "-o", "store", write_json("t.json", keep(bytes_release(&text)))));
}

static const char *screen_of(struct explorer *explorer)
{
    struct canvas canvas = {0};
    struct bytes text = {0};
    explorer_draw(explorer, canvas_reset(&canvas, 80, 24));
    canvas_append_text(&canvas, &text);
    canvas_free(&canvas);
    return keep(bytes_release(&text));
}

static const char *press(struct explorer *explorer, const char *keys)
{
    for (struct slice rest = slice_of(keys); rest.length;)
        explorer_press(explorer, key_take(&rest));
    return screen_of(explorer);
}

/* Without the tabs, which a pane gets by being asked for, and the line of messages. */
static const char *middle_of(const char *text)
{
    const char *first = strchr(text, '\n');
    const char *last = memrchr(text, '\n', strlen(text) - 1);
    return formatted("%.*s", (int)(last - first), first);
}

static const struct {
    const char *before;
    const char *slow;
    const char *stage;
} cases[] = {
    {"", "/rare<Enter>", "Searching"},
    {":range 30% 70%<Enter>", "s", "Sorting"},
    {":goto 30%<Enter>v:goto 70%<Enter>v", "5", "Reading"},
    {"", "u", "Reading"},
    {"", "R", "Reading"},
};

TABLE_TEST(stopped_work_changes_nothing_and_can_be_done_again, cases)
{
    make_store();
    struct error error = {0};
    struct keymap keymap = {0};
    struct store *store = store_open("store", &error);
    keymap_load(&keymap, "default", &error);
    ck_assert_msg(!error.failed, "%s", error.message);
    struct explorer explorer;
    explorer_open(&explorer,
                  &(struct explorer_setup){.store = store, .keymap = &keymap, .height = 24});
    screen_of(&explorer);
    const char *before = press(&explorer, cases[row].before);

    store_watch(store, count_read);
    reads_left = 5;
    const char *stopped = press(&explorer, cases[row].slow);
    assert_contains(stopped, "Stopped.");
    ck_assert_str_eq(stopped_in.text, cases[row].stage);
    ck_assert_str_eq(middle_of(stopped), middle_of(before));

    const char *keys = formatted("%s%s", cases[row].before, cases[row].slow);
    setenv("LC_ALL", "C", 1);
    ck_assert_str_eq(press(&explorer, cases[row].slow), screen(keys, "store"));
    explorer_close(&explorer);
    keymap_free(&keymap);
    store_close(store);
}

TEST(a_query_that_never_ends_can_be_stopped)
{
    make_store();
    require_tool("SQLite", catscope("query", "SELECT 1", "store").status == 0);
    struct error error = {0};
    struct keymap keymap = {0};
    struct store *store = store_open("store", &error);
    keymap_load(&keymap, "default", &error);
    struct explorer explorer;
    explorer_open(&explorer,
                  &(struct explorer_setup){.store = store, .keymap = &keymap, .height = 24});
    screen_of(&explorer);
    store_watch(store, count_read);
    reads_left = 5;
    assert_contains(press(&explorer, ":WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) "
                                     "SELECT count(*) FROM n<Enter>"),
                    "Stopped.");
    assert_contains(press(&explorer, ":SELECT count(*) FROM slice WHERE name = 'rare'<Enter>"),
                    "143");
    explorer_close(&explorer);
    keymap_free(&keymap);
    store_close(store);
}

TEST(damage_in_the_earlier_run_of_a_diff_is_told)
{
    output_of(catscope("import", "-o", "before", STENCIL_LOG));
    output_of(catscope("import", "-o", "after", STENCIL_LOG));
    const struct slice pack = read_file("before/events.pack");
    memset((char *)pack.data, 0, pack.length - 500); /* The overview is written last. */
    write_bytes("before/events.pack", pack);
    struct error error = {0};
    struct keymap keymap = {0};
    struct store *before = store_open("before", &error);
    struct store *after = store_open("after", &error);
    keymap_load(&keymap, "default", &error);
    ck_assert_msg(!error.failed, "%s", error.message);
    struct explorer explorer;
    explorer_open(&explorer,
                  &(struct explorer_setup){
                      .store = after, .baseline = before, .keymap = &keymap, .height = 24});
    assert_contains(screen_of(&explorer), "before/events.pack is damaged");
    explorer_close(&explorer);
    keymap_free(&keymap);
    store_close(before);
    store_close(after);
}
