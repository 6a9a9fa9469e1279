/* Flipped bits and cuts in a store: the right answer or an error, and `verify` finds each. */
#include <unistd.h>

#include "store/manifest.h"
#include "tests/faults/faults.h"
#include "views/reports/report.h"

/* Every report, over a range where it takes one so that it reads the pack; NULL after an error. */
static char *all_reports(void)
{
    struct error error = {0};
    struct store *store = store_open("store", &error);
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    for (size_t at = 0; !error.failed && report_at(at); at++) {
        struct query query = QUERY_EVERYTHING;
        query.range.start = report_at(at)->accepts & ACCEPTS_RANGE ? 1 : 0;
        if (!report_print(report_at(at), store, &query, UINT64_MAX, STYLE_JSON, out))
            error_set(&error, "%s", store_error(store));
    }
    fclose(out);
    store_close(store);
    if (!error.failed)
        return text;
    assert_contains(error.message, "import the trace again");
    free(text);
    return NULL;
}

static void assert_harmless_and_found(const char *sound, const char *damage, size_t at)
{
    char *answer = all_reports();
    ck_assert_msg(!answer || strcmp(answer, sound) == 0, "%s %zu changes a figure", damage, at);
    ck_assert_msg(!answer || !manifest_check_pack("store", &(struct error){0}),
                  "%s %zu is not found", damage, at);
    free(answer);
}

/* The steps are odd, so that each bit of a byte has its turn. */
static const struct {
    const char *path;
    size_t bits_between_flips;
    size_t bytes_between_cuts;
} files[] = {
    {"store/manifest", 1, 1}, {"store/events.pack", 7, 13}, {"store/data.mdb", 4099, 4093}};

TABLE_TEST(no_flip_or_cut_changes_a_figure_or_goes_unnoticed, files)
{
    output_of(catscope("import", "-o", "store", GEMM));
    const char *sound = keep(all_reports());
    ck_assert(sound != NULL);
    const struct slice whole = read_file(files[row].path);
    uint8_t *bytes = (uint8_t *)whole.data;
    for (size_t bit = 0; bit < whole.length * 8; bit += files[row].bits_between_flips) {
        bytes[bit / 8] ^= 1 << bit % 8;
        ck_assert(unlink(files[row].path) == 0); /* Truncating a file makes ext4 flush it. */
        write_bytes(files[row].path, whole);
        assert_harmless_and_found(sound, "flipping bit", bit);
        bytes[bit / 8] ^= 1 << bit % 8;
    }
    for (size_t length = 0; length < whole.length; length += files[row].bytes_between_cuts) {
        ck_assert(unlink(files[row].path) == 0);
        write_bytes(files[row].path, (struct slice){whole.data, length});
        assert_harmless_and_found(sound, "a cut at byte", length);
    }
}

static const char *const commands[][6] = {
    {"store"},
    {"--screen", "80x24", "store"},
    {"report", "findings", "store"},
    {"export", "--to", "cats", "store"},
    {"export", "--to", "svg", "store"},
    {"export", "--to", "store", "-o", "part", "store"},
    {"diff", "store", "sound"},
    {"diff", "--screen", "80x24", "store", "sound"},
    {"diff", "--screen", "80x24", "sound", "store"},
};

TABLE_TEST(every_command_that_meets_damage_fails_and_says_so, commands)
{
    const char *stencil = project_file("tests/data/format-1/stencil.catsdb");
    output_of(catscope("export", "--to", "store", "-o", "sound", stencil));
    output_of(catscope("export", "--to", "store", "-o", "store", stencil));
    wipe_pack("store");
    const char *const *words = commands[row];
    const struct run run = catscope(words[0], words[1], words[2], words[3], words[4], words[5]);
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "store/events.pack is damaged");
}

TEST(verify_finds_a_bit_that_zstd_does_not_read)
{
    enum {
        FRAME_DESCRIPTOR = 4,
        UNUSED_BIT = 1 << 4
    };
    output_of(catscope("import", "-o", "store", GEMM));
    const struct slice pack = read_file("store/events.pack");
    ((char *)pack.data)[FRAME_DESCRIPTOR] ^= UNUSED_BIT;
    write_bytes("store/events.pack", pack);
    const struct run run = catscope("verify", "store");
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "store/events.pack is damaged");
}
