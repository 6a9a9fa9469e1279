# Writes a C program of the size that the variables steps, names, buffers and depth give. In each
# step it recurses, and calls some of its kernels. Then it passes a result from array to array.
BEGIN {
    print "#include <stdlib.h>\n#define KEPT __attribute__((noinline))"
    print "int n = 48;\nunsigned seed = 1;\nvolatile double result;"
    print "KEPT int is_chosen(void) { return (seed = seed * 1664525 + 1013904223) >> 30; }"
    for (b = 0; b < buffers; b++)
        printf "double *a%d;\n", b
    for (k = 0; k < names; k++) {
        printf "KEPT void kernel%d(void) {\ndouble *t%d = malloc(n * 8);\n", k, k
        printf "for (int i = 0; i < n; i++)\nt%d[i] = a%d[i] + 1;\n", k, k * 7 % buffers
        printf "for (int i = 0; i < n; i++)\na%d[i] += t%d[i * 5 %% n];\n", (k * 7 + 1) % buffers, k
        printf "free(t%d);\n}\n", k
    }
    print "KEPT void descend(int depth) {\nif (depth) { descend(depth - 1); result++; return; }"
    for (k = 0; k < names; k++)
        printf "if (is_chosen()) kernel%d();\n", k
    print "}"
    for (b = 1; b < buffers; b++)
        printf "KEPT void pass%d(void) {\nfor (int i = 0; i < n; i++)\na%d[i] = a%d[i] / 2;\n}\n", b, b, b - 1
    print "int main(int argc, char **argv) {\nn = argc > 1 ? 4 : n;"
    for (b = 0; b < buffers; b++)
        printf "a%d = calloc(n, 8);\n", b
    printf "for (int step = 0; step < %d; step++)\ndescend(%d);\n", steps, depth
    for (b = 1; b < buffers; b++)
        printf "pass%d();\n", b
    printf "result = a%d[1];\n", buffers - 1
    for (b = 0; b < buffers; b++)
        printf "free(a%d);\n", b
    print "}"
}
