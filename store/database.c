#include "store/database.h"

#include <arpa/inet.h>
#include <errno.h>
#include <lmdb.h>

#include "base/file.h"
#include "store/folder.h"
#include "store/frame.h"
#include "store/schema.h"
#include "store/tables.h"

enum {
    /* Room for the tables of later versions too. */
    MAX_TABLES = 128,
    /* LMDB's largest page, of which each value and each table may waste a few. */
    PAGE_ALLOWANCE = 32 * 1024
};

/* One transaction on an environment. The functions here return LMDB's status codes. */
struct session {
    MDB_env *environment;
    MDB_txn *transaction;
};

static int session_begin(struct session *session, const char *folder, unsigned read_only,
                         size_t map_size)
{
    *session = (struct session){0};
    char *path = path_join(folder, STORE_DATABASE_FILE);
    int status = mdb_env_create(&session->environment);
    if (status == MDB_SUCCESS)
        status = mdb_env_set_maxdbs(session->environment, MAX_TABLES);
    if (status == MDB_SUCCESS)
        status = mdb_env_set_mapsize(session->environment, map_size);
    if (status == MDB_SUCCESS)
        status =
            mdb_env_open(session->environment, path, MDB_NOSUBDIR | MDB_NOLOCK | read_only, 0666);
    if (status == MDB_SUCCESS)
        status = mdb_txn_begin(session->environment, NULL, read_only, &session->transaction);
    free(path);
    return status;
}

static void session_end(struct session *session)
{
    if (session->transaction)
        mdb_txn_abort(session->transaction);
    if (session->environment)
        mdb_env_close(session->environment);
}

struct chunk {
    size_t table;
    uint32_t number;
    struct bytes frame;
};

typedef VEC(struct chunk) chunk_list;

/* Compresses every table first, to know how large a map the file needs. Returns that size. */
static size_t encode_tables(const struct model *model, chunk_list *chunks)
{
    struct framer framer = {0};
    struct bytes encoded = {0};
    size_t map_size = (size_t)MAX_TABLES * PAGE_ALLOWANCE;
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        for (uint32_t number = 0; table_encode_chunk(model, table, number, &encoded); number++) {
            struct chunk chunk = {.table = table, .number = number};
            frame_compress(&framer, bytes_slice(&encoded), &chunk.frame);
            encoded.length = 0;
            map_size += (chunk.frame.length / PAGE_ALLOWANCE + 2) * PAGE_ALLOWANCE;
            vec_push(chunks, chunk);
        }
    }
    bytes_free(&encoded);
    framer_free(&framer);
    return map_size;
}

static int put_chunk(MDB_txn *transaction, const struct chunk *chunk)
{
    MDB_dbi table;
    const int status =
        mdb_dbi_open(transaction, table_schemas[chunk->table].name, MDB_CREATE, &table);
    uint32_t big_endian_number = htonl(chunk->number);
    MDB_val key = {sizeof big_endian_number, &big_endian_number};
    MDB_val value = {chunk->frame.length, chunk->frame.data};
    return status == MDB_SUCCESS ? mdb_put(transaction, table, &key, &value, MDB_APPEND) : status;
}

bool database_write(const char *folder, const struct model *model, struct error *error)
{
    chunk_list chunks = {0};
    struct session session;
    int status = session_begin(&session, folder, 0, encode_tables(model, &chunks));
    vec_each (struct chunk, chunk, &chunks) {
        if (status == MDB_SUCCESS)
            status = put_chunk(session.transaction, chunk);
        bytes_free(&chunk->frame);
    }
    vec_free(&chunks);
    if (status == MDB_SUCCESS) {
        status = mdb_txn_commit(session.transaction);
        session.transaction = NULL;
    }
    session_end(&session);

    /* LMDB reports every short write as EIO. */
    return status == MDB_SUCCESS ||
           error_set(error, "cannot write the store's tables in %s: %s%s", folder,
                     mdb_strerror(status),
                     status == EIO ? " (a full disk, a quota or `ulimit -f`?)" : "");
}

static int read_table(MDB_txn *transaction, struct model *model, size_t table,
                      struct framer *framer)
{
    MDB_dbi handle;
    int status = mdb_dbi_open(transaction, table_schemas[table].name, 0, &handle);
    struct bytes content = {0};
    for (uint32_t number = 0; status == MDB_SUCCESS; number++) {
        uint32_t big_endian_number = htonl(number);
        MDB_val key = {sizeof big_endian_number, &big_endian_number};
        MDB_val value;
        status = mdb_get(transaction, handle, &key, &value);
        if (status == MDB_SUCCESS &&
            !(frame_decompress(framer, (struct slice){value.mv_data, value.mv_size}, &content) &&
              table_decode_chunk(model, table, bytes_slice(&content))))
            status = MDB_CORRUPTED;
    }
    bytes_free(&content);
    return status == MDB_NOTFOUND ? MDB_SUCCESS : status;
}

bool database_read(const char *folder, struct model *model, struct error *error)
{
    /* LMDB raises a map size of 1 to what the file uses, instead of what its writer reserved. */
    struct session session;
    int status = session_begin(&session, folder, MDB_RDONLY, 1);
    struct framer framer = {0};
    for (size_t table = 0; status == MDB_SUCCESS && table < TABLE_COUNT; table++)
        status = read_table(session.transaction, model, table, &framer);
    framer_free(&framer);
    session_end(&session);

    if (status == MDB_CORRUPTED || (status == MDB_SUCCESS && !tables_are_consistent(model)))
        return error_set(error, "%s has damaged tables; import the trace again", folder);
    return status == MDB_SUCCESS ||
           error_set(error, "cannot read the tables of %s: %s", folder, mdb_strerror(status));
}
