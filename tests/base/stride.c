/* The bytes of a stride that accesses cover, against a map of every byte. */
#include "base/stride.h"

#include "base/hash.h"
#include "tests/support/test.h"

TEST(covered_bytes_equal_those_marked_one_by_one)
{
    for (uint64_t seed = 0; seed < 2000; seed++) {
        const int64_t stride = (int64_t)(seed % 40 + 1);
        struct stride_access accesses[5];
        const size_t count = seed / 40 % COUNT_OF(accesses) + 1;
        uint64_t marked = 0;
        for (size_t at = 0; at < count; at++) {
            const uint64_t random = hash_word(hash_word(1, seed), at);
            accesses[at] = (struct stride_access){(int64_t)(random % 200) - 100, random >> 60};
            for (int64_t byte = 0; byte < (int64_t)accesses[at].width; byte++)
                marked |= UINT64_C(1) << (accesses[at].offset + byte + 100 * stride) % stride;
        }
        ck_assert_int_eq(stride_covered_bytes(accesses, count, (uint64_t)stride),
                         __builtin_popcountll(marked));
    }
}
