/* Every way in which C passes control, and counters that wrap. It ends with the status 3. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define APART __attribute__((noinline))

static int table[1024];
static _Thread_local int local[16];
static jmp_buf way_out;
static ucontext_t caller, coroutine;
static volatile int limit = 40;

struct large {
    long words[80];
};

APART static int by_table(int code, int value)
{
    for (int step = 0; step < 3; step++, code += 2) {
        switch (code % 9) {
        case 0: value += table[value & 63]; break;
        case 1: table[code & 63] = value; break;
        case 2: value *= 3; /* falls through */
        case 3: value ^= table[7]; break;
        case 4: local[value & 15]++; break;
        case 5: return value;
        case 6: value -= local[code & 15]; break;
        case 7: value >>= 1; break;
        }
    }
    return value & 0xffff;
}

APART static int by_label(const unsigned char *code)
{
    static void *const labels[] = {&&add, &&store, &&stop};
    int value = 0;
    goto *labels[*code++];
add:
    value += table[value & 31] + 1;
    goto *labels[*code++];
store:
    table[value & 31] = value;
    goto *labels[*code++];
stop:
    return value;
}

APART static int odd(int n);

APART static int even(int n)
{
    table[n]++;
    return n == 0 ? 1 : odd(n - 1);
}

APART static int odd(int n)
{
    return n == 0 ? 0 : even(n - 1);
}

APART static void descend(int depth)
{
    volatile int frame[depth + 1];
    frame[depth] = depth;
    if (depth == 0)
        longjmp(way_out, 1);
    if (limit)
        descend(depth - 1);
    table[frame[depth]]++;
}

APART static double add_up(int count, ...)
{
    va_list numbers;
    va_start(numbers, count);
    double sum = 0;
    while (count--)
        sum += va_arg(numbers, double);
    va_end(numbers);
    return sum;
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

APART static void wrap(int n)
{
    for (uint8_t at = 250; at != n; at++)
        table[at] += n;
    for (uint32_t at = UINT32_MAX - 5; at != (uint32_t)n; at++)
        table[at + 6] += 1;
    for (int8_t at = (int8_t)n; at > 0; at = (int8_t)(at + 7))
        table[at + 128] += 2;
    for (size_t at = (size_t)n; at-- > 0;)
        table[at * 3] += 3;
    for (int at = -n; at <= n; at += 3)
        table[at + 512] += at < 0 ? 1 : table[at];
    for (int at = 1; at < n; at *= 2)
        table[at * at % 1024]++;
}

APART static long copy_large(struct large *to, const struct large *from)
{
    *to = *from;
    struct large zeroed = {{limit}};
    __asm__ volatile("" : : "r"(&zeroed) : "memory");
    return zeroed.words[limit] + __atomic_fetch_add(&to->words[1], 2, __ATOMIC_SEQ_CST);
}

/* Older compilers make these of strcmp() and strlen(). */
APART static int compare_text(const char *left, const char *right)
{
    const char *end = left;
    long rest = 9, unread = -1;
    __asm__("repe cmpsb" : "+S"(left), "+D"(right), "+c"(rest) : : "memory", "cc");
    __asm__("repne scasb" : "+D"(end), "+c"(unread) : "a"(0) : "memory", "cc");
    return *left + *right + end[-1] + table[rest] + table[-unread];
}

/* The loop has two ways back to its top. */
APART static void skip_first(int n)
{
    for (int at = 0;;) {
        table[600 + at]++;
        if (++at < n)
            continue;
        table[700 + at]++;
        if (at > n + 3)
            break;
    }
}

__attribute__((cold, noinline)) static void rarely(int value)
{
    table[900] += value;
}

static void produce(void)
{
    for (int at = 0;; at++) {
        table[800 + at] = at;
        swapcontext(&coroutine, &caller);
    }
}

int main(void)
{
    int value = 1;
    for (int code = 0; code < limit; code++) {
        value = by_table(code, value);
        if (code % 13 == 12)
            rarely(value);
    }
    value += by_label((const unsigned char[]){0, 1, 0, 0, 1, 2}) + even(limit);
    wrap(limit);
    skip_first(limit);
    value += compare_text("skeleton", "skeletal");
    qsort(table, 64, sizeof *table, compare);

    static struct large one, other;
    value += (int)copy_large(&one, &other) + (int)add_up(3, 1.0, 2.0, 3.0);
    printf("%d %d\n", value, table[63]);

    static char stack[1 << 16];
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&coroutine, produce, 0);
    for (volatile int round = 0; round < 3; round++) {
        swapcontext(&caller, &coroutine);
        if (!setjmp(way_out))
            descend(5);
    }
    printf("%d\n", table[802]);
    exit(3);
}
