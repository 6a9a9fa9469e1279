/* AVX2's gathers and masked moves. */
#include <immintrin.h>
#include <stdio.h>

static double doubles[256];
static float floats[256];

int main(int argc, char **argv)
{
    (void)argv;
    __m256d sum = _mm256_setzero_pd();
    __m256 small = _mm256_setzero_ps();
    for (int at = argc; at < 20; at++) {
        const __m256i wide = _mm256_set_epi64x(at, -at, 3 * at, 7);
        const __m256i narrow = _mm256_set_epi32(at, -at, 3 * at, 7, 11 - at, 2 * at, 50, -9);
        const __m256i chosen = _mm256_slli_epi64(wide, 63);
        sum += _mm256_i64gather_pd(doubles + 100, wide, 8);
        sum += _mm256_mask_i32gather_pd(sum, doubles + 100, _mm256_castsi256_si128(narrow),
                                        _mm256_castsi256_pd(chosen), 8);
        small += _mm256_i32gather_ps(floats + 100, narrow, 4);
        small += _mm256_zextps128_ps256(_mm256_i64gather_ps(floats + 100, wide, 4));
        sum += _mm256_maskload_pd(doubles + at, chosen);
        _mm256_maskstore_ps(floats + 8 * at, narrow, small + 1);
    }
    printf("%g %g\n", sum[1], small[2]);
    return 0;
}
