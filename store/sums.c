#include "store/sums.h"

void sums_add(struct sums *sums, struct sum sum)
{
    const uint64_t found = map_get(&sums->row_of_context, sum.context);
    if (!found) {
        vec_push(&sums->rows, sum);
        map_set(&sums->row_of_context, sum.context, sums->rows.count);
        return;
    }
    struct sum *row = &sums->rows.items[found - 1];
    row->count = count_add(row->count, sum.count);
    row->amount = count_add(row->amount, sum.amount);
    row->iterations = count_add(row->iterations, sum.iterations);
}

struct sum sum_of_span(const struct span_item *span, struct interval range, uint32_t bits)
{
    const position start = MAX(span->when.start, range.start);
    const position end = MIN(span->when.end, range.end);
    const bool whole = start == span->when.start && end == span->when.end;
    struct sum sum = {
        .context = span->context,
        .count = span->weight,
        .amount = (end >> bits) - (start >> bits),
        /* How iterations, or a folded scope's time, are spread over a span is not known. */
        .iterations = whole ? span->iterations : UNKNOWN,
    };
    if ((span->flags & SPAN_CONTINUED) && span->when.start >= range.start)
        sum.count = 0;
    if (span->weight > 1 && (whole || !(span->flags & SPAN_LAID_OUT) || span->total == UNKNOWN))
        sum.amount = whole ? span->total : UNKNOWN;
    return sum;
}

void sums_add_item(struct sums *sums, enum series_kind kind, const union item *item,
                   struct interval range, uint32_t subtick_bits)
{
    if (kind == SERIES_SAMPLES) {
        const struct sample_item *sample = &item->sample;
        sums_add(sums, (struct sum){sample->context, sample->count, sample->weight, UNKNOWN});
    } else if (kind == SERIES_WAITS) {
        const struct span_item span = {item->when, item->wait.context, .weight = 1};
        sums_add(sums, sum_of_span(&span, range, subtick_bits));
    } else {
        sums_add(sums, sum_of_span(&item->span, range, subtick_bits));
    }
}

void sums_free(struct sums *sums)
{
    vec_free(&sums->rows);
    map_free(&sums->row_of_context);
}
