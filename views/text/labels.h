/* Labels for things in a store, shared so that reports and panes use the same words. */
#ifndef VIEWS_TEXT_LABELS_H
#define VIEWS_TEXT_LABELS_H

#include "base/bytes.h"
#include "base/number.h"
#include "store/model.h"

/* A name without C++ return type, template arguments and parameters, in at most `width` bytes. */
struct label label_short_name(const char *name, size_t width);

/* The same for a GPU's kernel, which keeps what tells it apart: see base/symbols/kernel_names.h. */
struct label label_kernel(const char *name, size_t width);

/*
 * Drops leading qualifiers, as in "aten::mm", until a name fits in `width` cells or has none. A
 * file:line that does not fit keeps its line: "lul~:190".
 */
struct label label_tail(struct label name, int width);

/* A short name for a scope, which names its function unless it is one: "for j in laplace". */
struct label label_in_function(const char *name, const char *function, size_t width);

/* Drops a path's outer folders, and then its first letters, until it fits: ".../run/out.dat". */
struct label label_path(const char *path, int width);

/* "stencil.c:35"; without the line if that is 0. */
struct label label_file_line(const char *file, uint64_t line);

/* The same for a site; empty if it has no file. */
struct label label_location(const struct model *model, site_id site);

/* A site's short name. */
struct label label_site(const struct model *model, site_id site);

/* label_in_function() for a site. */
struct label label_scope(const struct model *model, site_id site);

struct label label_buffer(const struct model *model, buffer_id buffer);

/* The rank that has a buffer, if the trace has several; else UNKNOWN. */
uint64_t buffer_rank(const struct model *model, buffer_id buffer);

/* label_tail() of the name, prefixed with that rank, since all ranks use one name: "r3 u". */
struct label label_buffer_within(const struct model *model, buffer_id buffer, int width);

/* "8.0 KiB ×4", or "32.0 KiB in 4 blocks" where they differ. */
struct label label_buffer_size(const struct model *model, buffer_id buffer, bool utf8);

/* "strided, 256 B"; a static source's subset; or nothing. */
struct label label_pattern(const struct model *model, pattern_id pattern);

/* The function that makes an access, or else its scope. */
struct label label_accessor(const struct model *model, pattern_id pattern);

/* Appends rising numbers as "0-2,5", in at most `most` ranges, and returns how many it has named.
 */
size_t append_ranges(const uint64_t *numbers, size_t count, size_t most, struct bytes *out);

/* "rank 3", or else the process's name. */
struct label label_process(const struct model *model, process_id process);

/* "rank 3 gpu:0", or "gpu:0". */
struct label label_device(const struct model *model, track_id stream);

/* "heap" or "gpu:0", after its process where another space has the same name. */
struct label label_space(const struct model *model, space_id space);

/* The same beside its footprint, which may include static arrays: "heap + static". */
struct label label_footprint(const struct model *model, space_id space);

/* An amount of the store's clock: "1.25 ms", "3,600 instructions". */
struct label label_time(const struct model *model, uint64_t time);

/* The same for a narrow column: "1.25 ms", "3.6k". */
struct label label_short_time(const struct model *model, uint64_t time);

/* "8 B", "-2.0 KiB". */
struct label label_stride(int64_t stride);

/* Caveats on the whole trace, such as "event order, not time" and "first visits only". */
enum {
    MAX_CAVEATS = 8
};
size_t label_caveats(const struct model *model, const char *caveats[MAX_CAVEATS]);

/* Each says what the source lacks and which collector would supply it; NULL if it lacks nothing. */
const char *label_missing_allocations(const struct model *model);
const char *label_missing_accesses(const struct model *model);
const char *label_missing_dataflow(const struct model *model);
const char *label_missing_classes(const struct model *model);

#endif
