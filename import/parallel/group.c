#include "import/parallel/group.h"

struct member member_join(const struct import_group *group, struct error *error)
{
    const unsigned own = group->member;
    struct member self = {.group = group, .error = error, .is_leader = own == IMPORT_LEADER};
    /* In base `fan_in`, a parent is its child without the last digit that is not 0. */
    for (uint64_t stride = 1; stride < group->size; stride *= group->fan_in) {
        const uint64_t digit = own / stride % group->fan_in;
        self.parent = (unsigned)(own - digit * stride);
        if (digit)
            break;
        for (uint64_t step = 1; step < group->fan_in && own + step * stride < group->size; step++)
            vec_push(&self.children, (unsigned)(own + step * stride));
    }
    return self;
}

void member_leave(struct member *self)
{
    vec_free(&self->children);
    bytes_free(&self->message);
}

static bool note_connection(struct member *self, bool reached, unsigned other)
{
    self->is_disconnected = !reached;
    return reached ||
           error_set(self->error, "the import lost its process %u, or was interrupted", other);
}

bool member_send(struct member *self, unsigned to, struct slice message)
{
    return !self->is_disconnected &&
           note_connection(self, self->group->send(self->group, to, message), to);
}

bool member_receive(struct member *self, unsigned from)
{
    return !self->is_disconnected &&
           note_connection(self, self->group->receive(self->group, from, &self->message), from);
}

static void send_outcome(struct member *self, unsigned to)
{
    member_send(self, to, slice_of(self->error->failed ? self->error->message : ""));
}

static void receive_outcome(struct member *self, unsigned from)
{
    if (member_receive(self, from) && self->message.length)
        error_set(self->error, "%s", bytes_string(&self->message));
}

bool member_barrier(struct member *self)
{
    vec_each (const unsigned, child, &self->children)
        receive_outcome(self, *child);
    if (!self->is_leader) {
        send_outcome(self, self->parent);
        receive_outcome(self, self->parent);
    }
    vec_each (const unsigned, child, &self->children)
        send_outcome(self, *child);
    return !self->error->failed;
}

void member_broadcast(struct member *self, struct bytes *text)
{
    if (!self->is_leader && member_receive(self, self->parent))
        bytes_assign(text, bytes_slice(&self->message));
    vec_each (const unsigned, child, &self->children)
        member_send(self, *child, bytes_slice(text));
}
