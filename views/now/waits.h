/* What each process was doing when it was last heard of, whom it waited for, and any deadlock. */
#ifndef VIEWS_NOW_WAITS_H
#define VIEWS_NOW_WAITS_H

#include "base/bytes.h"
#include "store/model.h"

typedef VEC(const struct awaited_peer *) peer_list;
typedef VEC(uint64_t) rank_list;

struct waiter {
    const struct thread_state *state; /* of the thread that says most about it; or NULL */
    peer_list peers;                  /* of that thread */
    uint32_t gathering;               /* of its collective: a row of `absentees` + 1, or 0 */
    bool is_awaited;                  /* by another, while it waits for none */
    bool is_stuck;                    /* in a deadlock, or behind one */
    bool is_in_cycle;
};

struct waits {
    struct waiter *of_process;
    size_t count;
    VEC(rank_list) absentees; /* the ranks that have not reached a collective, in order */
    VEC(process_id) cycle;    /* each waits for the next, and the last for the first */
};

/* Free the result. */
struct waits waits_compute(const struct model *model);
void waits_free(struct waits *waits);

/* Appends "Deadlock: rank 3 waits for rank 4, which waits for rank 3." and a newline, if so. */
void waits_append_deadlock(const struct model *model, const struct waits *waits, struct bytes *out);

struct json_writer;

/* Writes the member "deadlock": the ranks of the cycle, or null. */
void waits_put_deadlock(const struct model *model, const struct waits *waits,
                        struct json_writer *json);

#endif
