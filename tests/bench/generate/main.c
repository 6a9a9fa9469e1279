#include <stdio.h>

#include "base/alloc.h"
#include "tests/bench/generate/generate.h"

static const struct {
    const char *name;
    void (*write)(struct program *program);
} kinds[] = {
    {"chrome-sorted", write_chrome_sorted},
    {"chrome-unsorted", write_chrome_unsorted},
    {"chrome-shuffled", write_chrome_shuffled},
    {"cats", write_cats},
    {"heaptrack", write_heaptrack},
    {"otf2", write_otf2},
};

static int print_usage(void)
{
    fputs("usage: generate KIND CALLS THREADS [SEED]\nkinds:", stderr);
    for (size_t at = 0; at < COUNT_OF(kinds); at++)
        fprintf(stderr, " %s", kinds[at].name);
    fputs("\n", stderr);
    return 2;
}

int main(int argc, char **argv)
{
    uint64_t calls;
    uint64_t threads;
    uint64_t seed = 0;
    if (argc < 4 || argc > 5 || !number_parse_unsigned(slice_of(argv[2]), &calls) ||
        !number_parse_unsigned(slice_of(argv[3]), &threads) || threads < 1 ||
        threads > UINT32_MAX || (argc == 5 && !number_parse_unsigned(slice_of(argv[4]), &seed)))
        return print_usage();
    for (size_t at = 0; at < COUNT_OF(kinds); at++) {
        if (strcmp(argv[1], kinds[at].name) == 0) {
            struct program *program = program_create(calls, (uint32_t)threads, seed);
            kinds[at].write(program);
            program_free(program);
            return 0;
        }
    }
    return print_usage();
}
