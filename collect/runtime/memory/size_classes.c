#include "collect/runtime/memory/size_classes.h"

#include "base/alloc.h"

enum {
    GRAIN = 8
};

struct members {
    uint64_t count;
    struct live_block block;
};

static struct size_class {
    lock held;
    struct members owners;
    struct members others;
} classes[2 * SMALL_BLOCK / GRAIN];

atomic_bool size_classes_are_used;

struct live_block size_classes_add(size_t rounded, struct live_block block, uint32_t stackless)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (rounded / GRAIN >= COUNT_OF(classes))
        return (struct live_block){0};
    size_classes_are_used = true;
    struct size_class *class = &classes[rounded / GRAIN];
    lock_take(&class->held);
    const struct live_block owner = class->owners.block;
    const bool owns =
        !class->owners.count || (owner.pool == block.pool && owner.size == block.size);
    struct members *members = owns ? &class->owners : &class->others;
    block = (struct live_block){owns ? block.size : rounded, .pool = owns ? block.pool : stackless};
    *members = (struct members){members->count + 1, block};
    lock_release(&class->held);
    if (!owns && !atomic_flag_test_and_set(&warned))
        runtime_warn(false, "millions of small blocks are live at once, so some of their live "
                            "bytes have no stack, and are the allocator's rounded sizes");
    return block;
}

struct live_block size_classes_take(size_t rounded)
{
    if (rounded / GRAIN >= COUNT_OF(classes))
        return (struct live_block){0};
    struct size_class *class = &classes[rounded / GRAIN];
    lock_take(&class->held);
    struct members *members = class->others.count ? &class->others : &class->owners;
    const struct live_block block = members->count ? members->block : (struct live_block){0};
    members->count -= members->count > 0;
    lock_release(&class->held);
    return block;
}

void size_classes_forget(void)
{
    if (size_classes_are_used)
        memset(classes, 0, sizeof classes);
    size_classes_are_used = false;
}
