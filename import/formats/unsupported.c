#include "import/formats/unsupported.h"

#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/alloc.h"
#include "import/formats/common/protobuf_head.h"
#include "import/input/json.h"

#define MAGIC(text) .magic = {text, sizeof(text) - 1}

enum {
    TAR_MAGIC_OFFSET = 257,
    DARSHAN_MAGIC_OFFSET = 8
};

struct unsupported_kind {
    struct slice magic; /* may be empty */
    size_t offset;
    bool (*matches)(struct slice head); /* optional; it must agree too */
    bool only_if_unclaimed;
    const char *what;
    const char *advice;  /* is followed by the command, if there is one */
    const char *command; /* optional; the file's name comes after it */
    const char *command_end;
};

static bool is_bzip2(struct slice head)
{
    return head.length > 4 && slice_starts_with(slice_after(head, 4), "1AY&SY");
}

static bool is_pickle(struct slice head)
{
    return head.length > 2 && head.data[1] >= 2 && head.data[1] <= 5;
}

static bool is_tau_profile(struct slice head)
{
    uint64_t count;
    return slice_take_decimal(&head, &count) && slice_starts_with(head, " templated_functions");
}

static bool is_cube(struct slice head)
{
    return slice_find(head, "CUBEX.") || slice_starts_with(head, "anchor.xml");
}

/* XProf's planes are named "/host:CPU", "/device:GPU:0" and so on. */
static bool is_xplane(struct slice head)
{
    enum {
        PLANE_NAME = 2
    };
    struct protobuf_field plane;
    struct protobuf_field field = {0};
    if (!protobuf_take_field(&head, &plane))
        return false;
    while (field.number < PLANE_NAME)
        if (!protobuf_take_field(&plane.content, &field))
            return false;
    return field.number == PLANE_NAME &&
           slice_starts_with_any(field.content, WORDS("/host:", "/device:", "Task Environment"));
}

/* A profile declares each type of its values by two numbers, a name and a unit. */
static bool is_pprof(struct slice head)
{
    enum {
        SAMPLE_TYPE = 1,
        PERIOD_TYPE = 11,
        HIGHEST_FIELD = 15,
        LONGEST_TYPE = 8
    };
    bool has_type = false;
    for (struct protobuf_field field; protobuf_take_field(&head, &field);) {
        if (field.number > HIGHEST_FIELD)
            return false;
        const struct slice type = field.content;
        has_type = has_type || ((field.number == SAMPLE_TYPE || field.number == PERIOD_TYPE) &&
                                type.length <= LONGEST_TYPE && slice_starts_with(type, "\x08") &&
                                slice_find(type, "\x10"));
    }
    return has_type && protobuf_is_message(head);
}

/* Whether a JSON document has this text before any events. */
static bool is_json_with(struct slice head, const char *text)
{
    return json_first_byte(head) == '{' && !slice_find(head, "\"traceEvents\"") &&
           slice_find(head, text);
}

static bool is_speedscope(struct slice head)
{
    return is_json_with(head, "speedscope.app/file-format-schema") ||
           (is_json_with(head, "\"shared\"") && slice_find(head, "\"frames\"")) ||
           (is_json_with(head, "\"profiles\"") && slice_find(head, "\"startValue\""));
}

static bool is_old_cube(struct slice head)
{
    return slice_find(head, "<cube version=");
}

#define NO_CONVERTER "no command converts it into a trace; "
#define CUBE_ADVICE NO_CONVERTER "record with SCOREP_ENABLE_TRACING=true"
#define HPCTOOLKIT_ADVICE NO_CONVERTER "`catscope record` and `perf record -g` sample stacks too"
#define XPLANE_ADVICE                                                                        \
    "open the NAME.trace.json.gz that JAX writes beside it, or save the trace as JSON from " \
    "XProf's trace viewer"

/* The first that matches wins. */
static const struct unsupported_kind kinds[] = {
    {MAGIC("NVIDIA Tegra Profiler Report"), .what = "an Nsight Systems report",
     .advice = "convert it with", .command = "nsys export --type sqlite"},
    {MAGIC("NVR\0"), .what = "an Nsight Compute report",
     .advice = NO_CONVERTER "Nsight Systems records when kernels run"},
    {MAGIC("\n"), .matches = is_xplane, .what = "an XPlane profile, from TensorFlow or JAX",
     .advice = XPLANE_ADVICE},
    {MAGIC("\x80"), .matches = is_pickle, .only_if_unclaimed = true, .what = "a Python pickle",
     .advice = NO_CONVERTER "catscope-formats(7) lists the collectors"},
    {MAGIC("desc: xtree."),
     .what = "a Valgrind execution tree, whose snapshots are no points in time",
     .advice = NO_CONVERTER "`valgrind --tool=dhat` records the same totals"},
    {MAGIC("Ftrace!"), .what = "part of a uftrace recording",
     .advice = "convert its folder with `uftrace dump --chrome -d FOLDER >trace.json`"},
    {MAGIC("HPCRUN-"), .what = "an HPCToolkit measurement", .advice = HPCTOOLKIT_ADVICE},
    {MAGIC("HPCTOOLKIT"), .what = "part of an HPCToolkit database", .advice = HPCTOOLKIT_ADVICE},
    {MAGIC("__rec="), .what = "Caliper output", .advice = "convert an event trace with",
     .command = "cali2traceevent.py", .command_end = " trace.json"},
    {MAGIC("\x37\x35\x64\0\0\0\0\0"), .offset = DARSHAN_MAGIC_OFFSET, .what = "a Darshan log",
     .advice = NO_CONVERTER "print its counters with", .command = "darshan-parser"},
    {.matches = is_speedscope,
     .what = "a speedscope profile",
     .advice =
         NO_CONVERTER "have the profiler write folded stacks, as `py-spy record -f raw` does"},
    {.matches = is_pprof,
     .what = "a pprof profile",
     .advice = "convert it with",
     .command = "pprof -raw",
     .command_end = " | stackcollapse-go.pl >app.folded"},
    {.matches = is_tau_profile,
     .what = "a TAU profile",
     .advice = NO_CONVERTER "record with TAU_TRACE=1 and use `tau_trace2json -chrome`"},
    {MAGIC("gmon\1\0\0\0"), .what = "a gprof profile",
     .advice = NO_CONVERTER "`perf record -g` samples whole stacks"},
    {MAGIC("ustar"), .offset = TAR_MAGIC_OFFSET, .matches = is_cube, .what = "a Cube profile",
     .advice = CUBE_ADVICE},
    {MAGIC("<?xml"), .matches = is_old_cube, .what = "a Cube profile", .advice = CUBE_ADVICE},
    {MAGIC("\177ELF"), .what = "a program or library, not a trace",
     .advice = "record a run of it first, as catscope-formats(7) shows"},
    {MAGIC("version https://git-lfs"), .what = "a Git LFS pointer, not the file itself",
     .advice = "fetch that with `git lfs pull`"},

    {MAGIC("\3757zXZ\0"), .what = "xz data", .advice = "unpack it with", .command = "xz -dk"},
    {MAGIC("BZh"), .matches = is_bzip2, .what = "bzip2 data", .advice = "unpack it with",
     .command = "bzip2 -dk"},
    {MAGIC("\x04\x22\x4d\x18"), .what = "lz4 data", .advice = "unpack it with",
     .command = "lz4 -dm"},
    {MAGIC("\x1f\x8b"), .what = "gzip data that was compressed again",
     .advice = "take off the outer layer with", .command = "zstd -d"},
    {MAGIC("\x28\xb5\x2f\xfd"), .what = "zstd data that was compressed again",
     .advice = "take off the outer layer with", .command = "zstd -d"},
    {MAGIC("7z\xbc\xaf\x27\x1c"), .what = "a 7-Zip archive", .advice = "unpack it with",
     .command = "7z x"},
    {MAGIC("ustar"), .offset = TAR_MAGIC_OFFSET, .what = "a tar archive",
     .advice = "unpack it with", .command = "tar -xf"},
    {MAGIC("PK\3\4"), .only_if_unclaimed = true, .what = "a zip archive",
     .advice = "unpack it with", .command = "unzip"},

    {MAGIC("\xff\xfe\0\0"), .what = "UTF-32 text", .advice = "convert it with",
     .command = "iconv -f UTF-32 -t UTF-8"},
    {MAGIC("\xff\xfe"), .what = "UTF-16 text", .advice = "convert it with",
     .command = "iconv -f UTF-16 -t UTF-8"},
    {MAGIC("\xfe\xff"), .what = "UTF-16 text", .advice = "convert it with",
     .command = "iconv -f UTF-16 -t UTF-8"},
};

static bool is_of_kind(struct slice head, const struct unsupported_kind *kind)
{
    const struct slice magic = kind->magic;
    if (head.length < kind->offset + magic.length ||
        (magic.length && memcmp(head.data + kind->offset, magic.data, magic.length) != 0))
        return false;
    return !kind->matches || kind->matches(head);
}

/* The command is there to be pasted, so the shell must take the name as one word. */
static void append_shell_word(struct bytes *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
    const char *quote = word[strspn(word, plain)] ? "'" : "";
    bytes_printf(out, "%s%s", quote, word[0] == '-' ? "./" : "");
    for (; *word; word++) {
        if (*word == '\'')
            bytes_append_string(out, "'\\'");
        bytes_append_byte(out, *word);
    }
    bytes_append_string(out, quote);
}

static void refuse(struct input *input, const struct unsupported_kind *kind)
{
    struct bytes command = {0};
    if (kind->command) {
        bytes_printf(&command, " `%s ", kind->command);
        append_shell_word(&command, access(input->name, F_OK) == 0 ? input->name : "FILE");
        bytes_printf(&command, "%s`", kind->command_end ? kind->command_end : "");
    }
    input_fail(input, "this is %s; %s%s", kind->what, kind->advice, bytes_string(&command));
    bytes_free(&command);
}

bool unsupported_refuse(struct input *input, bool unclaimed)
{
    for (size_t at = 0; at < COUNT_OF(kinds); at++) {
        if ((unclaimed || !kinds[at].only_if_unclaimed) && is_of_kind(input->unread, &kinds[at])) {
            refuse(input, &kinds[at]);
            return true;
        }
    }
    return false;
}

static bool holds_file(const char *folder, const char *pattern)
{
    DIR *entries = opendir(folder);
    const struct dirent *entry = NULL;
    while (entries && (entry = readdir(entries)) && fnmatch(pattern, entry->d_name, 0) != 0)
        continue;
    const bool found = entry != NULL;
    if (entries)
        closedir(entries);
    return found;
}

bool unsupported_refuse_folder(const char *path, struct error *error)
{
    static const struct {
        const char *file;
        const char *what;
    } folders[] = {
        {"*.hpcrun", "HPCToolkit's measurements; " HPCTOOLKIT_ADVICE},
        {"meta.db", "an HPCToolkit database; " HPCTOOLKIT_ADVICE},
        {"experiment.xml", "an HPCToolkit database; " HPCTOOLKIT_ADVICE},
        {"*.cubex", "a Cube profile and no trace; " CUBE_ADVICE},
        {"*.xplane.pb", "an XPlane profile; " XPLANE_ADVICE},
    };
    for (size_t at = 0; at < COUNT_OF(folders); at++)
        if (holds_file(path, folders[at].file))
            return !error_set(error, "%s holds %s", path, folders[at].what);
    if (!holds_file(path, "info") || !holds_file(path, "task.txt"))
        return false;
    struct bytes word = {0};
    append_shell_word(&word, path);
    error_set(
        error,
        "%s is a uftrace recording; convert it with `uftrace dump --chrome -d %s >trace.json`",
        path, bytes_string(&word));
    bytes_free(&word);
    return true;
}
