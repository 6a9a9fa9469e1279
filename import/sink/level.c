#include "import/sink/level.h"

void level_set(struct store_writer *store, struct level *level, position at, uint64_t value,
               uint64_t blocks)
{
    /* A value that held for no time is written too: it may be the peak. */
    if (level->blocks)
        series_add(store, &level->series)->level =
            (struct level_item){{level->since, at}, level->value, level->blocks, level->is_stale};
    level->is_stale = false;
    level->since = at;
    level->value = value;
    level->blocks = blocks;
}

void level_raise(struct store_writer *store, struct level *level, position at, uint64_t size)
{
    level_set(store, level, at, level->value + size, level->blocks + 1);
}

void level_lower(struct store_writer *store, struct level *level, position at, uint64_t size)
{
    level_set(store, level, at, level->value - size, level->blocks - 1);
}

void level_finish(struct store_writer *store, struct level *level)
{
    level_set(store, level, store_writer_model(store)->overview.end + 1, 0, 0);
    series_finish(store, &level->series);
}
