/* A file's FDEs, as .eh_frame_hdr lists them, each with its CIE and its LSDA (exception table). */
#ifndef COLLECT_X86_FRAMES_H
#define COLLECT_X86_FRAMES_H

#include "collect/unwind/eh_frame.h"
#include "collect/x86/image.h"

/* A row of an LSDA: what happens to an exception that is thrown in `code`. */
struct call_site {
    struct address_range code;
    uint64_t landing_pad; /* or 0 */
    uint64_t action;      /* the address of its first action record, or 0 */
};

/* How to unwind one range of code. */
struct frame {
    struct address_range code;
    uint64_t address;  /* of its FDE */
    bool is_supported; /* if not, the rest is invalid */
    struct cie cie;
    struct fde fde;

    /* From the LSDA, if `fde.lsda` is set */
    uint8_t type_encoding;
    uint64_t types; /* the end of the type table, unless its encoding is DW_EH_PE_omit */
    VEC(struct call_site) call_sites;
};

typedef VEC(struct frame) frame_list;

/* In the order of .eh_frame_hdr, which is by address. */
frame_list frames_read(const struct image *image);

void frames_free(frame_list *frames);

/* Whether the code starts with the CIE's initial rules, as a function does and a cold part may not.
 */
bool frame_starts_function(const struct frame *frame);

#endif
