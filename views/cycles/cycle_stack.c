#include "views/cycles/cycle_stack.h"

#include <math.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"
#include "views/table/print.h"

size_t scheme_part(struct cycle_stack_scheme *scheme, const char *name)
{
    for (size_t part = 0; part < scheme->count; part++)
        if (strncmp(scheme->names[part], name, PART_NAME_SIZE - 1) == 0)
            return part;
    if (scheme->count < MAX_PARTS) {
        scheme->count++;
        snprintf(scheme->names[scheme->count - 1], PART_NAME_SIZE, "%s",
                 scheme->count == MAX_PARTS ? "the rest" : name);
    }
    return scheme->count - 1;
}

const char *basis_name(enum cycle_stack_basis basis)
{
    static const char *const names[] = {NULL, "timed", "sampled", "counted", "estimated"};
    return names[basis];
}

struct label scheme_amount(const struct cycle_stack_scheme *scheme, uint64_t amount)
{
    return strcmp(scheme->unit.text, "ns") == 0 ? number_duration(amount) : number_compact(amount);
}

struct cycle_stack cycle_stack_create(const struct cycle_stack_scheme *scheme, struct label name)
{
    return (struct cycle_stack){.name = name, .parts = NEW_ARRAY(uint64_t, scheme->count)};
}

void cycle_stack_free(struct cycle_stack *stack)
{
    free(stack->parts);
    stack->parts = NULL;
}

void cycle_stack_add(struct cycle_stack *stack, size_t part, uint64_t amount)
{
    /* Saturate, so that the parts still add up to the total. */
    amount = MIN(amount, UNKNOWN - 1 - stack->total);
    stack->parts[part] += amount;
    stack->total += amount;
}

double cycle_stack_share(const struct cycle_stack *stack, size_t part)
{
    return stack->total ? (double)stack->parts[part] / (double)stack->total : 0;
}

static bool has_cpi(const struct cycle_stack_scheme *scheme, const struct cycle_stack *stack)
{
    return stack->instructions && strcmp(scheme->unit.text, "cycles") == 0;
}

static double cpi_of(const struct cycle_stack *stack, uint64_t cycles)
{
    return (double)cycles / (double)stack->instructions;
}

void cycle_stack_put_members(const struct cycle_stack_scheme *scheme,
                             const struct cycle_stack *stack, struct json_writer *json)
{
    json_printf(json, "total: %" PRIu64 ", components: {", stack->total);
    for (size_t part = 0; part < scheme->count; part++)
        json_printf(json, "%s: %" PRIu64, scheme->names[part],
                    scheme->unknown[part] ? UNKNOWN : stack->parts[part]);
    json_printf(json, "}, instructions: %" PRIu64 ", cpi: %g",
                stack->instructions ? stack->instructions : UNKNOWN,
                has_cpi(scheme, stack) ? cpi_of(stack, stack->total) : NAN);
}

void cycle_stack_append_csv_heading(const struct cycle_stack_scheme *scheme, struct bytes *out)
{
    bytes_append_string(out, ",total");
    for (size_t part = 0; part < scheme->count; part++) {
        bytes_append_byte(out, ',');
        text_append_csv(out, scheme->names[part]);
    }
}

void cycle_stack_append_csv(const struct cycle_stack_scheme *scheme,
                            const struct cycle_stack *stack, struct bytes *out)
{
    append_csv_count(out, stack->total);
    for (size_t part = 0; part < scheme->count; part++)
        append_csv_count(out, scheme->unknown[part] ? UNKNOWN : stack->parts[part]);
}

static void append_line(const struct cycle_stack_scheme *scheme, const struct cycle_stack *stack,
                        const char *name, uint64_t amount, struct bytes *out)
{
    const double percent = stack->total ? 100 * (double)amount / (double)stack->total : 0;
    bytes_append_string(out, "  ");
    text_append_safe(out, label_printf("%-16s", name).text, false);
    if (amount == UNKNOWN) {
        bytes_printf(out, " %10s\n", "unknown");
        return;
    }
    bytes_printf(out, " %10s %7.2f%%", scheme_amount(scheme, amount).text, percent);
    if (has_cpi(scheme, stack))
        bytes_printf(out, " %7.2f CPI", cpi_of(stack, amount));
    bytes_append_byte(out, '\n');
}

void cycle_stack_append_table(const struct cycle_stack_scheme *scheme,
                              const struct cycle_stack *stack, struct bytes *out)
{
    for (size_t part = 0; part < scheme->count; part++)
        if (stack->parts[part] || scheme->unknown[part])
            append_line(scheme, stack, scheme->names[part],
                        scheme->unknown[part] ? UNKNOWN : stack->parts[part], out);
    append_line(scheme, stack, "total", stack->total, out);
}
