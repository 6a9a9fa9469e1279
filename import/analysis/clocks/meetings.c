/* Samples each process's meetings, by a rule under which all their participants keep the same. */
#include "base/hash.h"
#include "import/analysis/clocks/alignment.h"

enum {
    PARTS_PER_PROCESS = 512,
    /* Rounds 1 to 16 are sampled, and then eight in each doubling, so late ones count too. */
    SIGNIFICANT_BITS = 4,
    /* A collective relates many clocks, so it is worth this many messages. */
    WORTH_OF_COLLECTIVE = 64,
    SAMPLE_SPOOL_BUDGET = 3 << 20
};

static int compare_priorities(const void *a, const void *b)
{
    const struct sampled_part *left = a;
    const struct sampled_part *right = b;
    return left->priority != right->priority ? COMPARE(left->priority, right->priority)
                                             : COMPARE(left->key.group, right->key.group);
}

static void trim_sample(struct alignment *alignment)
{
    vec_sort(&alignment->sample, compare_priorities);
    alignment->sample.count = MIN(alignment->sample.count, (size_t)PARTS_PER_PROCESS);
}

static uint64_t key_of(const struct meeting_part *part)
{
    return hash_word(hash_word(0, part->channel), part->role);
}

void alignment_note(struct alignment *alignment, struct meeting_part part)
{
    const uint64_t key = key_of(&part);
    const uint64_t round = map_get(&alignment->rounds, key) + 1;
    map_set(&alignment->rounds, key, round);
    if (map_get(&alignment->thread_of_channel, key) != part.thread + 1)
        map_set(&alignment->thread_of_channel, key, round == 1 ? part.thread + 1 : UINT64_MAX);
    if (round >> __builtin_ctzll(round) >> SIGNIFICANT_BITS || part.end < part.begin)
        return;
    if (alignment->sample.count == 2 * (size_t)PARTS_PER_PROCESS)
        trim_sample(alignment);
    const uint64_t length = (uint64_t)part.end - (uint64_t)part.begin;
    vec_push(&alignment->sample,
             (struct sampled_part){
                 {hash_word(hash_word(0, part.channel), round), length, part.rank, part.role},
                 part,
                 round * (part.role == MEETING_COLLECTIVE ? 1 : WORTH_OF_COLLECTIVE)});
}

static void forget_process(struct alignment *alignment)
{
    vec_free(&alignment->sample);
    map_free(&alignment->rounds);
    map_free(&alignment->thread_of_channel);
}

void alignment_end_process(struct alignment *alignment, struct error *error)
{
    trim_sample(alignment);
    /* Where threads share a channel, their parts were not counted in the order of time. */
    vec_each (const struct sampled_part, one, &alignment->sample)
        if (map_get(&alignment->thread_of_channel, key_of(&one->part)) != UINT64_MAX)
            alignment_add(alignment, one, error);
    forget_process(alignment);
}

bool alignment_take(struct alignment *alignment, struct sampled_part *part)
{
    return alignment->parts && spool_next(alignment->parts, &part->key);
}

void alignment_add(struct alignment *alignment, const struct sampled_part *part,
                   struct error *error)
{
    if (!alignment->parts)
        alignment->parts = spool_create(sizeof *part, SAMPLE_SPOOL_BUDGET, error);
    spool_add(alignment->parts, &part->key);
}

void alignment_free(struct alignment *alignment)
{
    forget_process(alignment);
    spool_close(alignment->parts);
    alignment->parts = NULL;
}
