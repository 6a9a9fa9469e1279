/* Every shape of loop that the tracer tells apart, each on blocks of its own.  CC0-1.0.
 * usage: shapes SIZE ROUNDS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pair { double key, value; };
struct link { struct link *next; long weight; };
struct grid { int n; double *cells; };

static double rectangular(double *a, int n) {
    double s = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) { a[j * n + i] = i; s += a[j * n + i]; }
    return s;
}
static void four_deep(int *a, int n) {
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 3; j++)
            for (int k = 0; k < n; k++)
                for (int l = 0; l < n; l++) a[((i * 3 + j) * n + k) * n + l] = l;
}
static void triangular(double *a, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) a[i * n + j] = j;
}
static long backward(long *a, int n) {
    long s = 0;
    for (int i = n - 1; i >= 0; i -= 2) a[i] = i;
    for (long *p = a + n - 1; p >= a; p -= 2) s += *p;
    return s;
}
static int sometimes(int *a, int *kept, int n) {
    int *out = kept;
    for (int i = 0; i < n; i++) {
        a[i] = i * 7 % 5;
        if (a[i] == 3) continue;
        if (a[i] > 1) *out++ = i;
        else if (i > n / 2) break;
    }
    return out - kept;
}
static int never_or_once(int *a, int none) {
    int i = 0, s = 0;
    for (int j = 0; j < none; j++) a[j] = 1;
    for (int j = 0; j < 3; j++)
        for (int k = 0; k < none; k++) a[k] = 2;
    do a[i] = i; while (++i < none);
    while (1) { s += a[0]; if (i++ > 3) break; a[1] = s; }
    return s;
}
static double gather(int *index, double *x, int n, int round) {
    double s = 0;
    for (int i = 0; i < n; i++) { index[i] = (i * 5 + round) % n; x[i] = i; }
    for (int i = 0; i < n; i++) s += x[index[i]];
    return s;
}
static double by_rows(double **rows, int count) {
    double s = 0;
    for (int j = 0; j < 4; j++)
        for (int i = 0; i < count; i++) rows[i][j] = j;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < 4; j++) s += rows[i][j];
    return s;
}
static void either(char *odd, char *even, int n) {
    for (int i = 0; i < n; i++) (i % 2 ? odd : even)[i] = 1;
}
static void copies(struct pair *from, struct pair *to, char *bytes, int n) {
    for (int i = 0; i < n; i++) { from[i].key = i; from[i].value = i; }
    for (int i = 0; i < n; i++) to[i] = from[n - 1 - i];
    memset(bytes, 1, n);
    memmove(bytes + n, bytes, n - 1);
}
static void through_member(struct grid *g) {
    for (int i = 0; i < g->n; i++) g->cells[i] = i;
}
static long list(int count) {
    struct link *first = NULL;
    long s = 0;
    for (int i = 0; i < count; i++) {
        struct link *link = malloc(sizeof *link);
        link->next = first; link->weight = i; first = link;
    }
    while (first) { struct link *next = first->next; s += first->weight; free(first); first = next; }
    return s;
}
static long recurse(long *memo, int n) {
    memo[n] = n;
    return n < 2 ? memo[n] : recurse(memo, n - 1) + recurse(memo, n - 2);
}
static int choose(short *a, int n) {
    int s = 0;
    for (int i = 0; i < n; i++)
        switch (i % 4) {
        case 0: a[i] = 1; /* falls through */
        case 1: a[i] = 2; break;
        case 2: s += a[i - 1]; break;
        default: goto next;
        next:;
        }
    return s;
}
static void tangled(int *a, int n) {
    int i = 0;
    if (n % 2) goto middle;
    while (i < n) { a[i] = 1; middle: a[i] = 2; i++; }
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), rounds = atoi(argv[2]);
    double s = 0;
    double *square = malloc(n * n * sizeof *square);
    int *deep = malloc(6 * n * n * sizeof *deep);
    double *triangle = malloc(n * n * sizeof *triangle);
    long *reversed = malloc(n * sizeof *reversed);
    int *tested = malloc(n * sizeof *tested);
    int *kept = malloc(n * sizeof *kept);
    int *barely = malloc(2 * sizeof *barely);
    int *index = malloc(n * sizeof *index);
    double *gathered = malloc(n * sizeof *gathered);
    double **rows = malloc(20 * sizeof *rows);
    for (int i = 0; i < 20; i++) rows[i] = malloc(4 * sizeof **rows);
    char *odd = malloc(n);
    char *even = malloc(n);
    struct pair *from = malloc(n * sizeof *from);
    struct pair *to = malloc(n * sizeof *to);
    char *bytes = malloc(2 * n);
    struct grid *grid = malloc(sizeof *grid);
    double *other = malloc(n * sizeof *other);
    grid->cells = malloc(n * sizeof *grid->cells);
    long *memo = malloc(16 * sizeof *memo);
    short *chosen = malloc(n * sizeof *chosen);
    int *knot = malloc(n * sizeof *knot);
    grid->n = n;
    for (int round = 0; round < rounds; round++) {
        int *scratch = malloc((1 + round % 7) * 100 * sizeof *scratch);
        for (int i = 0; i <= round % 7; i++) scratch[i] = i;
        s += rectangular(square, n) + backward(reversed, n) + sometimes(tested, kept, n);
        four_deep(deep, n);
        triangular(triangle, n);
        s += never_or_once(barely, argc - 3) + gather(index, gathered, n, round);
        s += by_rows(rows, 20) + list(round % 30) + recurse(memo, round % 13) + choose(chosen, n);
        either(odd, even, n);
        copies(from, to, bytes, n);
        through_member(grid);
        tangled(knot, n);
        double *swapped = grid->cells; grid->cells = other; other = swapped;
        s += scratch[0];
        free(scratch);
    }
    printf("%.0f\n", s);
    return 0;
}
