/* When a wait for a message is too long to be its transfer. */
#ifndef BASE_SETTLING_H
#define BASE_SETTLING_H

#include <stdbool.h>
#include <stdint.h>

/* It allows two seconds, and a rate of 10 MB/s, which is far below that of any network. */
static inline bool messages_have_settled(uint64_t nanoseconds, uint64_t bytes)
{
    return (double)nanoseconds >= 2e9 + 100 * (double)bytes;
}

#endif
