/* The processes of a parallel import. They form a tree, whose root is the leader. */
#ifndef IMPORT_PARALLEL_GROUP_H
#define IMPORT_PARALLEL_GROUP_H

#include "base/bytes.h"
#include "base/error.h"
#include "base/vec.h"

enum {
    IMPORT_LEADER = 0
};

/* Members talk to their parent, their children and the leader. */
struct import_group {
    unsigned member; /* this one */
    unsigned size;
    unsigned fan_in; /* of each level; from `size` on, all are children of the leader */

    /* Both may wait, and fail if the other end is lost. */
    bool (*send)(const struct import_group *group, unsigned to, struct slice message);
    bool (*receive)(const struct import_group *group, unsigned from, struct bytes *message);
};

/* One member's place in the tree. Its subtree is the run of members that starts with itself. */
struct member {
    const struct import_group *group;
    struct error *error;
    bool is_leader;
    unsigned parent;
    VEC(unsigned) children; /* ascending */
    bool is_disconnected;   /* a send or receive failed, so it must not wait again */
    struct bytes message;   /* the last that was received */
};

struct member member_join(const struct import_group *group, struct error *error);
void member_leave(struct member *self);

bool member_send(struct member *self, unsigned to, struct slice message);
bool member_receive(struct member *self, unsigned from);

/* Returns whether all have succeeded so far. If one has not, all get its error. */
bool member_barrier(struct member *self);

/* Gives every member the leader's `text`. */
void member_broadcast(struct member *self, struct bytes *text);

#endif
