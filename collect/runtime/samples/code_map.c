#include "collect/runtime/samples/code_map.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtime/log/writer.h"
#include "collect/runtime/stacks/python.h"

enum {
    MOST_MODULES = 4096
};

struct mapped_module {
    struct address_range code;
    uintptr_t bias;
    uintptr_t index;     /* its .eh_frame_hdr, or 0 */
    uint64_t index_head; /* tells it from what is loaded there later */
    uint32_t number;     /* in the log; 0 until a sample needs it */
    bool is_openmp;
};

static struct {
    atomic_uint sequence; /* odd while the map is rewritten */
    atomic_bool is_current;
    unsigned unloads;
    uint64_t loader_changes;
    atomic_size_t count;
    struct mapped_module modules[MOST_MODULES];
} map;

/* The kernel reads the mask before it rejects the operation. */
bool memory_is_readable(uintptr_t address)
{
    return address && syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != 0 &&
           errno == EINVAL;
}

/* The distance to the module's .eh_frame, and the number of its functions. */
static uint64_t head_of(uintptr_t index)
{
    uint64_t head;
    memcpy(&head, memory_at(index + sizeof(uint32_t)), sizeof head);
    return head;
}

static struct mapped_module *module_of(uintptr_t code)
{
    for (size_t at = 0, count = map.count; at < count; at++)
        if (range_holds(map.modules[at].code, code))
            return &map.modules[at];
    return NULL;
}

bool code_map_has(uintptr_t code)
{
    return module_of(code) != NULL;
}

bool code_map_is_openmp(uintptr_t code)
{
    const struct mapped_module *module = module_of(code);
    return module && module->is_openmp;
}

unsigned code_map_version(void)
{
    return map.sequence + modules_unloads();
}

uintptr_t code_map_unwind_index(uintptr_t code)
{
    const unsigned sequence = map.sequence;
    const struct mapped_module *found = module_of(code);
    const struct mapped_module module = found ? *found : (struct mapped_module){0};
    atomic_thread_fence(memory_order_acquire);
    if (sequence % 2 || sequence != map.sequence || (found && !module.index))
        return 0;
    if (found && memory_is_readable(module.index + sizeof(uint32_t)) &&
        head_of(module.index) == module.index_head)
        return module.index;
    map.is_current = false;
    writer_request_collection();
    return 0;
}

static int add_module(struct dl_phdr_info *loaded, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (map.sequence % 2 == 0) {
        if (map.loader_changes == loaded->dlpi_adds + loaded->dlpi_subs)
            return 1;
        map.sequence++;
        map.count = 0;
        map.loader_changes = loaded->dlpi_adds + loaded->dlpi_subs;
    }
    struct mapped_module module = {modules_span(loaded, PF_X), .bias = loaded->dlpi_addr};
    for (const char *const *name = WORDS("/libgomp", "/libomp.", "/libiomp"); *name; name++)
        module.is_openmp |= strstr(loaded->dlpi_name, *name) != NULL;
    for (size_t at = 0; at < loaded->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[at];
        if (segment->p_type == PT_GNU_EH_FRAME && segment->p_memsz > sizeof module.index_head) {
            module.index = module.bias + segment->p_vaddr;
            module.index_head = head_of(module.index);
        }
    }
    map.modules[map.count] = module;
    return ++map.count == MOST_MODULES;
}

void code_map_update(void)
{
    if (atomic_exchange(&map.is_current, true) && map.unloads == modules_unloads())
        return;
    map.unloads = modules_unloads();
    dl_iterate_phdr(add_module, NULL);
    map.sequence += map.sequence % 2;
}

struct code_place code_map_locate(uintptr_t code)
{
    struct code_place line;
    if (python_locate(code, &line))
        return line;
    struct mapped_module *module = module_of(code);
    if (module && !module->number)
        module->number = modules_locate(code).module;
    return module && module->number ? (struct code_place){module->number, code - module->bias}
                                    : (struct code_place){0, code};
}

void code_map_forget(void)
{
    for (size_t at = 0; at < map.count; at++)
        map.modules[at].number = 0;
}
