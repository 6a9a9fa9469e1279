#include "collect/runtime/mpi/layer/handles.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/hash.h"
#include "collect/runtime/mpi/layer/world.h"

enum {
    BUCKET_COUNT = 4096
};

enum entry_kind {
    ENTRY_COMMUNICATOR,
    ENTRY_MEMBERSHIP,
    ENTRY_TRANSFER
};

/* base/map.h ends the program when memory runs out, which a guest must not do. */
struct entry {
    struct entry *next;
    enum entry_kind kind;
    uint64_t key;
    uint64_t repeats; /* further takes that it stands for */
    union {
        struct communicator *communicator;
        uint64_t communicators_made; /* with the same members */
        struct transfer transfer;
    };
};

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static struct entry *buckets[BUCKET_COUNT];

/* The link to the first such entry, or else the last link of its bucket. */
static struct entry **find(enum entry_kind kind, uint64_t key)
{
    struct entry **link = &buckets[hash_word(kind, key) % BUCKET_COUNT];
    while (*link && ((*link)->kind != kind || (*link)->key != key))
        link = &(*link)->next;
    return link;
}

static struct entry *append(struct entry entry)
{
    struct entry **link = find(entry.kind, entry.key);
    while (*link)
        link = &(*link)->next;
    *link = malloc(sizeof entry);
    if (*link)
        **link = entry;
    return *link;
}

static bool take(enum entry_kind kind, uint64_t key, struct entry *taken)
{
    pthread_mutex_lock(&guard);
    struct entry **link = find(kind, key);
    struct entry *entry = *link;
    const bool found = entry && !entry->repeats;
    if (found) {
        *taken = *entry;
        *link = entry->next;
    } else if (entry) {
        entry->repeats--;
    }
    pthread_mutex_unlock(&guard);
    if (found)
        free(entry);
    return found;
}

/* Consumes the group. The caller frees the result, which is NULL if there is no memory. */
static int *world_ranks_of(MPI_Group group, int *count, uint64_t *hash)
{
    PMPI_Group_size(group, count);
    MPI_Group world = world_group();
    int *ranks = world == MPI_GROUP_NULL ? NULL : calloc(2 * (size_t)*count, sizeof *ranks);
    if (ranks) {
        int *own_numbers = ranks + *count;
        for (int at = 0; at < *count; at++)
            own_numbers[at] = at;
        PMPI_Group_translate_ranks(group, *count, own_numbers, world, ranks);
        /* A sum, so that both sides of an intercommunicator arrive at the same. */
        *hash += hash_slice(0, (struct slice){(const char *)ranks, (size_t)*count * sizeof *ranks});
    }
    if (world != MPI_GROUP_NULL)
        PMPI_Group_free(&world);
    PMPI_Group_free(&group);
    return ranks;
}

static struct communicator *describe(MPI_Comm handle)
{
    struct communicator *communicator = calloc(1, sizeof *communicator);
    if (!communicator)
        return NULL;
    communicator->users = 1;
    PMPI_Comm_rank(handle, &communicator->own_rank);
    if (handle == MPI_COMM_WORLD) {
        PMPI_Comm_size(handle, &communicator->peer_count);
        communicator->is_distinct = true;
        return communicator;
    }
    MPI_Group group;
    PMPI_Comm_group(handle, &group);
    int *peers = world_ranks_of(group, &communicator->peer_count, &communicator->id);
    int is_inter = 0;
    PMPI_Comm_test_inter(handle, &is_inter);
    if (is_inter) {
        free(peers);
        PMPI_Comm_remote_group(handle, &group);
        peers = world_ranks_of(group, &communicator->peer_count, &communicator->id);
    }
    communicator->is_inter = is_inter;
    communicator->world_ranks = peers;
    if (!peers)
        communicator->peer_count = 0;
    return communicator;
}

static void keep(MPI_Comm handle, bool is_counted)
{
    struct communicator *communicator = describe(handle);
    if (!communicator)
        return;
    pthread_mutex_lock(&guard);
    struct entry *same = is_counted ? *find(ENTRY_MEMBERSHIP, communicator->id) : NULL;
    if (is_counted && !same)
        same = append((struct entry){.kind = ENTRY_MEMBERSHIP, .key = communicator->id});
    if (same) {
        communicator->id = hash_word(communicator->id, ++same->communicators_made);
        communicator->is_distinct = !communicator->is_inter;
    }
    if (!append((struct entry){
            .kind = ENTRY_COMMUNICATOR, .key = KEY_OF(handle), .communicator = communicator}))
        communicator_release(communicator);
    pthread_mutex_unlock(&guard);
}

void communicator_add(MPI_Comm handle)
{
    communicator_remove(handle);
    if (handle != MPI_COMM_NULL)
        keep(handle, true);
}

void communicator_remove(MPI_Comm handle)
{
    struct entry entry;
    if (take(ENTRY_COMMUNICATOR, KEY_OF(handle), &entry))
        communicator_release(entry.communicator);
}

static struct communicator *use_known(MPI_Comm handle)
{
    pthread_mutex_lock(&guard);
    const struct entry *entry = *find(ENTRY_COMMUNICATOR, KEY_OF(handle));
    struct communicator *communicator = entry ? entry->communicator : NULL;
    if (communicator)
        communicator->users++;
    pthread_mutex_unlock(&guard);
    return communicator;
}

struct communicator *communicator_use(MPI_Comm handle)
{
    struct communicator *communicator = use_known(handle);
    if (communicator || handle == MPI_COMM_NULL)
        return communicator;
    keep(handle, false);
    return use_known(handle);
}

void communicator_release(struct communicator *communicator)
{
    if (communicator && --communicator->users == 0) {
        free(communicator->world_ranks);
        free(communicator);
    }
}

int communicator_world_rank(const struct communicator *communicator, int peer)
{
    if (!communicator || peer < 0 || peer >= communicator->peer_count)
        return -1;
    return communicator->world_ranks ? communicator->world_ranks[peer] : peer;
}

void transfer_keep(uintptr_t key, struct transfer transfer)
{
    pthread_mutex_lock(&guard);
    if (!append((struct entry){.kind = ENTRY_TRANSFER, .key = key, .transfer = transfer}))
        communicator_release(transfer.communicator);
    pthread_mutex_unlock(&guard);
}

void transfer_keep_latest(uintptr_t key, struct transfer send)
{
    pthread_mutex_lock(&guard);
    struct entry *entry = *find(ENTRY_TRANSFER, key);
    if (entry && entry->transfer.is_send && !entry->transfer.is_persistent) {
        communicator_release(entry->transfer.communicator);
        entry->transfer = send;
        entry->repeats++;
    } else if (!append((struct entry){.kind = ENTRY_TRANSFER, .key = key, .transfer = send})) {
        communicator_release(send.communicator);
    }
    pthread_mutex_unlock(&guard);
}

bool transfer_find(uintptr_t key, struct transfer *transfer)
{
    pthread_mutex_lock(&guard);
    const struct entry *entry = *find(ENTRY_TRANSFER, key);
    if (entry)
        *transfer = entry->transfer;
    pthread_mutex_unlock(&guard);
    return entry != NULL;
}

bool transfer_take(uintptr_t key, struct transfer *transfer)
{
    struct entry entry;
    if (!take(ENTRY_TRANSFER, key, &entry))
        return false;
    *transfer = entry.transfer;
    return true;
}

void handles_describe(struct mpi_state *state)
{
    pthread_mutex_lock(&guard);
    for (size_t at = 0; at < BUCKET_COUNT; at++) {
        for (const struct entry *entry = buckets[at]; entry; entry = entry->next) {
            const struct transfer *transfer = &entry->transfer;
            if (entry->kind == ENTRY_TRANSFER && transfer->is_send && transfer->is_active)
                state->in_flight += transfer->bytes;
            const struct communicator *own = entry->communicator;
            if (entry->kind == ENTRY_COMMUNICATOR && own->is_distinct &&
                state->count < MPI_KEPT_COMMUNICATORS)
                state->communicators[state->count++] =
                    (struct mpi_communicator){own->id, (uint64_t)own->peer_count, own->collectives};
        }
    }
    pthread_mutex_unlock(&guard);
}
