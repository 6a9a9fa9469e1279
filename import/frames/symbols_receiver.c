/*
 * Finds what holds a block from the machine code and DWARF alone. An allocator's result arrives in
 * rax. We follow it through the instructions after the call, and ask at each whether it has reached
 * a variable or a member. At an instruction that we do not know we give up, and never guess.
 */
#include <dwarf.h>

#include "base/alloc.h"
#include "base/symbols/paths.h"
#include "import/frames/symbols_objects.h"

enum {
    MOST_INSTRUCTIONS = 96, /* on one path */
    MOST_BRANCHES = 2,      /* that are taken on it */
    KEPT_BY_CALLS = 0xf0c8, /* rbx, rbp, rsp and r12 to r15 */
    SIBLING_DISTANCE = 32 << 10
};

struct walk {
    struct object_search search;
    size_t user_frame; /* counted from the outermost */
    struct copies copies;
    struct object targets[X86_NO_BASE]; /* what a register points to, if it was set on the way */
};

static struct object object_at(const struct walk *walk, struct x86_address address)
{
    if (address.base == X86_NO_BASE || !walk->targets[address.base].is_known)
        return objects_at(&walk->search, address);
    struct object object = walk->targets[address.base];
    object.offset = (int64_t)((uint64_t)object.offset + (uint64_t)address.offset);
    return object;
}

static bool is_slot(const struct copies *copies, struct x86_address address)
{
    return copies->has_slot && address.base == copies->slot.base &&
           address.offset == copies->slot.offset;
}

static void clobber(struct walk *walk, uint64_t registers)
{
    walk->copies.registers &= ~registers;
    walk->copies.has_slot &= !(registers >> walk->copies.slot.base & 1);
    for (unsigned at = 0; at < X86_NO_BASE; at++)
        walk->targets[at].is_known &= !(registers >> at & 1);
}

static void set_register(struct walk *walk, const struct move *move)
{
    const bool is_copy = move->kind == MOVE_COPY;
    const bool has_block = is_copy
                               ? walk->copies.registers >> move->source & 1
                               : move->kind == MOVE_LOAD && is_slot(&walk->copies, move->memory);
    struct object target = {0};
    if (!has_block && move->target < X86_NO_BASE && (!is_copy || move->source < X86_NO_BASE))
        target = object_at(walk, is_copy ? (struct x86_address){move->source, 0} : move->memory);
    clobber(walk, UINT64_C(1) << move->target);
    walk->copies.registers |= (uint64_t)has_block << move->target;
    if (target.is_known)
        walk->targets[move->target] = move->kind == MOVE_LOAD ? objects_behind(target) : target;
}

static struct object store(struct walk *walk, const struct move *move)
{
    if (!(walk->copies.registers >> move->source & 1)) {
        walk->copies.has_slot &= !is_slot(&walk->copies, move->memory);
        return (struct object){0};
    }
    walk->copies.has_slot = true;
    walk->copies.slot = move->memory;
    struct object object = object_at(walk, move->memory);
    object.is_known = objects_narrow(&object);
    return object;
}

/* A container fills its block before it stores the pointer. Any other call may never return. */
static bool is_in_container(const struct walk *walk)
{
    struct symbols *symbols = walk->search.symbols;
    const uint64_t scoped = symbols->scoped_address;
    size_t count;
    const struct source_frame *frames = symbols_frames(symbols, walk->search.at, &count);
    const bool is_inside = count > walk->user_frame + 1 &&
                           frames[count - 1 - walk->user_frame].line == walk->search.line;
    symbols_find_scopes(symbols, scoped);
    return is_inside;
}

static struct object follow(struct walk walk, unsigned branches)
{
    struct symbols *symbols = walk.search.symbols;
    struct object found = {0};
    struct walk *other = NULL;
    for (int step = 0; step < MOST_INSTRUCTIONS && !found.is_known; step++) {
        const uint64_t at = walk.search.at;
        found = objects_among(&walk.search, &walk.copies);
        const struct move move = move_decode(symbols_bytes(symbols, at), at);
        if (found.is_known || move.kind == MOVE_UNKNOWN ||
            dwarf_haspc(&symbols->scopes.items[1], at) <= 0 ||
            (move.kind == MOVE_CALL && !is_in_container(&walk)))
            break;
        if (move.kind == MOVE_STORE)
            found = store(&walk, &move);
        else if (move.kind >= MOVE_COPY && move.kind <= MOVE_ADDRESS)
            set_register(&walk, &move);
        else
            clobber(&walk, move.kind == MOVE_CALL ? ~(uint64_t)KEPT_BY_CALLS : move.clobbered);
        /* The first branch checks for a failure, which may be on either side. */
        if (move.kind == MOVE_BRANCH && !other && branches < MOST_BRANCHES) {
            other = NEW(struct walk);
            *other = walk;
            other->search.at = move.destination;
        }
        walk.search.at = move.next;
    }
    if (!found.is_known && other)
        found = follow(*other, branches + 1);
    free(other);
    return found;
}

/* Ends the scopes before the inlined wrappers and library code at the call. */
static struct walk begin_walk(struct symbols *symbols, uint64_t address, bool skips_wrappers)
{
    struct walk walk = {.search = {symbols, symbols->scopes.count, .at = address}};
    size_t count;
    const struct source_frame *frame = symbols_frames(symbols, address - 1, &count);
    for (size_t at = symbols->scopes.count; at-- > 2;) {
        Dwarf_Die *scope = &symbols->scopes.items[at];
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        if (!(frame->file && path_is_system(slice_of(frame->file))) &&
            !(skips_wrappers && symbols_is_wrapper(scope)))
            break;
        walk.search.scopes = at;
        frame++;
        count--;
    }
    walk.user_frame = count - 1;
    walk.search.line = frame->line;
    return walk;
}

static bool find_call_site(struct symbols *symbols, uint64_t address, Dwarf_Die *site)
{
    for (size_t at = symbols->scopes.count; at-- > 1;) {
        each_child (child, &symbols->scopes.items[at]) {
            const int tag = dwarf_tag(&child);
            const unsigned return_pc =
                tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
            Dwarf_Attribute attribute;
            Dwarf_Addr back;
            *site = child;
            if ((tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
                dwarf_formaddr(dwarf_attr(&child, return_pc, &attribute), &back) == 0 &&
                back == address)
                return true;
        }
    }
    return false;
}

/* Whether the callee stores the block behind its first argument, and returns a status. */
static bool calls_posix_memalign(Dwarf_Die *site)
{
    Dwarf_Attribute attribute;
    Dwarf_Die callee;
    return (dwarf_attr(site, DW_AT_call_origin, &attribute) ||
            dwarf_attr(site, DW_AT_abstract_origin, &attribute)) &&
           dwarf_formref_die(&attribute, &callee) && dwarf_diename(&callee) &&
           slice_ends_with(slice_of(dwarf_diename(&callee)), "posix_memalign");
}

static uint64_t entry_of(Dwarf_Die *function)
{
    Dwarf_Addr base;
    Dwarf_Addr start = 0;
    Dwarf_Addr end;
    dwarf_ranges(function, 0, &base, &start, &end);
    return start;
}

/* What an argument points to. If that is on the stack, it becomes the walk's slot. */
static struct object find_argument(struct walk *walk, Dwarf_Die *site, unsigned passed_in)
{
    struct object_search before = walk->search;
    before.at--;
    each_child (parameter, site) {
        Dwarf_Attribute attribute;
        Dwarf_Op *value;
        size_t count;
        if (objects_register_of(&parameter, before.at) != passed_in ||
            (!dwarf_attr(&parameter, DW_AT_call_value, &attribute) &&
             !dwarf_attr(&parameter, DW_AT_GNU_call_site_value, &attribute)) ||
            dwarf_getlocation(&attribute, &value, &count) != 0 || count == 0)
            continue;
        struct x86_address *address = &walk->copies.slot;
        const bool is_loaded = count == 2 && value[1].atom == DW_OP_deref;
        if ((count != 1 && !is_loaded) || !objects_address_of(&before, value, address))
            break;
        walk->copies.has_slot = !is_loaded;
        const struct object object = objects_at(&before, *address);
        return is_loaded ? objects_behind(object) : object;
    }
    return (struct object){0};
}

static void find_route(struct symbols *symbols, const struct object *object, struct holder *holder)
{
    Dwarf_Die *function = &symbols->scopes.items[1];
    const bool is_this = strcmp(object->path.root.text, "this") == 0;
    *holder = object->path;
    holder->route = ROUTE_NONE;
    if (is_this)
        holder_drop_this(holder);
    each_child (parameter, function) {
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter ||
            parameter.addr != object->variable.addr)
            continue;
        holder->argument = objects_register_of(&parameter, entry_of(function));
        holder->offset = object->offset_in_whole;
        if (object->pointers == 1 && holder->argument != X86_NO_BASE)
            holder->route = ROUTE_REGISTER;
    }
}

static struct object find_object(struct symbols *symbols, uint64_t address,
                                 const struct naming *naming)
{
    const struct holder *inner = &naming->holder;
    struct walk walk = begin_walk(symbols, address, naming_is_result(naming));
    Dwarf_Die site;
    const bool has_site = find_call_site(symbols, address, &site);
    const bool is_passed = has_site && calls_posix_memalign(&site);
    const bool is_result =
        naming_is_result(naming) &&
        (inner->route == ROUTE_RESULT || naming_is_allocator(slice_of(naming->callee.text)));
    if (is_result && !is_passed) {
        walk.copies.registers = UINT64_C(1) << X86_RAX;
        return follow(walk, 0);
    }
    /* Any other function of a library has to be the method of a container. */
    const bool by_register = inner->route == ROUTE_REGISTER;
    if (!has_site || (!by_register && !naming_is_result(naming)))
        return (struct object){0};
    struct object object = find_argument(&walk, &site, by_register ? inner->argument : X86_RDI);
    object.offset += by_register ? inner->offset : 0;
    if (objects_narrow(&object) && (by_register || is_passed || objects_is_record(&object.type)))
        return object;
    return is_passed && walk.copies.has_slot ? follow(walk, 0) : (struct object){0};
}

bool symbols_holder(struct symbols *symbols, uint64_t address, const struct naming *naming,
                    struct holder *holder)
{
    if (!symbols_find_scopes(symbols, address - 1) || symbols->scopes.count < 2)
        return false;
    const struct object object =
        symbols_are_x86_64(symbols) ? find_object(symbols, address, naming) : (struct object){0};
    if (object.is_known)
        find_route(symbols, &object, holder);
    if (naming_is_result(naming) && (!object.is_known || !holder->steps.text[0]) &&
        symbols_wrapping(symbols, address - 1).whole_symbol) {
        *holder = (struct holder){.route = ROUTE_RESULT};
        return true;
    }
    return object.is_known;
}

/* Where the call that ends after `length` bytes of `code` goes, directly or through the GOT. */
static uint64_t callee_of(struct slice code, uint64_t length)
{
    int32_t distance;
    if (length < sizeof distance + 2 || length > code.length)
        return 0;
    const char *operand = code.data + length - sizeof distance;
    if (operand[-1] != '\xe8' && (operand[-2] != '\xff' || operand[-1] != '\x15'))
        return 0;
    memcpy(&distance, operand, sizeof distance);
    return length + (uint64_t)distance;
}

/* A compiler lays out the calls of one statement in order, since each is likely to succeed. */
void symbols_count_siblings(struct symbols *symbols, uint64_t address, struct naming_frame *frame)
{
    const struct symbol *function = symbols_at(symbols, address - 1);
    if (!function || !symbols_find_scopes(symbols, address - 1) ||
        !symbols_in_fortran(symbols->scopes.items) || !symbols_are_x86_64(symbols))
        return;
    Dwarf_Die *scope = vec_last(&symbols->scopes);
    while (dwarf_tag(scope) == DW_TAG_lexical_block)
        scope--;
    const uint64_t first = MAX(function->address, address - MIN(address, SIBLING_DISTANCE));
    const uint64_t end = MIN(function->address + function->size, address + SIBLING_DISTANCE);
    const struct slice code = symbols_bytes(symbols, first);
    const uint64_t callee = callee_of(code, address - first);
    for (uint64_t at = first; callee && at <= end; at++) {
        int line = 0;
        if (callee_of(code, at - first) != callee || dwarf_haspc(scope, at - 1) <= 0 ||
            dwarf_lineno(dwarf_getsrc_die(&symbols->unit->lines, at - 1), &line) != 0 ||
            (uint32_t)line != frame->line)
            continue;
        frame->siblings++;
        frame->ordinal += at < address;
    }
}
