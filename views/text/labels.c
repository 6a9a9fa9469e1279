#include "views/text/labels.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "base/symbols/frames.h"
#include "base/symbols/kernel_names.h"
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/draw/glyphs.h"

static bool follows_operator(const struct bytes *so_far)
{
    const struct slice text = bytes_slice(so_far);
    return slice_ends_with(text, "operator") || slice_ends_with(text, "operator<") ||
           slice_ends_with(text, "operator>") || slice_ends_with(text, "operator-");
}

/* Keeps what is outside all brackets. Returns false if that leaves nothing sensible. */
static bool strip_brackets(struct slice rest, struct bytes *out)
{
    int depth = 0;
    while (rest.length) {
        if (slice_take_prefix(&rest, "(anonymous namespace)::") ||
            (depth == 0 && slice_take_prefix(&rest, " const")))
            continue;
        const char byte = rest.data[0];
        if (depth == 0 && follows_operator(out) && slice_take_prefix(&rest, "()")) {
            bytes_append_string(out, "()");
            continue;
        }
        const bool is_operator = depth == 0 && byte != '(' && follows_operator(out);
        if ((byte == '<' || byte == '(') && !is_operator)
            depth++;
        else if ((byte == '>' || byte == ')') && depth > 0)
            depth--;
        else if (depth == 0)
            bytes_append_byte(out, byte);
        rest = slice_after(rest, 1);
    }
    return out->length > 0;
}

/* Brackets right after a name are C++'s; after a space they are prose: "Memcpy (H to D)". */
static bool has_signature(const char *name)
{
    const char *bracket = strpbrk(name, "<(");
    if (bracket && slice_starts_with(slice_of(bracket), "(anonymous namespace)"))
        return true;
    return bracket && bracket > name && bracket[-1] != ' ' &&
           (strstr(name, "::") || strchr(name, '(')) && !strstr(name, ".py(") &&
           !strstr(name, ")#");
}

/* The end of a qualified name says more than its start. A functor is known by its class. */
static struct slice without_qualifiers(struct slice name, size_t width)
{
    for (const char *scope; name.length > width && (scope = slice_find(name, "::"));) {
        const struct slice rest = slice_after(name, (size_t)(scope - name.data) + 2);
        if (slice_starts_with(rest, "operator()"))
            break;
        name = rest;
    }
    return name;
}

/* How much of `text` fits in `most` bytes without splitting a character. */
static int whole_characters(struct slice text, size_t most)
{
    size_t kept = MIN(most, text.length);
    while (kept > 0 && kept < text.length && (text.data[kept] & 0xc0) == 0x80)
        kept--;
    return (int)kept;
}

struct label label_tail(struct label name, int width)
{
    const struct slice tail = without_qualifiers(slice_of(name.text), (size_t)MAX(width, 0));
    const char *line = strrchr(tail.data, ':');
    const bool is_place = line && line[1] && !line[1 + strspn(line + 1, "0123456789")];
    if (!is_place || (int)tail.length <= width || width < (int)strlen(line) + 2)
        return label_printf("%s", tail.data);

    /* Locations in one file differ only in their lines, so the file name is shortened. */
    const int kept = whole_characters(tail, (size_t)width - strlen(line) - 1);
    return label_printf("%.*s~%s", kept, tail.data, line);
}

/* "f" for "int f [clone .isra.0]". */
static struct slice without_type_and_clone(struct slice name)
{
    const char *clone = slice_find(name, " [clone ");
    name.length = clone ? (size_t)(clone - name.data) : name.length;
    static const char *const types[] = {"void ", "int ", "bool ", "double ", "float ", "auto "};
    for (size_t at = 0; at < COUNT_OF(types); at++)
        slice_take_prefix(&name, types[at]);
    return name;
}

struct label label_short_name(const char *name, size_t width)
{
    struct bytes stripped = {0};
    struct slice text = slice_of(name);
    const char *outlined = function_outlined_suffix(name);
    const char *tag = strstr(name, ".cpython-"); /* of a Python extension's platform */
    if (has_signature(name) && strip_brackets(text, &stripped)) {
        text = bytes_slice(&stripped);
        text = without_type_and_clone(text);
    } else if (outlined && outlined > name && outlined[-1] != ' ') {
        text.length = (size_t)(outlined - name);
    } else if (tag && strstr(tag, ".so")) {
        bytes_printf(&stripped, "%.*s%s", (int)(tag - name), name, strstr(tag, ".so"));
        text = bytes_slice(&stripped);
    }
    width = MIN(width, sizeof(struct label) - 1);
    text = without_qualifiers(text, width);

    const bool is_cut = text.length > width;
    const int kept = whole_characters(text, is_cut ? width - MIN(width, strlen("...")) : width);
    const struct label label = label_printf("%.*s%s", kept, text.data, is_cut ? "..." : "");
    bytes_free(&stripped);
    return label;
}

struct label label_path(const char *path, int width)
{
    const size_t room = MIN((size_t)MAX(width, (int)sizeof "..."), sizeof(struct label) - 1);
    if (strlen(path) <= room)
        return label_printf("%s", path);
    const char *end = path + strlen(path) - (room - strlen("..."));
    while ((*end & 0xc0) == 0x80)
        end++;
    const char *slash = strchr(end, '/');
    return label_printf("...%s", slash && slash[1] ? slash : end);
}

struct label label_file_line(const char *file, uint64_t line)
{
    return line ? label_printf("%.64s:%" PRIu64, path_base(file), line)
                : label_printf("%.64s", path_base(file));
}

struct label label_location(const struct model *model, site_id id)
{
    const struct site *site = model_site(model, id);
    return label_file_line(model_string(model, site->file), site->file ? site->line : 0);
}

struct label label_kernel(const char *name, size_t width)
{
    struct bytes brief = {0};
    const struct label label = label_short_name(
        kernel_short_name(slice_of(name), &brief) ? bytes_string(&brief) : name, width);
    bytes_free(&brief);
    return label;
}

struct label label_site(const struct model *model, site_id id)
{
    const struct site *site = model_site(model, id);
    return (site->kind == SITE_KERNEL ? label_kernel : label_short_name)(
        model_string(model, site->name), sizeof(struct label));
}

struct label label_in_function(const char *name, const char *function, size_t width)
{
    if (!*function || strcmp(name, function) == 0)
        return label_short_name(name, width);
    width = MIN(width, sizeof(struct label) - 1);
    const struct label scope = label_short_name(name, width / 2);
    return label_printf(
        "%s in %s", scope.text,
        label_short_name(function, width - strlen(scope.text) - strlen(" in ")).text);
}

struct label label_scope(const struct model *model, site_id id)
{
    const struct site *site = model_site(model, id);
    if (id == 0)
        return label_printf("(no scope)");
    if (site->kind == SITE_KERNEL)
        return label_site(model, id);
    return label_in_function(model_string(model, site->name), model_string(model, site->function),
                             sizeof(struct label));
}

struct label label_buffer(const struct model *model, buffer_id buffer)
{
    return label_short_name(model_string(model, model_buffer(model, buffer)->name),
                            sizeof(struct label));
}

uint64_t buffer_rank(const struct model *model, buffer_id buffer)
{
    const uint64_t rank = model_process(model, buffer_process(model, buffer))->rank;
    model_each (const struct process, other, &model->processes)
        if (other->rank != UNKNOWN && other->rank != rank)
            return rank;
    return UNKNOWN;
}

struct label label_buffer_within(const struct model *model, buffer_id buffer, int width)
{
    const uint64_t rank = buffer_rank(model, buffer);
    const struct label before =
        rank == UNKNOWN ? (struct label){""} : label_printf("r%" PRIu64 " ", rank);
    return label_printf(
        "%s%s", before.text,
        label_tail(label_buffer(model, buffer), width - (int)strlen(before.text)).text);
}

struct label label_buffer_size(const struct model *model, buffer_id id, bool utf8)
{
    const struct buffer *buffer = model_buffer(model, id);
    const string_id formula = model_site(model, buffer->place)->formula;
    if (formula)
        return label_printf("%.64s bytes", model_string(model, formula));
    if (buffer->bytes == UNKNOWN && buffer->access_evidence == EVIDENCE_STATIC)
        return buffer->largest == UNKNOWN ? label_printf("size not known")
                                          : number_size(buffer->largest);
    if (buffer->bytes == UNKNOWN || buffer->allocations == UNKNOWN)
        return label_printf("%s at the peak", number_size(buffer->live_at_peak).text);
    if (buffer->allocations <= 1)
        return number_size(buffer->bytes);
    if (buffer->bytes == count_multiply(buffer->largest, buffer->allocations))
        return label_printf("%s %s%s", number_size(buffer->largest).text,
                            glyph_text(GLYPH_TIMES, utf8),
                            number_grouped(buffer->allocations).text);
    return label_printf("%s in %s blocks", number_size(buffer->bytes).text,
                        number_grouped(buffer->allocations).text);
}

struct label label_pattern(const struct model *model, pattern_id id)
{
    const struct pattern *pattern = model_pattern(model, id);
    const char *name = access_class_name(pattern->access_class);
    if (pattern->subset)
        return label_printf("%s [%.64s]", name, model_string(model, pattern->subset));
    if (pattern->stride != NO_STRIDE && pattern->stride != 0)
        return label_printf("%s, %s", name, label_stride(pattern_source_stride(pattern)).text);
    return label_printf("%s", label_missing_classes(model) ? "" : name);
}

struct label label_accessor(const struct model *model, pattern_id id)
{
    const struct pattern *pattern = model_pattern(model, id);
    const string_id function = model_site(model, pattern->site)->function;
    return function ? label_short_name(model_string(model, function), sizeof(struct label))
                    : label_scope(model, model_context(model, pattern->context)->site);
}

size_t append_ranges(const uint64_t *numbers, size_t count, size_t most, struct bytes *out)
{
    size_t named = 0;
    for (size_t ranges = 0; ranges < most && named < count; ranges++) {
        const uint64_t first = numbers[named];
        uint64_t last = first;
        while (++named < count && numbers[named] == last + 1)
            last++;
        bytes_printf(out, last > first ? "%s%" PRIu64 "-%" PRIu64 : "%s%" PRIu64, ranges ? "," : "",
                     first, last);
    }
    return named;
}

struct label label_process(const struct model *model, process_id id)
{
    const struct process *process = model_process(model, id);
    return process->rank == UNKNOWN ? label_printf("%s", model_string(model, process->name))
                                    : label_printf("rank %" PRIu64, process->rank);
}

struct label label_device(const struct model *model, track_id stream)
{
    const struct track *track = model_track(model, stream);
    const uint64_t rank = model_process(model, track->process)->rank;
    return rank == UNKNOWN ? label_printf("gpu:%" PRIu32, track->device)
                           : label_printf("rank %" PRIu64 " gpu:%" PRIu32, rank, track->device);
}

struct label label_space(const struct model *model, space_id id)
{
    const struct space *space = model_space(model, id);
    const char *name = model_string(model, space->name);
    model_each (const struct space, other, &model->spaces)
        if (other != space && other->name == space->name && other->peak != UNKNOWN)
            return label_printf("%.48s %s", label_process(model, space->process).text, name);
    return label_printf("%s", name);
}

struct label label_footprint(const struct model *model, space_id space)
{
    return label_printf("%.80s%s", label_space(model, space).text,
                        model_space(model, space)->static_bytes ? " + static" : "");
}

struct label label_time(const struct model *model, uint64_t time)
{
    if (time == UNKNOWN)
        return label_printf("time unknown");
    switch (model->overview.source.clock) {
    case CLOCK_NS:
        return number_duration(time);
    case CLOCK_ACCESSES:
        return number_counted(time, "access", "accesses");
    case CLOCK_INSTRUCTIONS:
        return number_counted(time, "instruction", "instructions");
    default:
        return number_counted(time, "event", "events");
    }
}

struct label label_short_time(const struct model *model, uint64_t time)
{
    return time == UNKNOWN              ? label_printf("-")
           : trace_has_real_time(model) ? number_duration(time)
                                        : number_compact(time);
}

struct label label_stride(int64_t stride)
{
    const uint64_t size = number_magnitude(stride);
    return label_printf("%s%s", stride < 0 ? "-" : "", number_size(size).text);
}

/* In aggregated iterations, the timeline has only a few of the blocks and accesses. */
static const char *aggregation_of(const struct model *model)
{
    if (trace_has_totals_by_interval(model))
        return "part of the run is totals by interval";
    if (!model->overview.peak_space || !trace_has_real_time(model) || !trace_has_accesses(model))
        return NULL;
    model_each (const struct context, context, &model->contexts)
        if (context->aggregated_calls && model_site(model, context->site)->kind == SITE_FUNCTION)
            return "later iterations are aggregated";
    return NULL;
}

size_t label_caveats(const struct model *model, const char *caveats[MAX_CAVEATS])
{
    static const char *const of_clock[CLOCK_COUNT] = {
        [CLOCK_NONE] = "no time or order",
        [CLOCK_ACCESSES] = "event order, not time",
        [CLOCK_INSTRUCTIONS] = "timeline in instructions, not time",
        [CLOCK_EVENTS] = "event order, not time",
    };
    static const char *const of_evidence[EVIDENCE_COUNT] = {
        [EVIDENCE_TOTALS] = "totals only",
        [EVIDENCE_STATIC] = "static, not a run",
        [EVIDENCE_SAMPLED] = "sampled",
        [EVIDENCE_FIRST_VISIT] = "first visits only",
    };
    const struct source *source = &model->overview.source;
    const char *partial = of_evidence[source->accesses];
    partial = partial ? partial : of_evidence[source->allocations];
    const char *const candidates[MAX_CAVEATS] = {
        of_clock[source->clock],
        partial ? partial : of_evidence[source->scopes],
        source->cut ? "cut short" : NULL,
        source->lifetimes_assumed ? "lifetimes assumed" : NULL,
        source->unaligned ? "clocks unrelated" : NULL,
        source->modes_unknown ? "writes may show as reads" : NULL,
        trace_times_only_waits(model) ? "only waits and I/O are timed" : NULL,
        aggregation_of(model),
    };
    size_t count = 0;
    for (size_t at = 0; at < MAX_CAVEATS; at++)
        if (candidates[at])
            caveats[count++] = candidates[at];
    return count;
}
