/* Small OTF2 archives, written with libotf2's writer. A tick is a nanosecond. */
#include <stdio.h>
#include <unistd.h>

#include "import/formats/otf2/reader.h"
#include "tests/support/stores.h"
#include "tests/support/test.h"

#ifdef CAN_READ_OTF2

#define ANCHOR "run/job.otf2"

/* Each is the id of a string, and of the region or attribute that it names. */
enum {
    MAIN,
    LOOP,
    SEND,
    BARRIER,
    MALLOC,
    FREE,
    SIZE,
    RESULT,
    ARGUMENT,
    THREAD
};
static const char *const names[] = {"main",
                                    "for",
                                    "MPI_Sendrecv",
                                    "MPI_Barrier",
                                    "malloc",
                                    "free",
                                    "ALLOCATION_SIZE",
                                    "RESULT_ADDRESS",
                                    "ARGUMENT_ADDRESS"};

/* REVERSED has the ranks 2, 1, 0. ACROSS joins rank 0 to the ranks 1 and 2. */
enum {
    WORLD,
    REVERSED,
    ACROSS,
    SELF,
    RANKS = 3
};

static const uint64_t locations[RANKS] = {700, 5, 90000000000};
static OTF2_Archive *archive;
static OTF2_EvtWriter *ranks[RANKS];

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef at, void *by,
                            bool last)
{
    return (void)data, (void)type, (void)at, (void)by, (void)last, OTF2_FLUSH;
}

static void begin_archive(void)
{
    static const OTF2_FlushCallbacks callbacks = {.otf2_pre_flush = flush};
    archive = OTF2_Archive_Open("run", "job", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &callbacks, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    for (int rank = 0; rank < RANKS; rank++)
        ranks[rank] = OTF2_Archive_GetEvtWriter(archive, locations[rank]);
}

static void define_communicators(OTF2_GlobalDefWriter *out)
{
    static const struct {
        OTF2_GroupType type;
        uint32_t count;
        uint64_t members[RANKS];
    } groups[] = {
        {OTF2_GROUP_TYPE_COMM_GROUP, 3, {0, 1, 2}}, {OTF2_GROUP_TYPE_COMM_GROUP, 3, {2, 1, 0}},
        {OTF2_GROUP_TYPE_COMM_GROUP, 1, {0}},       {OTF2_GROUP_TYPE_COMM_GROUP, 2, {1, 2}},
        {OTF2_GROUP_TYPE_COMM_SELF, 0, {0}},
    };
    const OTF2_StringRef none = OTF2_UNDEFINED_STRING;
    OTF2_GlobalDefWriter_WriteGroup(out, 9, none, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    0, RANKS, locations);
    for (uint32_t id = 0; id < COUNT_OF(groups); id++)
        OTF2_GlobalDefWriter_WriteGroup(out, id, none, groups[id].type, OTF2_PARADIGM_MPI, 0,
                                        groups[id].count, groups[id].members);
    OTF2_GlobalDefWriter_WriteComm(out, WORLD, none, 0, OTF2_UNDEFINED_COMM, 0);
    OTF2_GlobalDefWriter_WriteComm(out, REVERSED, none, 1, WORLD, 0);
    OTF2_GlobalDefWriter_WriteInterComm(out, ACROSS, none, 2, 3, WORLD, 0);
    OTF2_GlobalDefWriter_WriteComm(out, SELF, none, 4, OTF2_UNDEFINED_COMM, 0);
}

/* The threads' name "P#0T#0" makes it an archive of EZTrace's. */
static void end_archive(const char *thread_name)
{
    for (int rank = 0; rank < RANKS; rank++)
        OTF2_Archive_CloseEvtWriter(archive, ranks[rank]);
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_GlobalDefWriter *out = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_GlobalDefWriter_WriteClockProperties(out, 1000000000, 0, 1, OTF2_UNDEFINED_TIMESTAMP);
    for (uint32_t id = 0; id <= THREAD; id++)
        OTF2_GlobalDefWriter_WriteString(out, id, id == THREAD ? thread_name : names[id]);
    for (uint32_t id = MAIN; id <= FREE; id++) {
        const OTF2_RegionRole role = id == LOOP     ? OTF2_REGION_ROLE_LOOP
                                     : id >= MALLOC ? OTF2_REGION_ROLE_ALLOCATE
                                                    : OTF2_REGION_ROLE_FUNCTION;
        OTF2_GlobalDefWriter_WriteRegion(out, id, id, id, id, role, OTF2_PARADIGM_USER, 0, id, 0,
                                         0);
    }
    for (uint32_t id = SIZE; id <= ARGUMENT; id++)
        OTF2_GlobalDefWriter_WriteAttribute(out, id, id, id, OTF2_TYPE_UINT64);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(out, rank, MAIN, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                OTF2_UNDEFINED_SYSTEM_TREE_NODE,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(out, locations[rank], THREAD,
                                           OTF2_LOCATION_TYPE_CPU_THREAD, 2, rank);
    }
    define_communicators(out);
    OTF2_GlobalDefWriter_WriteCallingContext(out, 0, MAIN, OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
                                             OTF2_UNDEFINED_CALLING_CONTEXT);
    OTF2_GlobalDefWriter_WriteCallingContext(out, 1, LOOP, OTF2_UNDEFINED_SOURCE_CODE_LOCATION, 0);
    ck_assert_int_eq(OTF2_Archive_Close(archive), OTF2_SUCCESS);
}

static void call(int rank, OTF2_RegionRef region, uint64_t start, uint64_t end)
{
    OTF2_EvtWriter_Enter(ranks[rank], NULL, start, region);
    OTF2_EvtWriter_Leave(ranks[rank], NULL, end, region);
}

static void barrier(int rank, uint64_t start, uint64_t end)
{
    OTF2_EvtWriter_Enter(ranks[rank], NULL, start, BARRIER);
    OTF2_EvtWriter_MpiCollectiveBegin(ranks[rank], NULL, start);
    OTF2_EvtWriter_MpiCollectiveEnd(ranks[rank], NULL, end, OTF2_COLLECTIVE_OP_BARRIER, WORLD,
                                    OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    OTF2_EvtWriter_Leave(ranks[rank], NULL, end, BARRIER);
}

static void write_messages(void)
{
    begin_archive();
    OTF2_EvtWriter_MpiSend(ranks[0], NULL, 0, 0, REVERSED, 1, 1000);
    OTF2_EvtWriter_MpiIsend(ranks[0], NULL, 100, 0, ACROSS, 1, 200, 1);
    OTF2_EvtWriter_MpiSend(ranks[0], NULL, 200, 2, WORLD, 1, 30);
    OTF2_EvtWriter_MpiSend(ranks[0], NULL, 210, (uint32_t)-2, WORLD, 1, 77);
    OTF2_EvtWriter_MpiIrecv(ranks[1], NULL, 150, 0, ACROSS, 1, 200, 1);
    OTF2_EvtWriter_MpiSend(ranks[1], NULL, 160, 0, SELF, 1, 4);
    OTF2_EvtWriter_MpiRecv(ranks[1], NULL, 170, 0, SELF, 1, 4);
    OTF2_EvtWriter_MpiRecv(ranks[2], NULL, 300, 0, WORLD, 1, 30);
    OTF2_EvtWriter_MpiRecv(ranks[2], NULL, 400, 2, REVERSED, 1, 1000);
    end_archive("thread");
}

TEST(messages_match_through_communicators)
{
    write_messages();
    struct store *store = imported("run");
    ck_assert_str_eq(catscope("report", "messages", ANCHOR, "--csv").out,
                     "from,to,count,bytes\n0,2,2,1030\n0,1,1,200\n1,1,1,4\n");
    yajl_val summary = report("summary", ANCHOR);
    ck_assert_int_eq(repairs(summary, "send_without_receive"), 0);
    ck_assert_int_eq(repairs(summary, "message_without_peer"), 1);

    struct series links = store_series(store, SERIES_LINKS, track_named(store, 0, "thread"), 0);
    union item first;
    ck_assert(series_get(&links, 0, &first));
    ck_assert_uint_eq(first.link.other_at, 400);
}

TEST(messages_count_where_they_are_sent)
{
    write_messages();
    ck_assert_str_eq(
        catscope("report", "messages", ANCHOR, "--csv", "--from", "100", "--to", "200").out,
        "from,to,count,bytes\n0,1,1,200\n1,1,1,4\n");
    ck_assert_str_eq(catscope("report", "messages", ANCHOR, "--csv", "--track", "rank:1-2").out,
                     "from,to,count,bytes\n1,1,1,4\n");
    assert_contains(catscope("report", "messages", project_file("tests/data/gemm.cats")).out,
                    "records no messages");
}

TEST(a_collective_describes_its_call_or_becomes_a_scope)
{
    begin_archive();
    barrier(0, 0, 10);
    OTF2_EvtWriter_MpiCollectiveBegin(ranks[0], NULL, 20);
    OTF2_EvtWriter_MpiCollectiveEnd(ranks[0], NULL, 50, OTF2_COLLECTIVE_OP_BCAST, REVERSED, 0, 0,
                                    64);
    end_archive("thread");
    struct store *store = imported(ANCHOR);
    assert_contains(arguments_of(store, "MPI_Barrier"), "operation: barrier");
    ck_assert_str_eq(arguments_of(store, "bcast"),
                     "operation: bcast\nroot: 2\nbytes sent: 0\nbytes received: 64\n");
    row_with(report("profile", ANCHOR), "name", "bcast", "kind", "communication", "inclusive",
             "30");
}

TEST(calling_contexts_give_scopes_and_samples)
{
    begin_archive();
    OTF2_EvtWriter_CallingContextEnter(ranks[0], NULL, 0, 1, 2);
    OTF2_EvtWriter_CallingContextSample(ranks[0], NULL, 5, 1, 1, 0);
    OTF2_EvtWriter_CallingContextLeave(ranks[0], NULL, 9, 1);
    end_archive("thread");
    row_with(report("profile", ANCHOR), "name", "for", "kind", "loop", "inclusive", "9");
    row_with(report("profile", ANCHOR, "--event", "samples"), "name", "main", "inclusive", "1",
             "self", "0");
}

TEST(scorep_attributes_give_allocations)
{
    begin_archive();
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    OTF2_EvtWriter_Enter(ranks[0], NULL, 0, MAIN);
    for (uint64_t block = 1; block <= 3; block++) {
        OTF2_AttributeList_AddUint64(list, SIZE, 100 * block);
        OTF2_EvtWriter_Enter(ranks[0], list, 10 * block, MALLOC);
        OTF2_AttributeList_AddUint64(list, RESULT, 4096 * block);
        OTF2_EvtWriter_Leave(ranks[0], list, 10 * block + 1, MALLOC);
        OTF2_AttributeList_AddUint64(list, ARGUMENT, block == 2 ? 4096 : 0);
        OTF2_EvtWriter_Enter(ranks[0], list, 10 * block + 2, FREE);
        OTF2_EvtWriter_Leave(ranks[0], NULL, 10 * block + 3, FREE);
    }
    OTF2_AttributeList_Delete(list);
    end_archive("thread");
    ck_assert_int_eq(integer(report("summary", ANCHOR), "peak_bytes"), 500);
    row_with(report("buffers", ANCHOR), "name", "main", "allocations", "3", "bytes", "600");
}

static const struct {
    const char *thread_name;
    int64_t duration;
} collectors[] = {{"P#0T#0", 40}, {"thread", 2040}};

TABLE_TEST(only_eztrace_ranks_are_aligned, collectors)
{
    begin_archive();
    for (int rank = 0; rank < RANKS; rank++)
        barrier(rank, 1010 * rank, 1000 * rank + 40);
    end_archive(collectors[row].thread_name);
    ck_assert_int_eq(integer(report("summary", ANCHOR), "duration"), collectors[row].duration);
}

TEST(eztrace_gaps_are_told)
{
    begin_archive();
    for (int rank = 0; rank < RANKS; rank++)
        call(rank, SEND, 0, 10);
    end_archive("P#0T#0");
    ck_assert(store_model(imported(ANCHOR))->overview.source.unaligned);
    const char *warnings = catscope("report", "summary", ANCHOR).err;
    assert_contains(warnings, "times cannot be compared across ranks");
    assert_contains(warnings, "no message for 3 sends");
}

/* After a chunk's header of 18 bytes, an event here takes 9 for its time and 2 for itself. */
static const struct {
    off_t size;
    int64_t events; /* that remain; -1 for as many as the second chunk's header gives */
} cuts[] = {{0, 0},
            {10, 0},
            {18 + 11 * 7, 7},
            {18 + 11 * 8 - 1, 7},
            {OTF2_CHUNK_SIZE_MIN, -1},
            {OTF2_CHUNK_SIZE_MIN + 9, -1},
            {OTF2_CHUNK_SIZE_MIN + 20, -1}};

TABLE_TEST(a_cut_file_gives_its_whole_events_and_no_others, cuts)
{
    begin_archive();
    call(0, MAIN, 0, 10);
    for (uint64_t time = 1; time < 60000; time += 2)
        call(1, MAIN, time, time + 1);
    end_archive("thread");
    ck_assert_int_eq(integer(report("summary", ANCHOR), "events"), 2 + 60000);

    int64_t next_event;
    memcpy(&next_event, read_file("run/job/5.evt").data + OTF2_CHUNK_SIZE_MIN + 2,
           sizeof next_event);
    ck_assert_int_eq(truncate("run/job/5.evt", cuts[row].size), 0);
    const struct run run = catscope("import", "-o", "cut.catsdb", ANCHOR);
    assert_contains(
        run.err, formatted("run/job/5.evt: byte %d: the file is cut short", (int)cuts[row].size));
    yajl_val summary = report("summary", "cut.catsdb");
    ck_assert(boolean(summary, "cut"));
    ck_assert_int_eq(integer(summary, "events"),
                     2 + (cuts[row].events < 0 ? next_event - 1 : cuts[row].events));
}

TEST(broken_archives_are_refused)
{
    write_messages();
    assert_refused(write_bytes("copy", read_file(ANCHOR)), "read only in place");
    assert_refused(write_bytes("alone.otf2", read_file(ANCHOR)), "cannot read alone.def");
    assert_refused(write_bytes("cut.otf2", (struct slice){read_file(ANCHOR).data, 40}),
                   "byte 40: this OTF2 anchor file is cut short");
    const struct slice anchor = read_file(ANCHOR);
    char *damaged = memcpy(keep(malloc(anchor.length)), anchor.data, anchor.length);
    memset(damaged + 49, 0x7f, 4); /* the number of properties */
    assert_refused(write_bytes("bad.otf2", (struct slice){damaged, anchor.length}), "damaged");
    assert_refused(write_file("empty.otf2", ""), "is empty");
    assert_contains(
        catscope("import", "-o", "s", "--format", "otf2", write_file("text", "hello")).err,
        "no OTF2 anchor");
    ck_assert_int_eq(rename("run/job", "elsewhere"), 0);
    assert_contains(catscope("import", "-o", "s", ANCHOR).err, "cannot read run/job/700.evt");
    ck_assert_int_eq(truncate("run/job.def", 100), 0);
    assert_refused(ANCHOR, "run/job.def: byte 100: the archive's definitions are cut short");
}

#else

TEST(without_the_library_an_archive_names_the_package)
{
    assert_refused(write_file("job.otf2", "\3BOTF2"), "libotf2-trace-dev");
}

#endif
