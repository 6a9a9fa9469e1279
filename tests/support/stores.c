#include "tests/support/stores.h"

#include "store/args.h"
#include "tests/support/test.h"

static struct store *open_store;

struct store *imported(const char *trace)
{
    const struct run run = catscope("import", "-o", "imported.catsdb", trace);
    ck_assert_msg(run.status == 0, "%s", run.err);
    struct error error = {0};
    open_store = store_open("imported.catsdb", &error);
    ck_assert_msg(open_store != NULL, "%s", error.message);
    return open_store;
}

track_id track_named(struct store *store, uint64_t rank, const char *name)
{
    const struct model *model = store_model(store);
    for (track_id id = 1; id < model->tracks.count; id++) {
        const struct track *track = model_track(model, id);
        if (track->events && model_process(model, track->process)->rank == rank &&
            strcmp(model_string(model, track->name), name) == 0)
            return id;
    }
    ck_abort_msg("there is no track \"%s\"", name);
    return 0;
}

static void append_arguments(struct store *store, struct series spans, const char *name,
                             struct bytes *text)
{
    const struct model *model = store_model(store);
    union item item;
    for (uint64_t at = 0; series_get(&spans, at, &item); at++) {
        const struct site *site = model_context_site(model, (context_id)item.span.context);
        if (strcmp(model_string(model, site->name), name) != 0)
            continue;
        struct slice rest = store_args(store, item.span.args);
        for (struct arg arg; args_next(&rest, &arg); bytes_append_byte(text, '\n')) {
            bytes_printf(text, "%s: ", arg.key.data);
            arg_append_value(text, arg);
        }
    }
}

const char *arguments_of(struct store *store, const char *name)
{
    const struct model *model = store_model(store);
    struct bytes text = {0};
    for (track_id id = 1; id < model->tracks.count; id++)
        for (uint32_t row = 0; row < model_track(model, id)->depth; row++)
            append_arguments(store, store_series(store, SERIES_SPANS, id, row), name, &text);
    return keep(bytes_release(&text));
}
