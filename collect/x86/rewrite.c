#include "collect/x86/rewrite.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "collect/x86/checkpoints.h"
#include "collect/x86/segment.h"

enum {
    PAGE = 4096
};

static uint64_t page_above(uint64_t address)
{
    return (address + PAGE - 1) / PAGE * PAGE;
}

static void note_moves(struct segment *segment, const struct function *function,
                       const struct skeleton *skeleton)
{
    uint32_t number = function->first_block;
    vec_each (const struct block, block, &function->blocks) {
        for (uint32_t at = 0; at < block->count; at++) {
            const struct step *step = &function->steps.items[block->first + at];
            vec_push(&segment->moved->instructions,
                     (struct moved_instruction){
                         {step->moved, step->moved_end},
                         step->copy,
                         block->moved,
                         number,
                         (uint32_t)(step->insn.address - skeleton->blocks.items[number].address)});
        }
        number++;
    }
}

static void move_functions(struct segment *segment, uint32_t module, struct skeleton *skeleton)
{
    const bool has_gaps = segment->choice->has_gaps;
    vec_each (const struct part, part, segment->parts) {
        if (part->leader != part)
            continue;
        struct function function;
        const bool traced = function_analyse(&function, segment->image, part, has_gaps);
        describe_function(&function, module, skeleton);
        for (enum copy copy = 0; traced && copy <= (has_gaps ? COPY_COUNTING : COPY_LOGGING);
             copy++) {
            move_function(segment, &function, copy);
            unwind_describe(segment, &function);
            note_moves(segment, &function, skeleton);
        }
        if (traced && has_gaps)
            checkpoints_list_blocks(segment, &function);
        function_free(&function);
    }
    for (enum copy copy = 0; copy < COPY_COUNT; copy++) {
        vec_each (const struct reference, call, &segment->calls[copy]) {
            const uint64_t moved = map_get(&segment->moved_entries[copy], call->target);
            assembler_set_target(&segment->code, call->place, moved ? moved : call->target);
        }
    }
}

static void fill_segment(struct segment *segment, const frame_list *frames, uint32_t module,
                         struct skeleton *skeleton)
{
    struct assembler *code = &segment->code;
    struct moved_code_head head = {.magic = MOVED_CODE_MAGIC,
                                   .module = module,
                                   .first_block = (uint32_t)skeleton->blocks.count};
    bytes_append(&code->out, (struct slice){(const char *)&head, sizeof head});
    move_thread_check(segment);
    move_functions(segment, module, skeleton);
    unwind_index(segment, frames);

    assemble_alignment(code, sizeof(uint64_t));
    head.diversions = assembler_here(code);
    head.diversion_count = segment->diversions.count;
    vec_each (const struct diversion, diversion, &segment->diversions)
        bytes_append(&code->out, (struct slice){(const char *)diversion, sizeof *diversion});
    head.blocks = assembler_here(code);
    head.block_count = (uint32_t)segment->blocks.count;
    vec_each (const struct moved_block, block, &segment->blocks)
        bytes_append(&code->out, (struct slice){(const char *)block, sizeof *block});
    memcpy(code->out.data, &head, sizeof head);
    assembler_set_distance(code, segment->module_size_place, segment->image->loaded.start,
                           assembler_here(code));
}

/* The program header table cannot grow in place, so the new segment replaces a PT_NOTE. */
static bool list_segment(const struct segment *segment, struct bytes *file)
{
    const struct image *image = segment->image;
    const Elf64_Phdr *note = image_segment(image, PT_NOTE);
    if (!note)
        return false;
    const uint64_t origin = segment->code.origin;
    const Elf64_Phdr added = {.p_type = PT_LOAD,
                              .p_flags = PF_R | PF_X,
                              .p_offset = file->length,
                              .p_vaddr = origin,
                              .p_paddr = origin,
                              .p_filesz = segment->code.out.length,
                              .p_memsz = segment->code.out.length,
                              .p_align = PAGE};
    char *row = file->data + image->header.e_phoff;
    vec_each (const Elf64_Phdr, old, &image->segments) {
        Elf64_Phdr kept = *old;
        if (kept.p_type == PT_GNU_EH_FRAME && segment->frame_index.end) {
            kept.p_vaddr = kept.p_paddr = segment->frame_index.start;
            kept.p_offset = added.p_offset + (kept.p_vaddr - origin);
            kept.p_filesz = kept.p_memsz = segment->frame_index.end - kept.p_vaddr;
        }
        if (old != note)
            row = mempcpy(row, &kept, sizeof kept);
    }
    memcpy(row, &added, sizeof added);
    return true;
}

static bool write_copy(const struct segment *segment, const char *path, const char *copy,
                       struct error *error)
{
    struct bytes file = {0};
    bytes_assign(&file, bytes_slice(&segment->image->file));
    while (file.length % PAGE)
        bytes_append_byte(&file, 0);
    if (segment->code.out_of_reach) {
        error_set(error, "the code and static data of %s span more than 2 GiB", path);
    } else if (!segment->diversions.count) {
        error_set(error, "%s has no function that can be traced", path);
    } else if (!list_segment(segment, &file)) {
        error_set(error, "%s has no room for another segment; link it with --build-id", path);
    } else {
        const int descriptor = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU);
        const bool written = descriptor >= 0 && file_write_all(descriptor, bytes_slice(&file)) &&
                             file_write_all(descriptor, bytes_slice(&segment->code.out));
        if (descriptor < 0 || close(descriptor) != 0 || !written)
            error_set_errno(error, "cannot write %s", copy);
    }
    bytes_free(&file);
    return !error->failed;
}

bool rewrite(const struct image *image, const char *path, const char *copy,
             const struct rewrite_choice *choice, struct skeleton *skeleton,
             struct moved_module *moved, struct error *error)
{
    frame_list frames = frames_read(image);
    part_list parts = parts_find(image, &frames);
    struct segment segment = {.image = image,
                              .parts = &parts,
                              .moved = moved,
                              .choice = choice,
                              .code.origin = page_above(image->loaded.end)};
    vec_push(&skeleton->modules, (struct skeleton_module){
                                     .path = intern_add(&skeleton->strings, slice_of(path)),
                                     .start = image->loaded.start,
                                     .end = image->loaded.end,
                                 });
    fill_segment(&segment, &frames, (uint32_t)skeleton->modules.count - 1, skeleton);
    const bool written = write_copy(&segment, path, copy, error);

    bytes_free(&segment.code.out);
    for (enum copy at = 0; at < COPY_COUNT; at++) {
        map_free(&segment.moved_entries[at]);
        vec_free(&segment.calls[at]);
    }
    vec_free(&segment.blocks);
    vec_free(&segment.diversions);
    vec_free(&segment.frames);
    vec_free(&parts);
    frames_free(&frames);
    return written;
}
