#include "import/formats/common/call_kinds.h"

#include "store/activity.h"

bool call_kind_of(struct slice name, enum site_kind *kind)
{
    struct library_call call;
    if (!call_of_library(name, &call))
        return false;
    *kind = call.kind;
    return true;
}
