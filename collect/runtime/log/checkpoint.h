/* What the writer asks of the parts that keep totals: of blocks, of calls and of the RSS. */
#ifndef COLLECT_RUNTIME_LOG_CHECKPOINT_H
#define COLLECT_RUNTIME_LOG_CHECKPOINT_H

#include "collect/runtime/log/queue.h"

enum checkpoint {
    CHECKPOINT_TICK,     /* report what is not in the log yet, if the tail's rate allows */
    CHECKPOINT_FINAL,    /* the same at any rate, since the process may end */
    CHECKPOINT_PERIODIC, /* the same, and repeat all since the last such in QUEUE_PERIODIC */
    CHECKPOINT_NEW_SLOT /* finish the old slot, and repeat all since the last periodic in the new */
};

#endif
