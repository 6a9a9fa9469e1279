/*
 * All live blocks of the process, and the exact peak of each space.
 *
 * While a thread only counts, its blocks are held back from the log. Of those that one place
 * allocates, a crowd, the first is logged and takes the accesses of all. The others are counted if
 * they are freed soon, and logged late if they outlive the summary or are part of a peak.
 */
#ifndef COLLECT_RUNTIME_TRACE_LEDGER_H
#define COLLECT_RUNTIME_TRACE_LEDGER_H

#include "collect/runtime/runtime.h"
#include "collect/runtime/trace/interface.h"
#include "collect/runtime/trace/treap.h"

struct crowd {
    struct crowd *next; /* of the same node */
    struct trace_point *point;
    uint64_t node_number;
    enum trace_space space;

    /* Under the ledger's lock, and of the open summary */
    struct crowd *next_in_summary;
    struct block *first;
    uint64_t unlogged_count;
    uint64_t unlogged_bytes;
};

struct block {
    struct stretch stretch;
    uint64_t serial; /* 0 once it is dead */
    struct crowd *crowd;
    enum trace_space space;
    uint32_t stream;
    uint32_t holders; /* while it has any, its memory is not reused */
    bool is_logged;
    bool is_foreign; /* code that is not instrumented allocated it, and may use it at any time */
    uint64_t birth;
    uint64_t death;
    uint64_t first_use; /* of the accesses that another block took; 0 if there were none */
    uint64_t last_use;
    struct block *next; /* among those that are held back, or spare */
    struct block *previous;
};

/* What an address lies in: a block, or a gap between blocks. It holds while the serials agree. */
struct sighting {
    uint64_t start;
    uint64_t size;
    const volatile uint64_t *present_serial;
    uint64_t serial;
    struct block *block; /* NULL for a gap */
};

static inline bool sighting_covers(const struct sighting *sighting, uint64_t address)
{
    return address - sighting->start < sighting->size &&
           *sighting->present_serial == sighting->serial;
}

struct birth {
    enum trace_space space;
    uint64_t address;
    uint64_t size;
    uint64_t former;     /* the address that it is resized from, or 0 */
    struct crowd *crowd; /* may be NULL */
    bool is_foreign;
    struct crowd **summary; /* the crowds of the thread's open summary; NULL in detail */
};

/* All run inside the runtime. `clock` is the thread's latest time, which they advance. */

void ledger_begin(struct thread *thread, uint64_t *clock, const struct birth *birth);

/* Ends the block that starts at an address, if there is one. */
void ledger_end(struct thread *thread, uint64_t *clock, uint64_t address);

struct sighting ledger_find(uint64_t address);

/* Whether any block may lie at an address. It takes no lock. */
bool ledger_may_hold(uint64_t address);

/*
 * The logged block that takes the accesses to a sighted one, held for the caller; or NULL if that
 * has died meanwhile. Unless `shares`, it is the sighted one itself.
 */
struct block *ledger_hold_taker(struct thread *thread, const struct sighting *sighting,
                                bool shares);
void ledger_release(struct block *block);

/* Logs all that is held back, and empties a list of crowds. */
void ledger_settle(struct thread *thread, struct crowd **summary);

/* As the process ends: logs the uses of live blocks that no other record tells. */
void ledger_finish(struct thread *thread, uint64_t now);

/* In the child of a fork, which starts without blocks. */
void ledger_forget(void);

#endif
