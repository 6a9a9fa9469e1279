#include "base/worker.h"

#include "tests/support/test.h"

enum {
    OWNERS = 5,
    ROUNDS = 2000
};

/* Each task gives one to a worker of its own, as a translation does to a spool. */
struct stage {
    struct worker *worker;
    struct stage *next;
    uint64_t given;
    uint64_t folded;
};

static void give(struct stage *stage, uint64_t number);

static void fold(void *subject)
{
    struct stage *stage = subject;
    stage->folded = stage->folded * 31 + stage->given;
    if (stage->next)
        give(stage->next, stage->given);
}

static void give(struct stage *stage, uint64_t number)
{
    worker_wait(stage->worker);
    stage->given = number;
    worker_give(stage->worker, fold, stage);
}

static const unsigned threads[] = {0, 1, 3, 20};

TABLE_TEST(each_worker_does_all_its_tasks_in_order, threads)
{
    workers_allow(threads[row]);
    struct stage stages[3 * OWNERS];
    for (size_t at = 0; at < COUNT_OF(stages); at++)
        stages[at] = (struct stage){worker_hire(), at % 3 < 2 ? &stages[at + 1] : NULL};
    uint64_t expected = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        expected = expected * 31 + round;
        for (size_t owner = 0; owner < OWNERS; owner++)
            give(&stages[3 * owner], round);
    }
    for (size_t at = 0; at < COUNT_OF(stages); at++) {
        worker_dismiss(stages[at].worker);
        ck_assert_uint_eq(stages[at].folded, expected);
    }
    workers_allow(0);
}
