/* An MPI job, in which each rank now and then passes a message to the next. */
#include "tests/bench/generate/generate.h"

#ifdef HAVE_OTF2
#include <otf2/otf2.h>
#endif

#if defined(HAVE_OTF2) && OTF2_VERSION_MAJOR >= 3

#include "base/alloc.h"

enum {
    CALLS_PER_MESSAGE = 64,
    EMPTY_STRING = FUNCTION_COUNT,
    FIRST_RANK_STRING,
    LOCATIONS_GROUP = 0,
    WORLD_GROUP = 1,
    WORLD = 0
};

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)data, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

static void write_events(struct program *program, OTF2_Archive *archive, uint64_t *counts)
{
    const uint32_t ranks = (uint32_t)program->threads.count;
    OTF2_EvtWriter **writers = NEW_ARRAY(OTF2_EvtWriter *, ranks);
    OTF2_Archive_OpenEvtFiles(archive);
    for (uint32_t rank = 0; rank < ranks; rank++)
        writers[rank] = OTF2_Archive_GetEvtWriter(archive, rank);
    for (struct step step; program_step(program, &step);) {
        OTF2_EvtWriter *writer = writers[step.thread];
        const uint32_t function = program->nodes[step.node].function;
        if (!step.is_entry) {
            OTF2_EvtWriter_Leave(writer, NULL, step.time, function);
            continue;
        }
        OTF2_EvtWriter_Enter(writer, NULL, step.time, function);
        if (program_random(program, CALLS_PER_MESSAGE) == 0) {
            const uint32_t next = step.thread + 1 < ranks ? step.thread + 1 : 0;
            const uint64_t bytes = UINT64_C(8) << program_random(program, 12);
            OTF2_EvtWriter_MpiSend(writer, NULL, step.time, next, WORLD, 0, bytes);
            OTF2_EvtWriter_MpiRecv(writers[next], NULL, step.time + 10, step.thread, WORLD, 0,
                                   bytes);
        }
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        OTF2_EvtWriter_GetNumberOfEvents(writers[rank], &counts[rank]);
        OTF2_Archive_CloseEvtWriter(archive, writers[rank]);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    free(writers);
}

static void write_ranks(OTF2_GlobalDefWriter *writer, uint32_t ranks, const uint64_t *counts)
{
    uint64_t *members = NEW_ARRAY(uint64_t, ranks);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, EMPTY_STRING, EMPTY_STRING,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const OTF2_StringRef name = FIRST_RANK_STRING + rank;
        members[rank] = rank;
        OTF2_GlobalDefWriter_WriteString(writer, name, label_printf("MPI Rank %u", rank).text);
        OTF2_GlobalDefWriter_WriteLocationGroup(
            writer, rank, name, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(writer, rank, name, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           counts[rank], rank);
    }
    OTF2_GlobalDefWriter_WriteGroup(writer, LOCATIONS_GROUP, EMPTY_STRING,
                                    OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, ranks, members);
    OTF2_GlobalDefWriter_WriteGroup(writer, WORLD_GROUP, EMPTY_STRING, OTF2_GROUP_TYPE_COMM_GROUP,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, ranks, members);
    OTF2_GlobalDefWriter_WriteComm(writer, WORLD, EMPTY_STRING, WORLD_GROUP, OTF2_UNDEFINED_COMM,
                                   OTF2_COMM_FLAG_NONE);
    free(members);
}

static void write_definitions(const struct program *program, OTF2_Archive *archive,
                              const uint64_t *counts)
{
    const uint32_t ranks = (uint32_t)program->threads.count;
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t rank = 0; rank < ranks; rank++)
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, rank));
    OTF2_Archive_CloseDefFiles(archive);

    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000000, 0, program->now + 1,
                                              OTF2_UNDEFINED_TIMESTAMP);
    for (uint32_t function = 0; function < FUNCTION_COUNT; function++)
        OTF2_GlobalDefWriter_WriteString(writer, function, program->names[function].text);
    OTF2_GlobalDefWriter_WriteString(writer, EMPTY_STRING, "");
    for (uint32_t function = 0; function < FUNCTION_COUNT; function++)
        OTF2_GlobalDefWriter_WriteRegion(writer, function, function, function, EMPTY_STRING,
                                         OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER,
                                         OTF2_REGION_FLAG_NONE, EMPTY_STRING, 0, 0);
    write_ranks(writer, ranks, counts);
}

void write_otf2(struct program *program)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    OTF2_Archive *archive = OTF2_Archive_Open(
        "otf2", "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
        OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (!archive || OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL) != OTF2_SUCCESS ||
        OTF2_Archive_SetSerialCollectiveCallbacks(archive) != OTF2_SUCCESS)
        fatal("cannot create the archive");
    uint64_t *counts = NEW_ARRAY(uint64_t, program->threads.count);
    write_events(program, archive, counts);
    write_definitions(program, archive, counts);
    free(counts);
    if (OTF2_Archive_Close(archive) != OTF2_SUCCESS)
        fatal("cannot write the archive");
}

#else

void write_otf2(struct program *program)
{
    (void)program;
    fatal("this was built without libotf2 3.0 or later");
}

#endif
