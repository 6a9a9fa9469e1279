#include "import/analysis/footprint/cold_blocks.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "store/columns.h"
#include "store/pack.h"

enum word {
    KEY,
    SIZE,
    START,
    BIRTH,
    WEIGHT,
    BUFFER,
    OLDER, /* how far back the block before it with the same key lies; or 0 */
    WIDTH
};

enum {
    /* Few enough to decode for a single free. */
    CHUNK_BLOCKS = 32,
    FIRST_CAPACITY = 1 << 18
};

/* Only a hash of the key is in memory, so a match is confirmed on disk. */
struct slot {
    uint32_t hash;
    uint32_t number; /* of the youngest block with that key, from 1; 0 if the slot is empty */
};

struct cold_blocks {
    struct pack file;
    VEC(uint64_t) chunk_ends;
    uint64_t unwritten[CHUNK_BLOCKS][WIDTH];
    uint32_t count;
    VEC(uint32_t) taken; /* a bit for each block */

    struct slot *slots; /* open addressing, with linear probing */
    size_t capacity;
    size_t filled;

    struct matrix chunk; /* the one that was read last */
    size_t chunk_number;
    struct bytes encoded;
};

struct cold_blocks *cold_blocks_create(struct error *error)
{
    struct cold_blocks *cold = NEW(struct cold_blocks);
    pack_init_scratch(&cold->file, error);
    cold->capacity = FIRST_CAPACITY;
    cold->slots = NEW_ARRAY(struct slot, cold->capacity);
    return cold;
}

void cold_blocks_close(struct cold_blocks *cold)
{
    if (!cold)
        return;
    pack_close(&cold->file);
    vec_free(&cold->chunk_ends);
    vec_free(&cold->taken);
    bytes_free(&cold->encoded);
    free(cold->slots);
    free(cold->chunk.words);
    free(cold);
}

/* The words of a block, valid until the next call; NULL if the file cannot be read. */
static const uint64_t *read_words(struct cold_blocks *cold, size_t index)
{
    const size_t number = index / CHUNK_BLOCKS;
    if (number == cold->chunk_ends.count)
        return cold->unwritten[index % CHUNK_BLOCKS];
    if (!cold->chunk.words || cold->chunk_number != number) {
        const uint64_t start = number ? cold->chunk_ends.items[number - 1] : 0;
        const struct frame_ref frame = {start, cold->chunk_ends.items[number] - start};
        struct slice encoded;
        free(cold->chunk.words);
        cold->chunk = (struct matrix){0};
        cold->chunk_number = number;
        if (pack_read_plain(&cold->file, frame, &encoded))
            columns_decode(&encoded, WIDTH, &cold->chunk);
    }
    return cold->chunk.rows == CHUNK_BLOCKS ? matrix_row(&cold->chunk, index % CHUNK_BLOCKS) : NULL;
}

/* The slot of `key`, or the empty one where it belongs. */
static struct slot *find(struct cold_blocks *cold, uint64_t key)
{
    const uint32_t hash = (uint32_t)hash_word(0, key);
    for (size_t at = hash;; at++) {
        struct slot *slot = &cold->slots[at & (cold->capacity - 1)];
        if (!slot->number) {
            slot->hash = hash;
            return slot;
        }
        const uint64_t *words = slot->hash == hash ? read_words(cold, slot->number - 1) : NULL;
        if (words && words[KEY] == key)
            return slot;
    }
}

static void place(struct cold_blocks *cold, struct slot slot)
{
    size_t at = slot.hash;
    while (cold->slots[at & (cold->capacity - 1)].number)
        at++;
    cold->slots[at & (cold->capacity - 1)] = slot;
}

static void grow(struct cold_blocks *cold)
{
    struct slot *old = cold->slots;
    cold->capacity *= 2;
    cold->slots = NEW_ARRAY(struct slot, cold->capacity);
    for (size_t at = 0; at < cold->capacity / 2; at++)
        if (old[at].number)
            place(cold, old[at]);
    free(old);
}

/* The slots after it are placed again, since their search might stop at the gap. */
static void empty_slot(struct cold_blocks *cold, struct slot *slot)
{
    slot->number = 0;
    cold->filled--;
    for (size_t at = (size_t)(slot - cold->slots) + 1;; at++) {
        struct slot *next = &cold->slots[at & (cold->capacity - 1)];
        const struct slot moved = *next;
        if (!moved.number)
            return;
        next->number = 0;
        place(cold, moved);
    }
}

void cold_blocks_add(struct cold_blocks *cold, const struct block *block)
{
    static const enum column_base bases[WIDTH] = {
        [KEY] = BASE_ABOVE, [START] = BASE_ABOVE, [BIRTH] = BASE_ABOVE};
    if (cold->count == UINT32_MAX)
        fatal("more than 2^32 long-lived blocks");
    if (cold->filled >= cold->capacity / 4 * 3)
        grow(cold);
    struct slot *slot = find(cold, block->address);
    const struct allocation_item *life = &block->life;
    const uint64_t words[WIDTH] = {block->address,
                                   life->size,
                                   life->when.start,
                                   life->birth_sequence,
                                   life->weight,
                                   block->buffer,
                                   slot->number ? cold->count + 1 - slot->number : 0};
    memcpy(cold->unwritten[cold->count % CHUNK_BLOCKS], words, sizeof words);
    cold->filled += !slot->number;
    slot->number = ++cold->count;
    vec_extend(&cold->taken, cold->count / 32 + 1);
    if (cold->count % CHUNK_BLOCKS)
        return;
    cold->encoded.length = 0;
    columns_encode(&(struct matrix){cold->unwritten[0], CHUNK_BLOCKS, WIDTH}, bases,
                   &cold->encoded);
    pack_append_plain(&cold->file, bytes_slice(&cold->encoded));
    vec_push(&cold->chunk_ends, pack_size(&cold->file));
}

static struct block block_of(const uint64_t *words)
{
    return (struct block){
        .buffer = (buffer_id)words[BUFFER],
        .address = words[KEY],
        .life = {.when.start = words[START],
                 .size = words[SIZE],
                 .weight = words[WEIGHT],
                 .birth_sequence = words[BIRTH]},
    };
}

bool cold_blocks_take(struct cold_blocks *cold, uint64_t key, struct block *block)
{
    struct slot *slot = find(cold, key);
    const uint32_t index = slot->number - 1;
    const uint64_t *words = slot->number ? read_words(cold, index) : NULL;
    if (!words)
        return false;
    *block = block_of(words);
    cold->taken.items[index / 32] |= 1U << index % 32;
    if (words[OLDER])
        slot->number -= (uint32_t)words[OLDER];
    else
        empty_slot(cold, slot);
    return true;
}

bool cold_blocks_next(struct cold_blocks *cold, size_t *at, struct block *block)
{
    while (cold && *at < cold->count && (cold->taken.items[*at / 32] >> *at % 32 & 1))
        ++*at;
    const uint64_t *words = cold && *at < cold->count ? read_words(cold, (*at)++) : NULL;
    if (words)
        *block = block_of(words);
    return words != NULL;
}
