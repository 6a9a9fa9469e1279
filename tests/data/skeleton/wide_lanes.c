/* AVX-512's masks, gathers and scatters. It prints "none" on a processor without them. */
#include <immintrin.h>
#include <stdio.h>

double table[256];
char letters[128];

__attribute__((noinline, target("avx512f,avx512bw"))) static double use_lanes(__mmask8 mask)
{
    const __m256i indexes = _mm256_set_epi32(70, 60, 50, 40, 30, 20, 10, 0);
    __m512d sum = _mm512_maskz_loadu_pd(mask, table);
    sum = _mm512_mask_i32gather_pd(sum, mask, indexes, table, 8);
    _mm512_mask_i32scatter_pd(table + 100, mask, indexes, sum, 8);
    _mm512_mask_compressstoreu_pd(table + 200, mask, sum);
    _mm512_mask_storeu_epi8(letters, (__mmask64)mask << 40, _mm512_castpd_si512(sum));
    return sum[0];
}

int main(int argc, char **argv)
{
    (void)argv;
    if (__builtin_cpu_supports("avx512bw"))
        printf("%g\n", use_lanes((__mmask8)(0x24 + argc)));
    else
        puts("none");
    return 0;
}
