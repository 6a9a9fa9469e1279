/* The signals that end processes. */
#ifndef BASE_SIGNAL_NAME_H
#define BASE_SIGNAL_NAME_H

#include "base/number.h"

/* "SIGSEGV"; or "signal 40" for one without a name. */
struct label signal_name(uint64_t number);

/* Whether users, launchers and batch systems send it to end a process that has done no wrong. */
bool signal_is_request(uint64_t number);

#endif
