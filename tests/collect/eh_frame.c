/* The reader of .eh_frame against readelf, on libraries that others have compiled. */
#include <inttypes.h>

#include "collect/x86/frames.h"
#include "tests/support/test.h"

/* The C library has signal frames and hand-written CFI, and the C++ library has LSDAs. */
static const char *const libraries[] = {"libc.so.6", "libstdc++.so.6"};

/* An instruction as readelf prints it, without register names and expressions. */
static void print_instruction(struct bytes *out, const struct cfa_instruction *instruction,
                              const struct cie *cie)
{
    static const char *const formats[] = {
        [DW_CFA_nop] = "nop",
        [DW_CFA_advance_loc] = "advance_loc: %a",
        [DW_CFA_advance_loc1] = "advance_loc1: %a",
        [DW_CFA_advance_loc2] = "advance_loc2: %a",
        [DW_CFA_advance_loc4] = "advance_loc4: %a",
        [DW_CFA_offset] = "offset: %c at cfa%f",
        [DW_CFA_offset_extended] = "offset_extended: %c at cfa%f",
        [DW_CFA_offset_extended_sf] = "offset_extended_sf: %c at cfa%f",
        [DW_CFA_restore] = "restore: %c",
        [DW_CFA_restore_extended] = "restore_extended: %c",
        [DW_CFA_undefined] = "undefined: %c",
        [DW_CFA_same_value] = "same_value: %c",
        [DW_CFA_register] = "register: %c in r%o",
        [DW_CFA_remember_state] = "remember_state",
        [DW_CFA_restore_state] = "restore_state",
        [DW_CFA_def_cfa] = "def_cfa: %c ofs %o",
        [DW_CFA_def_cfa_register] = "def_cfa_register: %c",
        [DW_CFA_def_cfa_offset] = "def_cfa_offset: %o",
        [DW_CFA_def_cfa_expression] = "def_cfa_expression",
        [DW_CFA_expression] = "expression: %c",
        [DW_CFA_GNU_args_size] = "GNU_args_size: %o",
    };
    ck_assert_msg(formats[instruction->opcode], "opcode %#x", instruction->opcode);
    bytes_printf(out, "DW_CFA_");
    for (const char *next = formats[instruction->opcode]; *next; next++) {
        if (*next != '%')
            bytes_printf(out, "%c", *next);
        else if (*++next == 'a')
            bytes_printf(out, "%" PRIu64, instruction->advance);
        else if (*next == 'c')
            bytes_printf(out, "r%" PRIu64, instruction->column);
        else if (*next == 'o')
            bytes_printf(out, "%" PRId64, instruction->operand);
        else
            bytes_printf(out, "%+" PRId64, instruction->operand * cie->data_alignment);
    }
    bytes_printf(out, "\n");
}

static void print_instructions(struct bytes *out, struct slice rest, const struct cie *cie)
{
    for (struct cfa_instruction instruction; rest.length;) {
        if (!eh_take_instruction(&rest, &instruction))
            ck_abort_msg("cannot decode opcode %#x", instruction.opcode);
        print_instruction(out, &instruction, cie);
    }
}

static struct eh_cursor cursor_at(const struct image *image, uint64_t address)
{
    const struct slice bytes = image_bytes(image, address);
    return (struct eh_cursor){bytes, address + bytes.length, false};
}

static void print_entry(struct bytes *out, const struct image *image, struct eh_entry entry,
                        uint64_t section)
{
    struct eh_cursor at_cie = cursor_at(image, entry.cie);
    struct cie cie;
    struct fde fde;
    ck_assert(eh_read_cie(entry.cie ? eh_take_entry(&at_cie).body : entry.body, &cie));
    if (entry.cie) {
        ck_assert(eh_read_fde(entry.body, &cie, &fde));
        bytes_printf(out, "cie=%08" PRIx64 " pc=%016" PRIx64 "..%016" PRIx64 "\n",
                     entry.cie - section, fde.start, fde.start + fde.size);
    } else {
        bytes_printf(out, "Augmentation: \"z%s%sR%s\"\n", cie.personality ? "P" : "",
                     cie.lsda_encoding == DW_EH_PE_omit ? "" : "L", cie.is_signal_frame ? "S" : "");
        bytes_printf(out,
                     "Data alignment factor: %" PRId64 "\nReturn address column: %" PRIu64 "\n",
                     cie.data_alignment, cie.return_column);
    }
    print_instructions(out, entry.cie ? fde.instructions : cie.instructions, &cie);
}

static const char *shell(const char *command, const char *argument)
{
    return output_of(run_program(WORDS("sh", "-c", command, argument), slice_of("")));
}

TABLE_TEST(every_entry_is_read_as_readelf_reads_it, libraries)
{
#ifndef __x86_64__
    skip("it reads x86-64 libraries");
#endif
    require_program("readelf");
    const char *path = shell("printf %s \"$(cc -print-file-name=$0)\"", libraries[row]);
    require_tool(libraries[row], path[0] == '/');
    const char *expected =
        shell("LC_ALL=C readelf --debug-dump=frames --debug-dump=no-follow-links \"$0\" | sed -nE '"
              "s/ \\(DW_OP.*//; s/ \\([^)]*\\)//g; s/ to [0-9a-f]+$//; s/.* FDE //; s/: +/: /; "
              "s/^ +//; /^(cie=|DW_CFA|Augmentation:|Data align|Return address)/p'",
              path);
    const uint64_t section = strtoull(
        shell("readelf -SW \"$0\" | sed -nE 's/.* \\.eh_frame +[A-Z0-9_]+ +//p'", path), NULL, 16);

    struct image image;
    ck_assert(image_open(&image, path, &(struct error){0}));
    struct bytes out = {0};
    size_t fde_count = 0;
    struct eh_cursor cursor = cursor_at(&image, section);
    for (struct eh_entry entry; !(entry = eh_take_entry(&cursor)).body.failed;) {
        print_entry(&out, &image, entry, section);
        fde_count += entry.cie != 0;
    }
    const char *actual = bytes_string(&out);
    size_t same = 0;
    while (actual[same] && actual[same] == expected[same])
        same++;
    ck_assert_msg(actual[same] == expected[same], "read:\n%.200s\nreadelf:\n%.200s", actual + same,
                  expected + same);
    ck_assert_uint_gt(fde_count, 1000);

    /* The rewriter finds the same FDEs through .eh_frame_hdr, and refuses only signal frames. */
    frame_list frames = frames_read(&image);
    ck_assert_uint_eq(frames.count, fde_count);
    vec_each (const struct frame, frame, &frames)
        ck_assert(frame->code.start == frame->fde.start &&
                  frame->is_supported != frame->cie.is_signal_frame);
    frames_free(&frames);
    bytes_free(&out);
    image_close(&image);
}
