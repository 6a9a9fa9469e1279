/* A cycle stack: a total, split into named parts that add up. docs/stacks.md has the rules. */
#ifndef VIEWS_CYCLES_CYCLE_STACK_H
#define VIEWS_CYCLES_CYCLE_STACK_H

#include "base/json_writer.h"
#include "base/number.h"
#include "store/model.h"

/* The source of the amounts. Only cycle stacks of one basis and unit can be compared. */
enum cycle_stack_basis {
    BASIS_NONE,
    BASIS_TIMED,     /* scopes with times; the parts are those of enum activity */
    BASIS_SAMPLED,   /* the same parts, from the call stacks of samples */
    BASIS_COUNTED,   /* parts that hardware counters or a simulator state */
    BASIS_ESTIMATED, /* instructions and cache misses, at stated latencies */
};

enum {
    MAX_PARTS = 64,
    PART_NAME_SIZE = 32
};

/* The unit and parts that a set of cycle stacks has in common. */
struct cycle_stack_scheme {
    enum cycle_stack_basis basis;
    struct label unit; /* "ns", "cycles", "slots", or a sampled event */
    size_t count;
    char names[MAX_PARTS][PART_NAME_SIZE];
    bool unknown[MAX_PARTS]; /* not measured separately: other parts include it */
};

struct cycle_stack {
    struct label name;
    uint64_t total;
    uint64_t instructions; /* 0 if not known */
    uint64_t *parts;       /* as many as its scheme has; owned */
};

/* The index of a part, which is added if new. Past MAX_PARTS, all share the last index. */
size_t scheme_part(struct cycle_stack_scheme *scheme, const char *name);

/* "timed", "sampled", "counted" or "estimated"; NULL for none. */
const char *basis_name(enum cycle_stack_basis basis);

/* An amount for people: "1.25 ms", "6.5M". */
struct label scheme_amount(const struct cycle_stack_scheme *scheme, uint64_t amount);

/* An empty cycle stack. */
struct cycle_stack cycle_stack_create(const struct cycle_stack_scheme *scheme, struct label name);
void cycle_stack_free(struct cycle_stack *stack);

void cycle_stack_add(struct cycle_stack *stack, size_t part, uint64_t amount);

/* From 0 to 1; 0 if the total is 0. */
double cycle_stack_share(const struct cycle_stack *stack, size_t part);

/* Writes the members "total", "components", "instructions" and "cpi". */
void cycle_stack_put_members(const struct cycle_stack_scheme *scheme,
                             const struct cycle_stack *stack, struct json_writer *json);

/* Each appends a comma and a field for the total and for each part. */
void cycle_stack_append_csv_heading(const struct cycle_stack_scheme *scheme, struct bytes *out);
void cycle_stack_append_csv(const struct cycle_stack_scheme *scheme,
                            const struct cycle_stack *stack, struct bytes *out);

/* Appends a line for each nonzero part, with its amount, share and CPI. */
void cycle_stack_append_table(const struct cycle_stack_scheme *scheme,
                              const struct cycle_stack *stack, struct bytes *out);

#endif
