#include "views/table/table.h"

#include <math.h>

struct value value_text(const char *text)
{
    return (struct value){.known = text && *text, .text = text};
}

struct value value_string(const struct model *model, string_id string)
{
    return value_text(model_string(model, string));
}

struct value value_site_name(const struct model *model, const struct site *site)
{
    struct value value = value_string(model, site->name);
    value.is_kernel = site->kind == SITE_KERNEL;
    return value;
}

struct value value_line(uint32_t line)
{
    return value_number(line ? line : UNKNOWN);
}

struct value value_number(uint64_t number)
{
    return (struct value){.known = number != UNKNOWN, .number = number};
}

struct value value_stride(int64_t stride)
{
    return (struct value){.known = stride != NO_STRIDE, .stride = stride};
}

struct value value_real(double real)
{
    return (struct value){.known = isfinite(real), .real = real};
}

struct value value_flag(bool flag)
{
    return (struct value){.known = true, .flag = flag};
}

void table_set_columns(struct table *table, const struct column *columns, size_t count)
{
    memcpy(table->columns, columns, count * sizeof *columns);
}

void table_row(const struct table *table, size_t row, struct value *values)
{
    memset(values, 0, TABLE_MAX_COLUMNS * sizeof *values);
    table->describe(table, row, values);
}

void table_free(struct table *table)
{
    free(table->rows);
    bytes_free(&table->note);
    *table = (struct table){0};
}
