/*
 * The members pass four barriers: at the start, before relating their clocks, once their parts are
 * written, and once those are merged. Each barrier also propagates any failure, so no member waits
 * for one that has stopped.
 */
#include "import/parallel/parallel_import.h"

#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "import/copy/merge/parts.h"
#include "import/importer.h"
#include "store/folder.h"

struct member {
    const struct import_group *group;
    const struct import_request *request;
    const char *store_path;
    struct error *error;
    bool is_disconnected; /* a send or receive failed, so it must not wait again */
    char *part_path;
    struct bytes message;
};

static bool is_leader(const struct member *self)
{
    return self->group->member == IMPORT_LEADER;
}

static bool note_connection(struct member *self, bool reached, unsigned other)
{
    self->is_disconnected = !reached;
    return reached ||
           error_set(self->error, "the import lost its process %u, or was interrupted", other);
}

static bool send_to(struct member *self, unsigned to, struct slice message)
{
    return !self->is_disconnected &&
           note_connection(self, self->group->send(self->group, to, message), to);
}

static bool receive_from(struct member *self, unsigned from)
{
    return !self->is_disconnected &&
           note_connection(self, self->group->receive(self->group, from, &self->message), from);
}

/* Barriers and broadcasts */

static void send_outcome(struct member *self, unsigned to)
{
    send_to(self, to, slice_of(self->error->failed ? self->error->message : ""));
}

static void receive_outcome(struct member *self, unsigned from)
{
    if (receive_from(self, from) && self->message.length)
        error_set(self->error, "%s", bytes_string(&self->message));
}

/* Returns whether all have succeeded so far. */
static bool barrier(struct member *self)
{
    if (!is_leader(self)) {
        send_outcome(self, IMPORT_LEADER);
        receive_outcome(self, IMPORT_LEADER);
        return !self->error->failed;
    }
    for (unsigned other = 1; other < self->group->size; other++)
        receive_outcome(self, other);
    for (unsigned other = 1; other < self->group->size; other++)
        send_outcome(self, other);
    return !self->error->failed;
}

/* Gives every member the leader's `text`. */
static void broadcast(struct member *self, struct bytes *text)
{
    for (unsigned other = 1; is_leader(self) && other < self->group->size; other++)
        send_to(self, other, bytes_slice(text));
    if (!is_leader(self) && receive_from(self, IMPORT_LEADER))
        bytes_assign(text, bytes_slice(&self->message));
}

/*
 * Parts lie beside the store, the one place that every node is known to see. Only the leader may
 * call this: each part is named as its draft, so no other import has the name, and the leftovers of
 * a kill are cleared.
 */
static char *path_of_part(const struct member *self, unsigned member)
{
    char *parent = path_parent(self->store_path);
    struct bytes name = {0};
    bytes_printf(&name, "%s/%.100s.part-%u", parent, path_base(self->store_path), member);
    char *path = folder_draft_path(bytes_string(&name));
    bytes_free(&name);
    free(parent);
    return path;
}

static bool begin_together(struct member *self, bool replace)
{
    if (is_leader(self)) {
        folder_may_publish(self->store_path, replace, self->error);
        self->part_path = path_of_part(self, IMPORT_LEADER);
        for (unsigned other = 1; other < self->group->size; other++) {
            char *path = path_of_part(self, other);
            send_to(self, other, slice_of(path));
            free(path);
        }
    } else if (receive_from(self, IMPORT_LEADER)) {
        self->part_path = bytes_release(&self->message);
    }
    return barrier(self);
}

static void align_hosts(struct member *self, struct sink *sink)
{
    struct bytes shifts = {0};
    if (is_leader(self)) {
        for (unsigned other = 1; other < self->group->size; other++)
            while (receive_from(self, other) && self->message.length)
                part_learn_meetings(sink, bytes_slice(&self->message));
        part_find_shifts(sink, &shifts);
    } else {
        while (part_next_meetings(sink, &self->message) &&
               send_to(self, IMPORT_LEADER, bytes_slice(&self->message)))
            continue;
        send_to(self, IMPORT_LEADER, slice_of(""));
    }
    broadcast(self, &shifts);
    part_measure_inputs(sink, bytes_slice(&shifts));
    bytes_free(&shifts);
}

static void share_inputs(struct member *self, struct sink *sink)
{
    struct bytes inputs = {0};
    for (unsigned other = 1; is_leader(self) && other < self->group->size; other++)
        if (receive_from(self, other))
            part_learn_inputs(sink, bytes_slice(&self->message));
    part_describe_inputs(sink, &inputs);
    if (!is_leader(self))
        send_to(self, IMPORT_LEADER, bytes_slice(&inputs));
    broadcast(self, &inputs);
    if (!is_leader(self) && !self->is_disconnected)
        part_learn_inputs(sink, bytes_slice(&inputs));
    bytes_free(&inputs);
}

/* The parts */

static uint64_t weight_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size + 1 : 1;
}

/* Gives each member consecutive traces of about equal total size, which keeps them in order. */
static void choose_share(const struct member *self, struct importer *importer)
{
    const struct import_request *request = self->request;
    const struct share share = {self->group->member, self->group->size};
    if (request->path_count == 1) {
        importer->share = share;
        return;
    }
    uint64_t *weights = NEW_ARRAY(uint64_t, request->path_count);
    uint64_t total = 0;
    for (size_t at = 0; at < request->path_count; at++)
        total += weights[at] = weight_of(request->paths[at]);
    importer->first_input = importer->end_input = 0;
    for (uint64_t at = 0, before = 0; at < request->path_count; before += weights[at++]) {
        const unsigned reader = share_of_place(share.count, before + weights[at] / 2, total);
        importer->first_input += reader < share.index;
        importer->end_input += reader <= share.index;
    }
    free(weights);
}

static void merge_part(struct member *self, struct merger *merger, unsigned member,
                       struct sink *own)
{
    char *path = path_of_part(self, member);
    struct store *part = self->error->failed ? NULL : store_open(path, self->error);

    /* Merge messages are received even after a failure, since their sender blocks. */
    while (member == IMPORT_LEADER ? part_next_message(own, &self->message)
                                   : receive_from(self, member) && self->message.length)
        if (!self->error->failed)
            merger_take_message(merger, part, bytes_slice(&self->message));
    if (member != IMPORT_LEADER)
        receive_outcome(self, member);
    if (!self->error->failed)
        merger_take_part(merger, part);
    store_close(part);
    free(path);
}

static void merge_parts(struct member *self, const struct importer *part, bool replace)
{
    struct sink *own = part->sink;
    const bool same_processes =
        self->request->path_count == 1 && !(part->format && part->format->divides_processes);
    struct importer whole;
    const bool begun =
        importer_begin(&whole, self->request, self->store_path, replace, self->error);
    struct merger *merger = begun ? merger_create(whole.sink, same_processes) : NULL;
    for (unsigned member = 0; member < self->group->size; member++)
        merge_part(self, merger, member, own);
    if (begun && merger_finish(merger))
        importer_commit(&whole);
    importer_end(&whole);
}

static void hand_over_part(struct member *self, struct sink *own)
{
    while (part_next_message(own, &self->message) &&
           send_to(self, IMPORT_LEADER, bytes_slice(&self->message)))
        continue;
    send_to(self, IMPORT_LEADER, slice_of(""));
    send_outcome(self, IMPORT_LEADER);
}

/* Returns false if it turns out that the leader must import alone. */
static bool import_in_parts(struct member *self, bool replace)
{
    struct importer part;
    if (importer_begin(&part, self->request, self->part_path, true, self->error)) {
        choose_share(self, &part);
        part_begin(part.sink);
        importer_read(&part);
    }
    bool divisible = true;
    if (barrier(self)) {
        align_hosts(self, part.sink);
        share_inputs(self, part.sink);
        divisible = self->is_disconnected || part_is_mergeable(part.sink);
        if (divisible && importer_check_inputs(&part) && part_finish(part.sink))
            importer_commit(&part);
    }
    if (divisible && barrier(self)) {
        if (is_leader(self))
            merge_parts(self, &part, replace);
        else
            hand_over_part(self, part.sink);
        barrier(self);
    }
    importer_end(&part);
    folder_remove(self->part_path);
    return divisible;
}

bool parallel_import_can_read(const struct import_request *request)
{
    for (size_t at = 0; at < request->path_count; at++) {
        struct stat status;
        if (strcmp(request->paths[at], "-") == 0 ||
            (stat(request->paths[at], &status) == 0 && !S_ISREG(status.st_mode) &&
             !S_ISDIR(status.st_mode)))
            return false;
    }
    return true;
}

bool parallel_import(const struct import_group *group, const struct import_request *request,
                     const char *store_path, bool replace, struct error *error)
{
    char *path = path_trimmed(store_path);
    struct member self = {.group = group, .request = request, .store_path = path, .error = error};
    if (group->size > 1 && !parallel_import_can_read(request))
        error_set(error, "several processes cannot share a pipe; give the traces as files");
    if (begin_together(&self, replace) && (group->size == 1 || !import_in_parts(&self, replace))) {
        if (is_leader(&self))
            import_alone(request, path, replace, error);
        barrier(&self);
    }
    free(self.part_path);
    bytes_free(&self.message);
    free(path);
    return !error->failed;
}
