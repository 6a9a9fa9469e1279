/* A page of strings is their texts, each after its length and before a NUL. */
#include "store/pages.h"

#include "base/alloc.h"
#include "base/varint.h"
#include "store/state.h"

enum {
    PAGE_ROWS = 256
};

struct pages {
    struct store *store;
    enum table_id table;
    size_t count;
    VEC(char *) kept; /* by page; NULL where it has not been read */
    char *peeked;
    size_t peeked_page;
    size_t written; /* the pages from here on are only in `kept` */
};

static size_t rows_in_page(size_t count, size_t page)
{
    return MIN(count - page * PAGE_ROWS, (size_t)PAGE_ROWS);
}

struct pages *pages_open(struct store *store, enum table_id table)
{
    struct pages *pages = NEW(struct pages);
    *pages = (struct pages){.store = store, .table = table};
    struct database_entry last;
    /* A page takes more than a byte, which bounds what a false count can make views allocate. */
    if (database_find(store->database, table_schemas[table].name, UINT64_MAX, &last) &&
        ((last.key / PAGE_ROWS < pack_size(&store->nodes.pack) && last.rows <= PAGE_ROWS) ||
         pack_damaged(&store->nodes.pack, last.frame.offset)))
        pages->count = last.key + last.rows;
    pages->written = (pages->count + PAGE_ROWS - 1) / PAGE_ROWS;
    vec_extend(&pages->kept, pages->written);
    if (pages->count == 0 && table_schemas[table].blank)
        pages_append(pages, table_schemas[table].blank);
    return pages;
}

void pages_close(struct pages *pages)
{
    if (!pages)
        return;
    vec_each (char *, page, &pages->kept)
        free(*page);
    vec_free(&pages->kept);
    free(pages->peeked);
    free(pages);
}

size_t pages_count(const struct pages *pages)
{
    return pages->count;
}

/* Reading */

/* The slices, and after them the texts, in one allocation. */
static void *decode_strings(struct slice encoded, size_t count)
{
    struct slice *strings = alloc_zeroed(1, count * sizeof *strings + encoded.length);
    struct slice rest = {memcpy(strings + count, encoded.data, encoded.length), encoded.length};
    for (size_t at = 0; at < count; at++) {
        uint64_t length;
        if (!varint_take(&rest, &length) || length >= rest.length || rest.data[length]) {
            free(strings);
            return NULL;
        }
        strings[at] = (struct slice){rest.data, length};
        rest = slice_after(rest, length + 1);
    }
    return strings;
}

/* Parents come first, so every walk to the root ends. */
static bool contexts_are_valid(const struct context *contexts, size_t first, size_t count)
{
    for (size_t at = first ? 0 : 1; at < count; at++) {
        const struct context *context = &contexts[at];
        if (context->parent >= first + at || context->depth == 0 ||
            (context->parent >= first &&
             context->depth != contexts[context->parent - first].depth + 1))
            return false;
    }
    return true;
}

static void fill_common_fields(const struct model *model, struct buffer *buffers, size_t count)
{
    const struct schema *schema = &table_schemas[TABLE_BUFFERS];
    for (size_t column = 0; column < schema->field_count; column++) {
        const struct field *field = &schema->fields[column];
        for (size_t at = 0; field->is_common && at < count; at++)
            field_set(field, &buffers[at],
                      field_get(field, &model_buffer_group(model, buffers[at].group)->all));
    }
}

static char *decode_page(const struct pages *pages, size_t page, struct slice encoded)
{
    const struct schema *schema = &table_schemas[pages->table];
    const struct model *model = &pages->store->model;
    const size_t count = rows_in_page(pages->count, page);
    size_t found = count;
    void *rows = pages->table == TABLE_STRINGS ? decode_strings(encoded, count)
                                               : rows_decode(schema, encoded, &found);
    if (rows && found == count && page == 0 && schema->blank)
        memcpy(rows, schema->blank, schema->row_size);
    if (!rows || found != count || !rows_are_valid(schema, model, rows, count, schema->row_size) ||
        (pages->table == TABLE_CONTEXTS && !contexts_are_valid(rows, page * PAGE_ROWS, count))) {
        free(rows);
        return NULL;
    }
    if (pages->table == TABLE_BUFFERS)
        fill_common_fields(model, rows, count);
    return rows;
}

/* What stands in for a damaged page. Views can walk it safely until they report the error. */
static char *blank_page(const struct pages *pages, size_t page)
{
    const struct schema *schema = &table_schemas[pages->table];
    char *rows = alloc_zeroed(PAGE_ROWS, schema->row_size);
    for (size_t at = 0; schema->blank && at < PAGE_ROWS; at++) {
        memcpy(rows + at * schema->row_size, schema->blank, schema->row_size);
        if (pages->table == TABLE_CONTEXTS)
            ((struct context *)(void *)rows)[at].depth = page || at;
    }
    return rows;
}

static char *read_page(const struct pages *pages, size_t page)
{
    struct store *store = pages->store;
    struct database_entry entry = {0};
    struct slice encoded;
    char *rows = NULL;
    if (database_find(store->database, table_schemas[pages->table].name, page * PAGE_ROWS,
                      &entry) &&
        entry.key == page * PAGE_ROWS && pack_read(&store->nodes.pack, entry.frame, &encoded))
        rows = decode_page(pages, page, encoded);
    /* Progress shows, but Esc must not leave a table with rows missing. */
    watch_read(&store->nodes.watch, entry.frame.size);
    if (!rows)
        pack_damaged(&store->nodes.pack, entry.frame.offset);
    return rows ? rows : blank_page(pages, page);
}

static const void *row_in(const struct pages *pages, const char *page, size_t row)
{
    return page + row % PAGE_ROWS * table_schemas[pages->table].row_size;
}

const void *pages_row(struct pages *pages, size_t row)
{
    static const union any_row none;
    if (row >= pages->count)
        return table_schemas[pages->table].blank ? table_schemas[pages->table].blank : &none;
    const size_t page = row / PAGE_ROWS;
    if (!pages->kept.items[page])
        pages->kept.items[page] = read_page(pages, page);
    return row_in(pages, pages->kept.items[page], row);
}

const void *pages_peek(struct pages *pages, size_t row)
{
    const size_t page = row / PAGE_ROWS;
    if (row >= pages->count || pages->kept.items[page])
        return pages_row(pages, row);
    if (!pages->peeked || pages->peeked_page != page) {
        free(pages->peeked);
        pages->peeked = read_page(pages, page);
        pages->peeked_page = page;
    }
    return row_in(pages, pages->peeked, row);
}

/* Writing */

static void write_page(struct store *store, enum table_id table, size_t page, const void *rows,
                       size_t count)
{
    struct bytes *encoded = &store->nodes.encoded;
    for (size_t at = 0; table == TABLE_STRINGS && at < count; at++) {
        const struct slice text =
            intern_key(&store->model.strings, (string_id)(page * PAGE_ROWS + at));
        varint_append(encoded, text.length);
        bytes_append(encoded, (struct slice){text.data, text.length + 1});
    }
    if (table != TABLE_STRINGS)
        rows_encode(&table_schemas[table], rows, count, table == TABLE_BUFFERS, encoded);
    const struct frame_ref frame = pack_append(&store->nodes.pack, bytes_slice(encoded));
    encoded->length = 0;
    database_put(store->database, table_schemas[table].name,
                 (struct database_entry){page * PAGE_ROWS, frame, count});
}

void pages_write_table(struct store *store, enum table_id table, const void *rows, size_t count)
{
    const size_t page_size = PAGE_ROWS * table_schemas[table].row_size;
    for (size_t page = 0; page * PAGE_ROWS < count; page++)
        write_page(store, table, page, rows ? (const char *)rows + page * page_size : NULL,
                   rows_in_page(count, page));
}

void pages_append(struct pages *pages, const void *row)
{
    const size_t size = table_schemas[pages->table].row_size;
    if (pages->count % PAGE_ROWS == 0)
        vec_push(&pages->kept, alloc_zeroed(PAGE_ROWS, size));
    memcpy(*vec_last(&pages->kept) + pages->count++ % PAGE_ROWS * size, row, size);
}

void pages_flush(struct pages *pages, bool all)
{
    for (; pages->written < (all ? pages->kept.count : pages->count / PAGE_ROWS);
         pages->written++) {
        char **page = &pages->kept.items[pages->written];
        write_page(pages->store, pages->table, pages->written, *page,
                   rows_in_page(pages->count, pages->written));
        free(*page);
        *page = NULL;
    }
}
