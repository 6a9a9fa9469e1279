/* Calls from every shape of frame that compilers make. `contexts N` runs N rounds of them. */
#include <alloca.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

volatile long done;
volatile int one = 1;
jmp_buf back;

APART void leaf(void)
{
    done++;
}

APART void twig(void)
{
    leaf();
    done++;
}

/* Some of its arguments are pushed, so it is called from deeper in its caller's frame. */
APART double wide(long a, long b, long c, long d, long e, long f, long g, double x, double y)
{
    done++;
    return (double)(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g) * x - y;
}

/* The frame of the call that has just returned is still on the stack, under the new block. */
APART double descend(int depth)
{
    const double below = depth > 1 ? descend(depth - 1) : 0;
    volatile char *block = alloca((size_t)one * 200);
    block[100] = 1;
    return below + wide(depth, one, 3, 4, 5, 6, 7, 0.5 * one, below / 4) + block[100];
}

APART void realigned(void)
{
    _Alignas(64) volatile char line[64];
    volatile char varying[one * 24];
    line[0] = varying[0] = 1;
    wide(1, 2, 3, 4, 5, 6, line[0], varying[0], 0);
    done++;
}

APART int compare(const void *a, const void *b)
{
    leaf();
    return *(const int *)a - *(const int *)b;
}

APART void sorts(void)
{
    int pair[] = {2, one};
    qsort(pair, 2, sizeof *pair, compare);
    done += pair[0];
}

APART __attribute__((cold)) void rare(void)
{
    done++;
}

/* gcc moves the branch into a part of its own. */
APART void split(void)
{
    leaf();
    if (one) {
        rare();
        done += 2;
    }
    done++;
}

APART void fall(int depth)
{
    if (depth == 0 && one)
        longjmp(back, 1);
    if (depth > 0)
        fall(depth - 1);
    done++;
}

APART void catches(void)
{
    if (!setjmp(back))
        fall(one);
    twig();
    done++;
}

void (*volatile steps[])(void) = {twig, leaf, realigned, sorts, split, catches, leaf, leaf};

int main(int argc, char **argv)
{
    double sum = 0;
    for (long round = argc > 1 ? atol(argv[1]) : 1; round > 0; round--) {
        for (size_t at = 0; at < sizeof steps / sizeof *steps; at++)
            steps[at]();
        sum += descend(one + 1);
    }
    printf("%ld %.2f\n", done, sum);
    return 0;
}
