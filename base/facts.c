#include "base/facts.h"

#include "base/vec.h"

void fact_append(struct bytes *out, const struct fact *fact)
{
    enum {
        LONGEST_NAME = 64
    };
    /* The end of a long path says more than its start. */
    const struct slice name =
        slice_after(fact->name, fact->name.length - MIN(fact->name.length, (size_t)LONGEST_NAME));
    bytes_printf(out, "%c%x %x %x %.*s\n", fact->kind, fact->number, fact->first_line,
                 fact->last_line - fact->first_line, SLICE_ARGS(name));
}

static bool take_number(struct slice *line, uint32_t *number)
{
    uint64_t value = 0;
    const bool taken = slice_take_hex(line, &value) && slice_take_prefix(line, " ");
    *number = (uint32_t)value;
    return taken;
}

bool fact_take(struct slice *rest, struct fact *fact)
{
    if (!rest->length)
        return false;
    const size_t length = rest->length;
    const struct slice line = slice_take_until(rest, '\n');
    *fact = (struct fact){.kind = (enum fact_kind)line.data[0],
                          .name = slice_after(line, line.length > 0)};
    if (line.length == length || !take_number(&fact->name, &fact->number) ||
        !take_number(&fact->name, &fact->first_line) || !take_number(&fact->name, &fact->last_line))
        *fact = (struct fact){.kind = FACT_CUT, .name = slice_of("")};
    fact->last_line += fact->first_line;
    return true;
}

bool fact_take_kind(struct slice *rest, enum fact_kind kind, struct fact *fact)
{
    while (fact_take(rest, fact))
        if (fact->kind == kind)
            return true;
    return false;
}

bool header_allocates_nodes(struct slice path)
{
    return slice_is_any(slice_after_last(path, '/'),
                        WORDS("stl_tree.h", "hashtable.h", "hashtable_policy.h", "stl_list.h",
                              "forward_list.h", "stl_deque.h", "__tree", "__hash_table", "list",
                              "forward_list", "deque"));
}
