#include "import/recorded/replay/replay.h"

#include "base/alloc.h"
#include "import/recorded/replay/arithmetic.h"

enum {
    BLOCKS_PER_POLL = 1 << 20
};

/* The state of a stream. It stops wherever it needs a record that has not been fed yet. */
enum phase {
    OUTSIDE, /* between a call, return or jump and the next entry point */
    BEFORE_BLOCK,
    BEFORE_BRANCH,
    ON_EDGE
};

struct stream {
    struct replay_thread thread;
    enum phase phase;
    const struct skeleton_block *block;
    const struct skeleton_edge *edge;
    const struct skeleton_block *last_frame; /* of a TAG_FRAME, until the record that it is for */
    uint64_t registers[REGISTER_COUNT];
};

struct replay {
    const struct skeleton *skeleton;
    struct replay_visitor visitor;
    struct replay_counts counts;
    struct stream *streams[MOST_STREAMS];
    struct stream *current;
    struct slice rest;
    bool damaged;
    uint64_t next_poll;             /* in blocks */
    uint64_t *biases;               /* by module */
    struct loop_history *histories; /* by loop */
    struct linear_run run;
};

/* The next `size` bytes of the log, or NULL. */
static const char *take_bytes(struct replay *replay, size_t size)
{
    const char *bytes = replay->rest.data;
    if (size > replay->rest.length) {
        replay->damaged = true;
        return NULL;
    }
    replay->rest = slice_after(replay->rest, size);
    return bytes;
}

/* Any machine can replay, whatever its own byte order. */
static inline uint64_t number_at(const char *bytes, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes, size);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? number : __builtin_bswap64(number);
}

static inline uint64_t take_number(struct replay *replay, size_t size)
{
    const char *bytes = take_bytes(replay, size);
    return bytes ? number_at(bytes, size) : 0;
}

static uint64_t take_word(struct replay *replay)
{
    return take_number(replay, sizeof(uint64_t));
}

static void take_tag(struct replay *replay, uint32_t tag)
{
    replay->damaged |= take_number(replay, TAG_SIZE) != 2 * (uint64_t)tag;
}

static void take_registers(struct replay *replay, register_set registers)
{
    replay->counts.probes++;
    for (; registers; registers &= registers - 1)
        replay->current->registers[__builtin_ctz(registers)] = take_word(replay);
}

static void continue_at(struct replay *replay, const struct skeleton_block *block)
{
    struct stream *stream = replay->current;
    stream->phase = BEFORE_BLOCK;
    stream->block = block;
    stream->registers[REGISTER_BIAS] =
        replay->biases[replay->skeleton->functions.items[block->function].module];
}

static void take_entry_point(struct replay *replay)
{
    const struct skeleton *skeleton = replay->skeleton;
    struct stream *stream = replay->current;
    const uint64_t number = take_number(replay, ENTRY_POINT_TOKEN_SIZE) / 2;
    if (number >= skeleton->entry_points.count) {
        replay->damaged = true;
        return;
    }
    const struct skeleton_entry_point *entry_point = &skeleton->entry_points.items[number];
    take_registers(replay, entry_point->registers);
    continue_at(replay, &skeleton->blocks.items[entry_point->block]);
    if (replay->visitor.entry_point && !replay->damaged)
        replay->visitor.entry_point(replay->visitor.context, entry_point,
                                    stream->registers[REGISTER_RSP]);
}

static void visit_thread(const struct replay *replay)
{
    if (replay->visitor.thread)
        replay->visitor.thread(replay->visitor.context, replay->current->thread);
}

static void take_thread(struct replay *replay)
{
    struct stream *stream = replay->current;
    *stream = (struct stream){.thread.number = replay->counts.threads++};
    stream->registers[REGISTER_THREAD] = take_word(replay);
    stream->thread.handles_signals = take_word(replay) != 0;
    visit_thread(replay);
}

static void take_module(struct replay *replay)
{
    const uint64_t module = take_word(replay);
    const uint64_t bias = take_word(replay);
    replay->damaged |= module >= replay->skeleton->modules.count;
    if (replay->damaged)
        return;
    replay->biases[module] = bias;
    if (replay->visitor.module)
        replay->visitor.module(replay->visitor.context, (uint32_t)module, bias);
}

static void take_mark(struct replay *replay, enum log_tag tag)
{
    struct stream *stream = replay->current;
    struct replay_mark mark = {.tag = tag};
    if (tag == TAG_SKIP_LOOP || tag == TAG_COUNT || tag == TAG_FRAME) {
        const uint64_t block = take_word(replay);
        replay->damaged |= block >= replay->skeleton->blocks.count;
        mark.block = replay->damaged ? NULL : &replay->skeleton->blocks.items[block];
    }
    if (tag == TAG_SKIP_CALL || tag == TAG_COUNT || tag == TAG_GAP || tag == TAG_FRAME)
        mark.value = take_word(replay);
    replay->counts.gaps += tag == TAG_SKIP_LOOP || tag == TAG_SKIP_CALL;
    replay->damaged |=
        !replay->visitor.mark || (tag == TAG_RESUME && !stream->last_frame) ||
        (tag == TAG_SKIP_LOOP ? stream->phase != BEFORE_BLOCK || mark.block != stream->block
                              : stream->phase != OUTSIDE);
    if (replay->damaged)
        return;
    stream->phase = OUTSIDE;
    if (tag == TAG_RESUME) {
        take_registers(replay, REGISTER_BIT(MACHINE_REGISTERS) - 1);
        continue_at(replay, stream->last_frame);
    }
    stream->last_frame = tag == TAG_FRAME ? mark.block : NULL;
    replay->visitor.mark(replay->visitor.context, &mark);
}

static void take_runtime_record(struct replay *replay)
{
    const struct replay_visitor *visitor = &replay->visitor;
    const uint64_t tag = take_number(replay, TAG_SIZE) / 2;
    struct replay_allocation allocation;
    replay->current->last_frame = tag >= TAG_SKIP_LOOP ? replay->current->last_frame : NULL;
    if (tag == TAG_THREAD) {
        take_thread(replay);
    } else if (tag == TAG_MODULE) {
        take_module(replay);
    } else if (tag == TAG_ALLOCATE) {
        allocation.address = take_word(replay);
        allocation.size = take_word(replay);
        allocation.previous = take_word(replay);
        if (visitor->allocate && !replay->damaged)
            visitor->allocate(visitor->context, &allocation);
    } else if (tag == TAG_FREE) {
        allocation.address = take_word(replay);
        if (visitor->release && !replay->damaged)
            visitor->release(visitor->context, allocation.address);
    } else if (tag == TAG_UNKNOWN_JUMP) {
        replay->counts.unknown_jumps++;
    } else if (tag >= TAG_SKIP_LOOP && tag <= TAG_UNWATCHED) {
        take_mark(replay, (enum log_tag)tag);
    } else {
        replay->damaged = true;
    }
}

static void visit_access(struct replay *replay, const struct operation *operation, uint64_t address)
{
    replay->counts.accesses += operation->code == OPERATION_MODIFY ? 2 : 1;
    replay->visitor.access(replay->visitor.context, operation, address);
}

static void visit_lanes(struct replay *replay, const struct operation *operation, uint64_t address)
{
    const struct lanes *lanes = &operation->lanes;
    const char *mask = take_bytes(replay, operation_logged_size(operation));
    if (!mask)
        return;
    replay->counts.probes++;
    const char *indexes = mask + lanes_mask_size(operation);
    uint64_t selected = 0;
    for (size_t lane = 0; lane < lanes->count; lane++) {
        if (lanes->mask == MASK_SIGNS ? !(mask[(lane + 1) * operation->width - 1] & 0x80)
                                      : !(mask[lane / 8] >> lane % 8 & 1))
            continue;
        uint64_t offset = (lanes->mask == MASK_PACKED ? selected++ : lane) * operation->width;
        if (lanes->index_width) {
            const uint64_t index =
                number_at(indexes + lane * lanes->index_width, lanes->index_width);
            offset = (uint64_t)signed_of(index, lanes->index_width) * operation->scale;
        }
        visit_access(replay, operation, address + offset);
    }
}

static void visit_string(struct replay *replay, const struct operation *operation, uint64_t count)
{
    const uint64_t *registers = replay->current->registers;
    const struct replay_string string = {operation, registers[REGISTER_RDI],
                                         registers[REGISTER_RSI], count};
    if (!string_is_by_library(&string))
        replay->counts.accesses += count * (operation_has_source(operation) ? 2 : 1);
    if (count)
        replay->visitor.string(replay->visitor.context, &string);
}

static void run_block(struct replay *replay, const struct skeleton_block *block)
{
    uint64_t *registers = replay->current->registers;
    if (block->tag)
        take_tag(replay, block->tag);
    if (replay->damaged)
        return;
    replay->counts.blocks++;
    replay->counts.instructions += block->instructions;
    replay->visitor.block(replay->visitor.context, block);
    for (uint32_t at = 0; at < block->operations.count; at++) {
        const struct operation *operation =
            &replay->skeleton->operations.items[block->operations.first + at];
        const uint64_t left = registers[operation->left];
        const uint64_t operand =
            registers[operation->right] * operation->scale + operation->constant;
        if (operation->code <= OPERATION_EXTEND) {
            registers[operation->target] = operation_result(operation, left, operand);
        } else if (operation->code == OPERATION_COMPARE) {
            registers[REGISTER_COMPARED] = left;
            registers[REGISTER_COMPARED_TO] = operand;
        } else if (operation->code == OPERATION_LOGGED) {
            replay->counts.probes++;
            registers[operation->target] =
                operation->width == 8 ? take_word(replay) : take_number(replay, sizeof(uint32_t));
        } else if (operation->code <= OPERATION_MODIFY) {
            visit_access(replay, operation, left + operand);
        } else if (operation->code <= OPERATION_LIBRARY_COPY) {
            visit_string(replay, operation, operand);
        } else if (operation->code >= OPERATION_READ_LANES) {
            visit_lanes(replay, operation, left + operand);
        } else if (replay->visitor.pointer_escape) {
            replay->visitor.pointer_escape(replay->visitor.context, left);
        }
    }
}

/* Tries to replay the loop whose header is next in closed form. */
static bool run_loop(struct replay *replay)
{
    const struct skeleton *skeleton = replay->skeleton;
    struct stream *stream = replay->current;
    const struct skeleton_block *header = stream->block;
    if (header->tag || header->loop == SKELETON_NONE || !replay->visitor.run ||
        &skeleton->blocks.items[skeleton->loops.items[header->loop].header] != header)
        return false;
    struct loop_history *history = &replay->histories[header->loop];
    if (history->pause) {
        history->pause--;
        return false;
    }
    struct linear_run *run = &replay->run;
    if (!linear_solve(skeleton, header, history, stream->registers, run))
        return false;
    replay->counts.blocks += run->trips * run->path.count;
    replay->counts.instructions += run->trips * run->instructions;
    vec_each (const struct linear_access, access, &run->accesses)
        replay->counts.accesses +=
            run->trips * (access->operation->code == OPERATION_MODIFY ? 2 : 1);
    replay->visitor.run(replay->visitor.context, run);
    stream->block = vec_last(&run->path)->block;
    return true;
}

static bool skips_loop_next(const struct replay *replay)
{
    return replay->rest.length >= TAG_SIZE + sizeof(uint64_t) &&
           number_at(replay->rest.data, TAG_SIZE) == 2 * TAG_SKIP_LOOP;
}

static bool next_tag_means_taken(struct replay *replay, const struct skeleton_block *block)
{
    if (replay->rest.length < TAG_SIZE)
        return false;
    uint64_t next = number_at(replay->rest.data, TAG_SIZE);
    if (skips_loop_next(replay)) {
        const uint64_t header = number_at(replay->rest.data + TAG_SIZE, sizeof header);
        if (header < replay->skeleton->blocks.count)
            next = 2 * (uint64_t)replay->skeleton->blocks.items[header].tag;
    }
    for (uint32_t at = 0; at < block->taken_tags.count; at++)
        if (2 * (uint64_t)replay->skeleton->taken_tags.items[block->taken_tags.first + at] == next)
            return true;
    return false;
}

/* Each of these three moves the stream on by one phase, or returns false if it needs more log. */

static bool advance_block(struct replay *replay, struct stream *stream)
{
    if (stream->block->tag && (!replay->rest.length || skips_loop_next(replay)))
        return false;
    if (replay->visitor.keep_going && replay->counts.blocks >= replay->next_poll) {
        replay->next_poll = replay->counts.blocks + BLOCKS_PER_POLL;
        replay->damaged = !replay->visitor.keep_going(replay->visitor.context);
    }
    if (!run_loop(replay))
        run_block(replay, stream->block);
    stream->phase = stream->block->ending >= END_CALL ? OUTSIDE : BEFORE_BRANCH;
    return true;
}

static bool advance_branch(struct replay *replay, struct stream *stream)
{
    const struct skeleton_block *block = stream->block;
    bool taken = false;
    if (block->ending == END_COMPUTED)
        taken = condition_holds(block, stream->registers[REGISTER_COMPARED],
                                stream->registers[REGISTER_COMPARED_TO]);
    else if (block->ending == END_LOGGED && replay->rest.length)
        taken = next_tag_means_taken(replay, block);
    else if (block->ending == END_LOGGED)
        return false;
    stream->edge = &block->edges[taken];
    stream->phase = ON_EDGE;
    return true;
}

static bool advance_edge(struct replay *replay, struct stream *stream)
{
    const struct skeleton_edge *edge = stream->edge;
    if (edge->tag) {
        if (!replay->rest.length)
            return false;
        take_tag(replay, edge->tag);
        take_registers(replay, edge->registers);
        replay->counts.branch_tags += !edge->registers;
    }
    stream->block = &replay->skeleton->blocks.items[edge->block];
    stream->phase = BEFORE_BLOCK;
    return true;
}

static bool advance(struct replay *replay, struct stream *stream)
{
    switch (stream->phase) {
    case BEFORE_BLOCK:
        return advance_block(replay, stream);
    case BEFORE_BRANCH:
        return advance_branch(replay, stream);
    case ON_EDGE:
        return advance_edge(replay, stream);
    default:
        return false;
    }
}

struct replay *replay_create(const struct skeleton *skeleton, const struct replay_visitor *visitor)
{
    struct replay *replay = NEW(struct replay);
    replay->skeleton = skeleton;
    replay->visitor = *visitor;
    replay->biases = NEW_ARRAY(uint64_t, skeleton->modules.count);
    replay->histories = NEW_ARRAY(struct loop_history, skeleton->loops.count);
    return replay;
}

void replay_finish(struct replay *replay)
{
    while (replay->current && !replay->damaged && advance(replay, replay->current))
        continue;
}

static bool starts_thread(struct slice records)
{
    return records.length >= TAG_SIZE && number_at(records.data, TAG_SIZE) == 2 * TAG_THREAD;
}

bool replay_feed(struct replay *replay, uint32_t number, struct slice records)
{
    /* The program continued, so first advance the previous stream as far as is computable. */
    replay_finish(replay);
    if (starts_thread(records)) {
        if (!replay->streams[number])
            replay->streams[number] = NEW(struct stream);
        replay->current = replay->streams[number];
        replay->current->phase = OUTSIDE;
    } else if (!replay->streams[number]) {
        return false;
    } else if (replay->current != replay->streams[number]) {
        replay->current = replay->streams[number];
        visit_thread(replay);
    }

    replay->rest = records;
    replay->counts.log_bytes += records.length;
    while (replay->rest.length && !replay->damaged) {
        if (advance(replay, replay->current))
            continue;
        if (replay->rest.data[0] & 1)
            take_entry_point(replay);
        else
            take_runtime_record(replay);
    }
    return !replay->damaged;
}

const struct replay_counts *replay_counts(const struct replay *replay)
{
    return &replay->counts;
}

void replay_free(struct replay *replay)
{
    for (size_t at = 0; at < MOST_STREAMS; at++)
        free(replay->streams[at]);
    linear_run_free(&replay->run);
    free(replay->histories);
    free(replay->biases);
    free(replay);
}
