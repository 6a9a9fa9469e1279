/*
 * 1. The members agree on the clocks, and each writes its part.
 * 2. The tables are merged up the tree, and the translations of their ids go down it.
 * 3. Each member rewrites its own series with the ids of the whole.
 * 4. The leader joins those as they are, and matches the messages and sync events.
 *
 * Each barrier propagates any failure. Between two, a member that has failed still sends and
 * receives what the others expect, so none waits for ever.
 */
#include "import/parallel/parallel_import.h"

#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "import/copy/merge/merge.h"
#include "import/copy/merge/parts.h"
#include "import/importer.h"
#include "store/folder.h"

#define PART_MARK ".part-"

/* The stores that a member writes on the way. */
enum stage {
    STAGE_PART,
    STAGE_TABLES, /* of its subtree */
    STAGE_SERIES,
    STAGE_COUNT
};

struct job {
    struct member self;
    const struct import_request *request;
    const char *store_path;
    struct error *error;
    struct bytes part_name; /* with PART_MARK, which a number is to follow */
    struct importer part;
    struct importer whole; /* the leader's */
};

/*
 * Parts lie beside the store, the one place that every node is known to see. Each is named as a
 * draft of the leader's, so no other import has the name, and the leftovers of a kill are cleared.
 */
static void name_parts(struct job *job)
{
    char *parent = path_parent(job->store_path);
    bytes_printf(&job->part_name, "%s/%.100s" PART_MARK, parent, path_base(job->store_path));
    char *draft = folder_draft_path(bytes_string(&job->part_name));
    bytes_assign(&job->part_name, slice_of(draft));
    member_broadcast(&job->self, &job->part_name);
    free(draft);
    free(parent);
}

static char *path_of(struct job *job, unsigned member, enum stage stage)
{
    const char *name = bytes_string(&job->part_name);
    struct slice tail = slice_of(name);
    while (slice_take_past(&tail, PART_MARK))
        continue;
    struct bytes path = {0};
    bytes_printf(&path, "%.*s%u%c%s", (int)(tail.data - name), name, member, 'a' + stage,
                 tail.data);
    return bytes_release(&path);
}

/* NULL after a failure. */
static struct store *open_stage(struct job *job, unsigned member, enum stage stage)
{
    char *path = path_of(job, member, stage);
    struct store *store = job->error->failed ? NULL : store_open(path, job->error);
    free(path);
    return store;
}

/* The leader writes every stage after the first into the whole. NULL after a failure. */
static struct store_writer *begin_stage(struct job *job, enum stage stage)
{
    if (job->error->failed || job->self.is_leader)
        return job->error->failed ? NULL : job->whole.store;
    char *path = path_of(job, job->self.group->member, stage);
    struct store_writer *writer = store_writer_create(path, true, job->error);
    free(path);
    return writer;
}

static void end_stage(const struct job *job, struct store_writer *writer)
{
    if (writer && !job->self.is_leader) {
        store_writer_commit(writer);
        store_writer_close(writer);
    }
}

/* The parts */

static void align_hosts(struct member *self, struct sink *sink)
{
    struct bytes shifts = {0};
    if (self->is_leader) {
        for (unsigned other = 1; other < self->group->size; other++)
            while (member_receive(self, other) && self->message.length)
                part_learn_meetings(sink, bytes_slice(&self->message));
        part_find_shifts(sink, &shifts);
    } else {
        while (part_next_meetings(sink, &self->message) &&
               member_send(self, IMPORT_LEADER, bytes_slice(&self->message)))
            continue;
        member_send(self, IMPORT_LEADER, slice_of(""));
    }
    member_broadcast(self, &shifts);
    part_measure_inputs(sink, bytes_slice(&shifts));
    bytes_free(&shifts);
}

static void share_inputs(struct member *self, struct sink *sink)
{
    struct bytes inputs = {0};
    vec_each (const unsigned, child, &self->children)
        if (member_receive(self, *child))
            part_learn_inputs(sink, bytes_slice(&self->message));
    part_describe_inputs(sink, &inputs);
    if (!self->is_leader)
        member_send(self, self->parent, bytes_slice(&inputs));
    member_broadcast(self, &inputs);
    if (!self->is_leader && !self->is_disconnected)
        part_learn_inputs(sink, bytes_slice(&inputs));
    bytes_free(&inputs);
}

static uint64_t weight_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size + 1 : 1;
}

/* Gives each member consecutive traces of about equal total size, which keeps them in order. */
static void choose_share(const struct job *job, struct importer *importer)
{
    const struct import_request *request = job->request;
    const struct share share = {job->self.group->member, job->self.group->size};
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

static bool write_part(struct job *job)
{
    struct importer *part = &job->part;
    char *path = path_of(job, job->self.group->member, STAGE_PART);
    if (importer_begin(part, job->request, path, true, job->error)) {
        choose_share(job, part);
        part_begin(part->sink);
        importer_read(part);
    }
    free(path);
    if (!member_barrier(&job->self))
        return false;
    align_hosts(&job->self, part->sink);
    share_inputs(&job->self, part->sink);
    if (importer_check_inputs(part) && part_finish(part->sink))
        importer_commit(part, false);
    return member_barrier(&job->self);
}

/* The merge */

static struct translation add_tables(struct job *job, struct merger *merger, unsigned member,
                                     enum stage stage)
{
    struct store *store = open_stage(job, member, stage);
    const struct translation translation =
        store ? merger_add_tables(merger, store_model(store)) : (struct translation){0};
    if (store && store_error(store))
        error_set(job->error, "%s", store_error(store));
    store_close(store);
    return translation;
}

/* Gives the translation from the member's part to the whole. */
static struct translation merge_tables(struct job *job)
{
    struct member *self = &job->self;
    const bool is_leaf = self->children.count == 0;
    const struct format *format = job->part.format;
    struct merger merger = {
        .writer = is_leaf ? NULL : begin_stage(job, STAGE_TABLES),
        .same_processes = job->request->path_count == 1 && !(format && format->divides_processes),
    };
    struct translation own = {0};
    struct translation *below = NEW_ARRAY(struct translation, self->children.count);
    if (!is_leaf)
        own = add_tables(job, &merger, self->group->member, STAGE_PART);
    /* A child names the stage that has its subtree's tables, or none if it has failed. */
    for (size_t at = 0; at < self->children.count; at++)
        if (member_receive(self, self->children.items[at]) && self->message.length)
            below[at] = add_tables(job, &merger, self->children.items[at],
                                   (enum stage)self->message.data[0]);
    merger_free(&merger);
    end_stage(job, merger.writer);
    const char stage = is_leaf ? STAGE_PART : STAGE_TABLES;
    if (!self->is_leader)
        member_send(self, self->parent, (struct slice){&stage, !job->error->failed});

    struct translation outer = {0};
    if (!self->is_leader && member_receive(self, self->parent))
        outer = translation_decode(bytes_slice(&self->message));
    for (size_t at = 0; at < self->children.count; at++) {
        translation_compose(&below[at], &outer);
        self->message.length = 0;
        translation_encode(&below[at], &self->message);
        member_send(self, self->children.items[at], bytes_slice(&self->message));
        translation_free(&below[at]);
    }
    free(below);
    if (is_leaf)
        return outer;
    translation_compose(&own, &outer);
    translation_free(&outer);
    return own;
}

static void rewrite_series(struct job *job, const struct translation *translation)
{
    struct store *part = open_stage(job, job->self.group->member, STAGE_PART);
    struct store_writer *writer = begin_stage(job, STAGE_SERIES);
    if (writer)
        merge_series(writer, part, translation, job->request->progress, job->error);
    end_stage(job, writer);
    store_close(part);
}

static void finish_whole(struct job *job, const struct translation *translation)
{
    struct member *self = &job->self;
    whole_begin(job->whole.sink);
    while (part_next_leftovers(job->part.sink, translation, &self->message))
        whole_take_leftovers(job->whole.sink, bytes_slice(&self->message));
    for (unsigned other = 1; other < self->group->size; other++) {
        while (member_receive(self, other) && self->message.length)
            whole_take_leftovers(job->whole.sink, bytes_slice(&self->message));
        struct store *series = open_stage(job, other, STAGE_SERIES);
        if (series)
            store_writer_copy_pack(job->whole.store, series);
        if (series && store_error(series))
            error_set(job->error, "%s", store_error(series));
        store_close(series);
    }
    if (member_barrier(self) && whole_finish(job->whole.sink))
        importer_commit(&job->whole, true);
}

static void send_leftovers(struct job *job, const struct translation *translation)
{
    struct member *self = &job->self;
    while (part_next_leftovers(job->part.sink, translation, &self->message) &&
           member_send(self, IMPORT_LEADER, bytes_slice(&self->message)))
        continue;
    member_send(self, IMPORT_LEADER, slice_of(""));
    member_barrier(self);
}

static void merge_parts(struct job *job, bool replace)
{
    if (job->self.is_leader)
        importer_begin(&job->whole, job->request, job->store_path, replace, job->error);
    struct translation translation = merge_tables(job);
    if (member_barrier(&job->self)) {
        rewrite_series(job, &translation);
        if (member_barrier(&job->self)) {
            (job->self.is_leader ? finish_whole : send_leftovers)(job, &translation);
            member_barrier(&job->self);
        }
    }
    translation_free(&translation);
    importer_end(&job->whole);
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
    if (group->size == 1)
        return import_alone(request, store_path, replace, error);
    char *path = path_trimmed(store_path);
    struct job job = {member_join(group, error), request, path, .error = error};
    if (!parallel_import_can_read(request))
        error_set(error, "several processes cannot share a pipe; give the traces as files");
    if (job.self.is_leader)
        folder_may_publish(path, replace, error);
    name_parts(&job);
    if (member_barrier(&job.self) && write_part(&job))
        merge_parts(&job, replace);
    importer_end(&job.part);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        char *written = path_of(&job, group->member, stage);
        folder_remove(written);
        free(written);
    }
    member_leave(&job.self);
    bytes_free(&job.part_name);
    free(path);
    return !error->failed;
}
