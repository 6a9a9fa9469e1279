/* Protobuf files have no magic, so they are told apart by the fields at their start. */
#ifndef IMPORT_FORMATS_COMMON_PROTOBUF_HEAD_H
#define IMPORT_FORMATS_COMMON_PROTOBUF_HEAD_H

#include "base/slice.h"

struct protobuf_field {
    uint64_t number;
    bool has_length;
    struct slice content; /* if it has a length: as much of it as is there */
};

/* Consumes a field, which the end of `rest` may cut. Fails at the end, and on anything else. */
bool protobuf_take_field(struct slice *rest, struct protobuf_field *field);

/* Whether `rest` holds only fields. */
bool protobuf_is_message(struct slice rest);

#endif
