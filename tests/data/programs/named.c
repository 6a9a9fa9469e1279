/* Ways to allocate in C. Each block has a size of its own, by which a test knows it. */
#include <stdint.h>
#include <stdlib.h>

#define DECLARE(name, size) \
    double *name;           \
    name = (double *)checked(size)

struct vector {
    long count;
    double *data;
};

struct mesh {
    struct vector inner;
    struct {
        int *rows[2];
    } cells[2];
};

struct mesh global;
void *volatile kept;

static void *checked(size_t size)
{
    void *ptr = malloc(size);
    if (!ptr)
        abort();
    return ptr;
}

void *aligned(size_t size)
{
    void *ret = NULL;
    if (posix_memalign(&ret, 64, size))
        exit(1);
    return ret;
}

static void *padded(size_t size)
{
    char *raw = checked(size);
    uintptr_t start = ((uintptr_t)raw + 63) & ~(uintptr_t)63;
    return (void *)start;
}

static int fetch(size_t size, void **out)
{
    void *block = calloc(1, size);
    *out = block;
    return block == NULL;
}

__attribute__((noinline)) void vector_init(long count, struct vector *self)
{
    self->count = count;
    self->data = malloc((size_t)count);
}

static struct vector *vector_new(long count)
{
    struct vector *made = malloc(sizeof *made);
    vector_init(count, made);
    return made;
}

static double **table_new(size_t size)
{
    double **rows = malloc(2 * sizeof *rows);
    double *values = malloc(size);
    for (int row = 0; row < 2; row++)
        rows[row] = &values[row * 8];
    return rows;
}

__attribute__((noinline)) static void keep(void *block)
{
    kept = block;
}

int main(int count, char **words)
{
    double *first = malloc(10001), *second = malloc(10002);
    double *in = aligned(10003), *out = aligned(10004);
    double(*grid)[8] = (double(*)[8])
        checked(10005);
    float *shifted = padded(10006);
    DECLARE(declared, 10007);
    int *fetched;
    if (fetch(10008, (void **)&fetched))
        return 1;
    struct vector left, right;
    vector_init(10009, &left);
    vector_init(10010, &right);
    struct vector *on_heap = vector_new(10011);
    vector_init(10012, &global.inner);
    if ((global.cells[1].rows[1] = malloc(10013)) == NULL)
        return 1;
    struct vector listed = {.count = count, .data = malloc(10014)};
    char *direct;
    int status = posix_memalign((void **)&direct, 64, 10015);
    double **table = table_new(10016);
    keep(checked(10017));

    void *all[] = {first, second, in, out, grid, shifted, declared, fetched, &left, &right, on_heap,
                   &listed, direct, table, words};
    for (size_t at = 0; at < sizeof all / sizeof *all; at++)
        keep(all[at]);
    return status;
}
