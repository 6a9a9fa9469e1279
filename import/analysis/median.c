#include "import/analysis/median.h"

#include <math.h>

#include "store/items.h"

enum {
    SPOOL_BUDGET = 3 << 19
};

void median_add(struct median *median, double value, uint64_t weight, struct error *error)
{
    if (!median->values)
        median->values = spool_create(sizeof(struct spool_key), SPOOL_BUDGET, error);
    spool_add(median->values,
              &(struct spool_key){.time = level_from_double(value), .tiebreak = weight});
    median->total_weight = count_add(median->total_weight, weight);
}

double median_find(struct median *median)
{
    double lower = NAN;
    double upper = NAN;
    uint64_t passed = 0;
    struct spool_key value;
    while (median->values && isnan(upper) && spool_next(median->values, &value)) {
        passed = count_add(passed, value.tiebreak);
        if (isnan(lower) && passed > (median->total_weight - 1) / 2)
            lower = level_to_double(value.time);
        if (passed > median->total_weight / 2)
            upper = level_to_double(value.time);
    }
    return (lower + upper) / 2;
}
