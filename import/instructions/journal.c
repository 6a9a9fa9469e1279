#include "import/instructions/journal.h"

#include "base/varint.h"

enum {
    FRAME_SIZE = 256 * 1024
};

void journal_open(struct journal *journal, struct error *error)
{
    *journal = (struct journal){0};
    pack_init_scratch(&journal->scratch, error);
}

void journal_close(struct journal *journal)
{
    pack_close(&journal->scratch);
    vec_free(&journal->frames);
    bytes_free(&journal->pending);
}

static void flush(struct journal *journal)
{
    if (journal->pending.length)
        vec_push(&journal->frames, pack_append(&journal->scratch, bytes_slice(&journal->pending)));
    journal->pending.length = 0;
}

void journal_write(struct journal *journal, enum journal_entry entry, uint64_t operand)
{
    if (journal->pending.length >= FRAME_SIZE)
        flush(journal);
    varint_append(&journal->pending, operand * JOURNAL_ENTRY_COUNT + entry);
}

void journal_write_number(struct journal *journal, uint64_t number)
{
    varint_append(&journal->pending, number);
}

bool journal_read(struct journal *journal, enum journal_entry *entry, uint64_t *operand)
{
    if (journal->unread.length == 0) {
        flush(journal);
        if (journal->scratch.error->failed || journal->next_frame >= journal->frames.count ||
            !pack_read(&journal->scratch, journal->frames.items[journal->next_frame++],
                       &journal->unread))
            return false;
    }
    const uint64_t number = journal_read_number(journal);
    *entry = (enum journal_entry)(number % JOURNAL_ENTRY_COUNT);
    *operand = number / JOURNAL_ENTRY_COUNT;
    return true;
}

uint64_t journal_read_number(struct journal *journal)
{
    uint64_t number = 0;
    varint_take(&journal->unread, &number);
    return number;
}
