#include "import/formats/common/protobuf_head.h"

#include "base/varint.h"
#include "base/vec.h"

enum wire_type {
    NUMBER = 0,
    FIXED_64 = 1,
    WITH_LENGTH = 2,
    FIXED_32 = 5
};

bool protobuf_take_field(struct slice *rest, struct protobuf_field *field)
{
    struct slice after = *rest;
    uint64_t tag;
    uint64_t value = 0;
    if (!varint_take(&after, &tag))
        return false;
    const uint64_t type = tag & 7;
    if (tag >> 3 == 0 || (type > WITH_LENGTH && type != FIXED_32) ||
        ((type == NUMBER || type == WITH_LENGTH) && !varint_take(&after, &value)))
        return false;
    const uint64_t sizes[] = {[FIXED_64] = 8, [WITH_LENGTH] = value, [FIXED_32] = 4};
    const size_t size = MIN(sizes[type], after.length);
    *field = (struct protobuf_field){
        tag >> 3, type == WITH_LENGTH, {after.data, type == WITH_LENGTH ? size : 0}};
    *rest = slice_after(after, size);
    return true;
}

bool protobuf_is_message(struct slice rest)
{
    for (struct protobuf_field field; protobuf_take_field(&rest, &field);)
        continue;
    return rest.length < VARINT_MAX_SIZE; /* The end may cut a tag or a number. */
}
