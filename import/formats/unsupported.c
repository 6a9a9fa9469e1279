#include "import/formats/unsupported.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/varint.h"

#define MAGIC(text) .magic = {text, sizeof(text) - 1}

#define UFTRACE_MAGIC "Ftrace!"

enum {
    TAR_MAGIC_OFFSET = 257,
    PERFETTO_PACKET_TAG = 0x0a /* field 1, with a length */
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

static bool is_memory_snapshot(struct slice head)
{
    return is_pickle(head) && (slice_find(head, "segments") || slice_find(head, "device_traces"));
}

/* Cachegrind writes a subset of Callgrind's format, whose first line is optional. */
static bool is_callgrind(struct slice head)
{
    const bool has_header = slice_starts_with(head, "version: 1\n") ||
                            slice_starts_with(head, "desc:") || slice_starts_with(head, "cmd:");
    return slice_starts_with(head, "# callgrind format") ||
           (has_header && slice_find(head, "\nevents: ") && !slice_find(head, "\ntime_unit:"));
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

/* Whether `rest` is a sequence of protobuf fields; the last may be truncated if `cut`. */
static bool is_protobuf_message(struct slice rest, bool cut)
{
    enum {
        NUMBER = 0,
        FIXED_64 = 1,
        WITH_LENGTH = 2,
        FIXED_32 = 5
    };
    while (rest.length) {
        uint64_t tag;
        uint64_t value = 0;
        if (!varint_take(&rest, &tag))
            return cut;
        const uint64_t type = tag & 7;
        if (tag >> 3 == 0 || (type > WITH_LENGTH && type != FIXED_32))
            return false;
        if ((type == NUMBER || type == WITH_LENGTH) && !varint_take(&rest, &value))
            return cut;
        const uint64_t sizes[] = {[FIXED_64] = 8, [WITH_LENGTH] = value, [FIXED_32] = 4};
        if (sizes[type] > rest.length)
            return cut;
        rest = slice_after(rest, sizes[type]);
    }
    return true;
}

static bool is_binary(struct slice head)
{
    for (size_t at = 0; at < head.length; at++)
        if ((uint8_t)head.data[at] < '\t')
            return true;
    return false;
}

/* A Perfetto trace has no magic: it is a sequence of packets, and its first byte is a newline. */
static bool is_perfetto(struct slice head)
{
    struct slice rest = head;
    for (uint64_t length; rest.length; rest = slice_after(rest, length)) {
        if (rest.data[0] != PERFETTO_PACKET_TAG)
            return false;
        rest = slice_after(rest, 1);
        if (!varint_take(&rest, &length))
            break;
        const bool cut = length > rest.length;
        length = cut ? rest.length : length;
        if (!is_protobuf_message((struct slice){rest.data, length}, cut))
            return false;
    }
    return is_binary(head);
}

#define NO_CONVERTER "no command converts it into a trace; "

/* The first that matches wins. */
static const struct unsupported_kind kinds[] = {
    {MAGIC("NVIDIA Tegra Profiler Report"), .what = "an Nsight Systems report",
     .advice = "convert it with", .command = "nsys export --type sqlite"},
    {MAGIC("NVR\0"), .what = "an Nsight Compute report",
     .advice = NO_CONVERTER "Nsight Systems records when kernels run"},
    {MAGIC("\n"), .matches = is_perfetto, .what = "a Perfetto protobuf trace",
     .advice = "convert it with", .command = "traceconv json", .command_end = " trace.json"},
    {MAGIC("\x80"), .matches = is_memory_snapshot, .what = "a PyTorch memory snapshot",
     .advice = NO_CONVERTER "record with torch.profiler.profile(profile_memory=True) and "
                            "export_chrome_trace()"},
    {MAGIC("\x80"), .matches = is_pickle, .what = "a Python pickle",
     .advice = NO_CONVERTER "catscope-formats(7) lists the collectors"},
    {.matches = is_callgrind,
     .what = "Callgrind or Cachegrind output",
     .advice = NO_CONVERTER "it has totals without whole stacks, which callgrind_annotate shows"},
    {MAGIC("desc: xtree."),
     .what = "a Valgrind execution tree, whose snapshots are no points in time",
     .advice = NO_CONVERTER "`valgrind --tool=dhat` records the same totals"},
    {MAGIC(UFTRACE_MAGIC), .what = "part of a uftrace recording",
     .advice = "convert its folder with `uftrace dump --chrome -d FOLDER >trace.json`"},
    {MAGIC("HPCRUN-"), .what = "an HPCToolkit measurement",
     .advice = NO_CONVERTER "`perf record -g` samples stacks too"},
    {.matches = is_tau_profile,
     .what = "a TAU profile",
     .advice = NO_CONVERTER "record with TAU_TRACE=1 and use `tau_trace2json -chrome`"},
    {MAGIC("gmon\1\0\0\0"), .what = "a gprof profile",
     .advice = NO_CONVERTER "`perf record -g` samples whole stacks"},
    {MAGIC("ustar"), .offset = TAR_MAGIC_OFFSET, .matches = is_cube, .what = "a Cube profile",
     .advice = NO_CONVERTER "record with SCOREP_ENABLE_TRACING=true"},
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

static bool is_uftrace_folder(const char *path)
{
    char *info = path_join(path, "info");
    const int descriptor = open(info, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    free(info);
    if (descriptor < 0)
        return false;
    struct bytes head = {0};
    const bool found = file_read_at(descriptor, 0, strlen(UFTRACE_MAGIC), &head) &&
                       slice_is(bytes_slice(&head), UFTRACE_MAGIC);
    bytes_free(&head);
    close(descriptor);
    return found;
}

bool unsupported_refuse_folder(const char *path, struct error *error)
{
    if (!is_uftrace_folder(path))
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
