#include "collect/x86/samples.h"

#include <glob.h>

#include "base/alloc.h"
#include "base/file.h"
#include "collect/formats/log.h"

struct translation {
    const moved_modules *modules;
    VEC(const struct moved_module *) by_number; /* in the log; NULL for other code */
    VEC(struct log_sampled_stack) stacks;       /* by stream */
    struct bytes piece;
    uint64_t count;
};

static const struct moved_instruction *instruction_at(const struct translation *translation,
                                                      uint64_t number, uint64_t address)
{
    const struct moved_module *module =
        number < translation->by_number.count ? translation->by_number.items[number] : NULL;
    if (!module)
        return NULL;
    const struct moved_instruction *all = module->instructions.items;
    size_t at = 0;
    BISECT(at, 0, module->instructions.count, all[at].with_probes.end <= address);
    return at < module->instructions.count && all[at].with_probes.start <= address ? &all[at]
                                                                                   : NULL;
}

/* A signal comes after the instruction that took the time: the one before it, or a jump. */
static bool is_in_probe(const struct translation *translation, struct log_sampled_frame frame)
{
    const uint64_t next = frame.address - 1;
    const struct moved_instruction *here = instruction_at(translation, frame.module, next);
    const struct moved_instruction *before = instruction_at(translation, frame.module, next - 1);
    return here && here->jumped_to != next &&
           !(before && before->copy.start < next && next <= before->copy.end);
}

static void take_sample(struct translation *translation, struct log_sampled_stack *stack,
                        const struct log_record *record)
{
    if (!log_take_sampled_stack(record, stack) || !stack->depth ||
        is_in_probe(translation, stack->frames[stack->depth - 1]))
        return;
    const size_t start = translation->piece.length;
    for (const struct log_sampled_frame *frame = stack->frames;
         frame < stack->frames + stack->depth; frame++) {
        const struct moved_instruction *instruction =
            instruction_at(translation, frame->module, frame->address - 1);
        if (instruction) {
            varint_append(&translation->piece, instruction->block + UINT64_C(1));
            varint_append(&translation->piece, instruction->offset);
        }
    }
    if (translation->piece.length == start)
        return;
    varint_append(&translation->piece, 0);
    varint_append(&translation->piece, record->fields[1]);
    translation->count++;
}

static void take_module(struct translation *translation, const struct log_record *record)
{
    vec_extend(&translation->by_number, 1);
    vec_push(&translation->by_number, NULL);
    vec_each (const struct moved_module, module, translation->modules)
        if (slice_is(slice_after_last(record->text, '/'), module->name))
            *vec_last(&translation->by_number) = module;
}

/* The child of a fork runs moved code too, but is not traced. */
static void take_log(struct translation *translation, struct slice rest)
{
    translation->by_number.count = translation->stacks.count = 0;
    struct log_chunk chunk;
    while (log_take_chunk(&rest, LOG_VERSION, &chunk) == LOG_CHUNK_WHOLE) {
        const size_t stream = chunk.stream & LOG_STREAM_MASK;
        uint64_t fields[LOG_MAX_FIELDS];
        struct log_record record;
        while (!(chunk.stream & LOG_CHUNK_TAIL) && stream < MOST_STREAMS &&
               log_take_record(&chunk.content, &(uint64_t){0}, fields, &record)) {
            if (record.kind == LOG_PROCESS && fields[3])
                return;
            vec_extend(&translation->stacks, stream + 1);
            if (record.kind == LOG_MODULE)
                take_module(translation, &record);
            else if (record.kind == LOG_SAMPLE)
                take_sample(translation, &translation->stacks.items[stream], &record);
        }
    }
}

void samples_write(const moved_modules *modules, const char *folder, struct output *output)
{
    struct translation translation = {.modules = modules};
    struct bytes log = {0};
    char *pattern = path_join(folder, "*" LOG_SUFFIX);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t at = 0; at < found.gl_pathc; at++)
        if (file_read_whole(found.gl_pathv[at], LOG_DEFAULT_LIMIT, &log) &&
            log.length > LOG_HEADER_SIZE)
            take_log(&translation, slice_after(bytes_slice(&log), LOG_HEADER_SIZE));
    if (translation.count >= FEWEST_KEPT_SAMPLES)
        output_piece(output, PIECE_SAMPLES, 0, bytes_slice(&translation.piece));
    globfree(&found);
    free(pattern);
    bytes_free(&log);
    bytes_free(&translation.piece);
    vec_free(&translation.by_number);
    vec_free(&translation.stacks);
}
