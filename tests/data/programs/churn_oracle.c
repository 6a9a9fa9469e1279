/*
 * churn_oracle SEED ROUNDS PAUSE_US [wait]: allocates, resizes and frees at random from four
 * functions, and makes one pwrite() for every 16 steps. It keeps its own account, and prints it.
 * With `wait`, it then waits to be killed.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SITES = 4,
    SLOTS = 3000,
    STEPS = 4000
};

static struct {
    long count, bytes, live, at_peak;
} sites[SITES];
static struct {
    void *block;
    long size;
    int site;
} slots[SLOTS];
static long live, peak, writes;

static void site0(int at, long size)
{
    slots[at].block = malloc(size);
}
static void site1(int at, long size)
{
    slots[at].block = malloc(size);
}
static void site2(int at, long size)
{
    slots[at].block = calloc(size, 1);
}
static void site3(int at, long size)
{
    slots[at].block = aligned_alloc(16, size);
}

static void account(int site, long old_size, long size)
{
    sites[site].count += size > 0;
    sites[site].bytes += size;
    sites[site].live += size - old_size;
    live += size - old_size;
    if (live <= peak)
        return;
    peak = live;
    for (int at = 0; at < SITES; at++)
        sites[at].at_peak = sites[at].live;
}

static void step(long largest)
{
    static void (*const allocators[])(int, long) = {site0, site1, site2, site3};
    const int at = rand() % SLOTS;
    long size = 1 + rand() % largest;
    if (!slots[at].block) {
        slots[at].site = rand() % SITES;
        allocators[slots[at].site](at, size);
    } else if (rand() % 4 == 0) {
        slots[at].block = realloc(slots[at].block, size);
    } else {
        free(slots[at].block);
        slots[at].block = NULL;
        size = 0;
    }
    account(slots[at].site, slots[at].size, size);
    slots[at].size = size;
}

static void last_words(int null)
{
    writes += pwrite(null, "", 1, 0);
}

int main(int count, char **words)
{
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    srand(atoi(words[1]));
    const int null = open("/dev/null", O_WRONLY);
    for (int round = 0; round < atoi(words[2]); round++) {
        const long largest = 100 + rand() % 5000;
        for (int at = 0; at < STEPS; at++) {
            step(largest);
            if (at % 16 == 0)
                writes += pwrite(null, "", 1, 0);
        }
        usleep(atoi(words[3]));
    }
    if (count > 4) {
        sleep(2); /* The tail's rate recovers. */
        last_words(null);
    }
    printf("{\"peak\": %ld, \"writes\": %ld, \"rows\": [", peak, writes);
    for (int at = 0; at < SITES; at++)
        printf("%s{\"function\": \"site%d\", \"count\": %ld, \"bytes\": %ld, \"at_peak\": %ld, "
               "\"at_end\": %ld}",
               at ? ", " : "", at, sites[at].count, sites[at].bytes, sites[at].at_peak,
               sites[at].live);
    puts("]}");
    fflush(stdout);
    while (count > 4)
        pause();
}
