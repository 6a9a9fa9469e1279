/* Regions become sites, and calling contexts become stacks. */
#include "import/formats/otf2/reader.h"

#ifdef CAN_READ_OTF2

#include <inttypes.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/symbols/frames.h"
#include "import/frames/demangle.h"
#include "store/activity.h"

/* SITE_FUNCTION where the role says no more than that. */
static enum site_kind kind_of_role(OTF2_RegionRole role)
{
    switch (role) {
    case OTF2_REGION_ROLE_LOOP:
        return SITE_LOOP;
    case OTF2_REGION_ROLE_PARALLEL:
        return SITE_PARALLEL;
    case OTF2_REGION_ROLE_BARRIER:
    case OTF2_REGION_ROLE_IMPLICIT_BARRIER:
    case OTF2_REGION_ROLE_CRITICAL:
    case OTF2_REGION_ROLE_ATOMIC:
    case OTF2_REGION_ROLE_ORDERED:
    case OTF2_REGION_ROLE_FLUSH:
    case OTF2_REGION_ROLE_TASK_WAIT:
    case OTF2_REGION_ROLE_THREAD_WAIT:
        return SITE_SYNC;
    case OTF2_REGION_ROLE_COLL_ONE2ALL:
    case OTF2_REGION_ROLE_COLL_ALL2ONE:
    case OTF2_REGION_ROLE_COLL_ALL2ALL:
    case OTF2_REGION_ROLE_COLL_OTHER:
    case OTF2_REGION_ROLE_POINT2POINT:
    case OTF2_REGION_ROLE_RMA:
    case OTF2_REGION_ROLE_DATA_TRANSFER:
        return SITE_COMMUNICATION;
    case OTF2_REGION_ROLE_CODE:
    case OTF2_REGION_ROLE_SECTIONS:
    case OTF2_REGION_ROLE_SECTION:
    case OTF2_REGION_ROLE_WORKSHARE:
    case OTF2_REGION_ROLE_SINGLE:
    case OTF2_REGION_ROLE_SINGLE_SBLOCK:
    case OTF2_REGION_ROLE_MASTER:
    case OTF2_REGION_ROLE_CRITICAL_SBLOCK:
    case OTF2_REGION_ROLE_ORDERED_SBLOCK:
    case OTF2_REGION_ROLE_TASK:
    case OTF2_REGION_ROLE_TASK_UNTIED:
    case OTF2_REGION_ROLE_TASK_CREATE:
    case OTF2_REGION_ROLE_ARTIFICIAL:
        return SITE_REGION;
    default:
        return SITE_FUNCTION;
    }
}

/* EZTrace declares every region as a user function. */
static void classify_eztrace_region(struct slice name, struct site *site)
{
    static const struct {
        const char *name;
        enum site_kind kind;
        bool runtime;
    } known[] = {
        {"Working", SITE_REGION, false},           {"EZTrace finalize", SITE_REGION, true},
        {"OpenMP Parallel", SITE_PARALLEL, false}, {"OpenMP Loop", SITE_LOOP, false},
        {"OpenMP For", SITE_LOOP, false},          {"OpenMP critical", SITE_SYNC, false},
        {"OpenMP barrier", SITE_SYNC, false},      {"OpenMP implicit barrier", SITE_SYNC, false},
        {"malloc", SITE_FUNCTION, true},           {"calloc", SITE_FUNCTION, true},
        {"realloc", SITE_FUNCTION, true},          {"free", SITE_FUNCTION, true},
    };
    for (size_t at = 0; at < COUNT_OF(known); at++) {
        if (strcasecmp(name.data, known[at].name) == 0) {
            site->kind = known[at].kind;
            site->runtime = known[at].runtime;
        }
    }
}

static struct site classify(const struct otf_reader *reader, const struct otf_definition *region,
                            bool on_stream)
{
    const OTF2_RegionRole role = region->region.role;
    const struct slice name = otf_text(reader, region->name);
    struct site site = {
        .kind = kind_of_role(role),
        .runtime = role == OTF2_REGION_ROLE_WRAPPER || role == OTF2_REGION_ROLE_ALLOCATE ||
                   role == OTF2_REGION_ROLE_REALLOCATE || role == OTF2_REGION_ROLE_DEALLOCATE ||
                   region->region.paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM,
    };
    if (on_stream) {
        site.kind = site.kind == SITE_FUNCTION ? SITE_KERNEL : site.kind;
        site.collector_total = role == OTF2_REGION_ROLE_ARTIFICIAL; /* "COMPUTE IDLE" */
        return site;
    }

    /* The name goes first, so that MPI_Wait is of one kind whichever collector recorded it. */
    const bool is_users_code = region->region.paradigm == OTF2_PARADIGM_COMPILER;
    struct library_call call;
    if (!is_users_code && call_of_library(name, &call)) {
        site.kind = call.kind == SITE_FUNCTION ? site.kind : call.kind;
        site.runtime = true;
    } else if (reader->from_eztrace) {
        classify_eztrace_region(name, &site);
    }
    return site;
}

static site_id define_site(struct otf_reader *reader, const struct otf_definition *region,
                           bool on_stream)
{
    struct site site = classify(reader, region, on_stream);
    demangle(otf_text(reader, region->name), &reader->scratch);
    if (reader->scratch.length == 0)
        bytes_append_string(&reader->scratch, "(unnamed)");
    site.name = sink_string(reader->sink, bytes_slice(&reader->scratch));
    /* Without a line, the "file" is the name of the program or of a paradigm. */
    if (region->region.line != 0 && region->region.line != OTF2_UNDEFINED_UINT32) {
        const struct slice file = otf_text(reader, region->region.file);
        site.file = sink_string(reader->sink, file);
        site.line = region->region.line;
    }
    site.runtime |= frame_is_runtime(bytes_slice(&reader->scratch),
                                     slice_of(sink_text(reader->sink, site.file)), slice_of(""));
    return sink_site(reader->sink, &site, 0);
}

site_id otf_site_of(struct otf_reader *reader, OTF2_RegionRef region)
{
    struct otf_definition *definition = otf_find(reader, OTF_REGION, region);
    if (!definition) {
        const struct label name = label_printf("(undefined region %" PRIu32 ")", region);
        return sink_site(reader->sink,
                         &(struct site){.name = sink_string(reader->sink, slice_of(name.text))}, 0);
    }
    const bool on_stream =
        reader->cursor.location->location.type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
    site_id *site = &definition->region.sites[on_stream];
    if (!*site)
        *site = define_site(reader, definition, on_stream);
    return *site;
}

context_id otf_stack_of(struct otf_reader *reader, OTF2_CallingContextRef context)
{
    VEC(struct otf_calling_context *) unseen = {0};
    struct otf_definition *frame = otf_find(reader, OTF_CALLING_CONTEXT, context);
    /* The count ends a walk among parents that form a cycle. */
    while (frame && !frame->calling_context.stack && unseen.count < reader->definitions.all.count) {
        vec_push(&unseen, &frame->calling_context);
        frame = otf_find(reader, OTF_CALLING_CONTEXT, frame->calling_context.parent);
    }
    context_id stack = frame ? frame->calling_context.stack : 0;
    while (unseen.count) {
        struct otf_calling_context *inner = unseen.items[--unseen.count];
        stack = sink_context(reader->sink, stack, otf_site_of(reader, inner->region), 0);
        inner->stack = stack;
    }
    vec_free(&unseen);
    return stack;
}

#endif
