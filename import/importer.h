/* The steps of an import, which a parallel import calls one by one. Private to import/. */
#ifndef IMPORT_IMPORTER_H
#define IMPORT_IMPORTER_H

#include "import/formats/format.h"
#include "import/import.h"
#include "import/sink/session.h"

struct importer {
    const struct import_request *request;
    struct error *error;
    struct roles *roles;
    struct store_writer *store;
    struct sink *sink;
    struct model *model;

    /* What this process reads: at first, everything. */
    size_t first_input;
    size_t end_input;
    struct share share;

    const struct format *format; /* of the first input that was kept */
    struct error first_failure;  /* of an input */
};

/* Starts the store. Call importer_end() even if this fails. */
bool importer_begin(struct importer *importer, const struct import_request *request,
                    const char *store_path, bool replace, struct error *error);

void importer_read(struct importer *importer);

/* Fails unless some input was kept. */
bool importer_check_inputs(struct importer *importer);

/* Publishes the store, which the sink has finished. Of a whole one, this closes the sink. */
bool importer_commit(struct importer *importer, bool is_whole);

void importer_end(struct importer *importer);

/* import_traces() in this process. */
bool import_alone(const struct import_request *request, const char *store_path, bool replace,
                  struct error *error);

#endif
