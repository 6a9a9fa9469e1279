/* Work that would log without end: `endless WAY COUNT`. Each way allocates COUNT blocks. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct link {
    struct link *next;
    long value;
};

__attribute__((noinline)) static void leaf(long *counter)
{
    *counter += 1;
}

static void *work(void *unused)
{
    long *counter = calloc(1, sizeof *counter);
    for (int i = 0; i < 10; i++)
        leaf(counter);
    free(counter);
    return unused;
}

static void threads(long count)
{
    for (long i = 0; i < count; i += 2) {
        pthread_t pair[2];
        for (int k = 0; k < 2; k++)
            pthread_create(&pair[k], NULL, work, NULL);
        for (int k = 0; k < 2; k++)
            pthread_join(pair[k], NULL);
    }
}

/* Three lists in turn, of a quarter, a half and a quarter of the blocks. */
static void lists(long count)
{
    for (int round = 0; round < 3; round++) {
        struct link *head = NULL;
        for (long i = 0; i < count / (round == 1 ? 2 : 4); i++) {
            struct link *link = malloc(sizeof *link);
            link->next = head;
            head = link;
        }
        while (head) {
            struct link *next = head->next;
            free(head);
            head = next;
        }
    }
}

static void resizes(long count)
{
    char *text = NULL;
    for (long i = 0; i < count; i++) {
        text = realloc(text, 1 + i % 1000 + (i == count - 5 ? 5000 : 0));
        text[0] = 1;
    }
    free(text);
}

int main(int argc, char **argv)
{
    const long count = atol(argv[2]);
    if (strcmp(argv[1], "threads") == 0)
        threads(count);
    if (strcmp(argv[1], "lists") == 0)
        lists(count);
    if (strcmp(argv[1], "resizes") == 0)
        resizes(count);
    /* A later phase, which is in detail if there is room for that. */
    work(NULL);
    return 0;
}
