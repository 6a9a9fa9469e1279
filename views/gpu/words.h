/* The figures of GPUs in words, for the report, the summary, the findings and the pane. */
#ifndef VIEWS_GPU_WORDS_H
#define VIEWS_GPU_WORDS_H

#include "base/bytes.h"
#include "base/number.h"
#include "views/gpu/gpu.h"

/* The name in reports, which never changes: "launch". */
const char *idle_cause_name(enum idle_cause cause);

/* All devices added up, from 0 to the sum of their spans. */
struct gpu_use gpu_total(const struct gpu_figures *figures);

/* In bytes a second; UNKNOWN if no copy states its size. */
uint64_t gpu_bandwidth(const struct gpu_use *use, enum copy_route route);

struct label label_share(uint64_t part, uint64_t whole);

/* Appends the sum of at most 64 times and their shares, the largest first: "5 ms: a 80%, b 20%". */
void append_shares(const uint64_t *parts, const char *const *names, size_t count,
                   struct bytes *out);

/* "gpu:0", with its rank or, where that does not tell it from the others, its process. */
struct label gpu_label(const struct model *model, const struct gpu_figures *figures,
                       const struct gpu_use *use);

/* What the host does in a row of `idles`, or else why it is not to blame. */
struct label gpu_idle_label(const struct model *model, const struct gpu_charge *idle);

/* Why a list of launches, or of the figures' devices, causes or gaps, is empty. */
const char *gpu_missing_rows(const struct model *model, bool of_launches,
                             const struct gpu_figures *figures);

/* Appends a line each on how busy the devices are, why they idle, their communication and their
 * copies, where there is something to say. */
void gpu_append_sentences(const struct model *model, const struct gpu_figures *figures,
                          struct bytes *out);

#endif
