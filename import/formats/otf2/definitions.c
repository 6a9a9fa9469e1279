/* Stores the global definitions unchanged, for the other files to interpret. */
#include "import/formats/otf2/reader.h"

#ifdef CAN_READ_OTF2

#include <math.h>

static struct otf_definition *find(const struct otf_definitions *definitions,
                                   enum otf_definition_kind kind, uint64_t id)
{
    const uint64_t row = map_get(&definitions->row_of_id[kind], id);
    return row ? &definitions->all.items[row - 1] : NULL;
}

/* A second definition of an id replaces the first. */
static struct otf_definition *define(struct otf_definitions *definitions,
                                     enum otf_definition_kind kind, uint64_t id,
                                     OTF2_StringRef name)
{
    struct otf_definition *definition = find(definitions, kind, id);
    if (!definition) {
        vec_extend(&definitions->all, definitions->all.count + 1);
        map_set(&definitions->row_of_id[kind], id, definitions->all.count);
        definition = vec_last(&definitions->all);
    }
    definition->kind = kind;
    definition->id = id;
    definition->name = name;
    definition->members.count = 0;
    return definition;
}

/* libotf2 fixes the parameters of its callbacks, and most of them go unused. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static OTF2_CallbackCode on_clock(void *data, uint64_t ticks_per_second, uint64_t first_tick,
                                  uint64_t length, uint64_t date)
{
    struct otf_definitions *definitions = data;
    definitions->ticks_per_second = ticks_per_second;
    definitions->first_tick = first_tick;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef id, const char *text)
{
    struct otf_definitions *definitions = data;
    define(definitions, OTF_STRING, id, id)->text = intern_add(&definitions->texts, slice_of(text));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_attribute(void *data, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
    define(data, OTF_ATTRIBUTE, id, name);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_parameter(void *data, OTF2_ParameterRef id, OTF2_StringRef name,
                                      OTF2_ParameterType type)
{
    define(data, OTF_PARAMETER, id, name);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node(void *data, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                 OTF2_StringRef class_name, OTF2_SystemTreeNodeRef parent)
{
    define(data, OTF_NODE, id, name)->node = (struct otf_node){class_name, parent, false};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node_domain(void *data, OTF2_SystemTreeNodeRef id,
                                        OTF2_SystemTreeDomain domain)
{
    struct otf_definition *definition = find(data, OTF_NODE, id);
    if (definition && domain == OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY)
        definition->node.shares_memory = true;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location_group(void *data, OTF2_LocationGroupRef id,
                                           OTF2_StringRef name, OTF2_LocationGroupType type,
                                           OTF2_SystemTreeNodeRef node,
                                           OTF2_LocationGroupRef creator)
{
    define(data, OTF_LOCATION_GROUP, id, name)->location_group =
        (struct otf_location_group){type, node, creator};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    define(data, OTF_LOCATION, id, name)->location =
        (struct otf_location){.type = type, .group = group, .declared_events = events};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef linker_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t line,
                                   uint32_t last_line)
{
    define(data, OTF_REGION, id, name)->region =
        (struct otf_region){.role = role, .paradigm = paradigm, .file = file, .line = line};
    return OTF2_CALLBACK_SUCCESS;
}

static void define_group(struct otf_definition *definition, struct otf_group group, uint32_t count,
                         const uint64_t *members)
{
    definition->group = group;
    for (uint32_t at = 0; at < count; at++)
        vec_push(&definition->members, members[at]);
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef id, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members)
{
    struct otf_group group = {type, paradigm, (flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0};
    /* EZTrace gives one id to both sorts of group, so they are kept apart. */
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        define_group(define(data, OTF_COMM_LOCATIONS, paradigm, name), group, count, members);
    else if (type == OTF2_GROUP_TYPE_COMM_GROUP || type == OTF2_GROUP_TYPE_COMM_SELF)
        define_group(define(data, OTF_COMM_GROUP, id, name), group, count, members);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_communicator(void *data, OTF2_CommRef id, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent,
                                         OTF2_CommFlag flags)
{
    define(data, OTF_COMMUNICATOR, id, name)->communicator =
        (struct otf_communicator){group, OTF2_UNDEFINED_GROUP};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_window(void *data, OTF2_RmaWinRef id, OTF2_StringRef name,
                                   OTF2_CommRef communicator, OTF2_RmaWinFlag flags)
{
    define(data, OTF_WINDOW, id, name)->window = communicator;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_inter_communicator(void *data, OTF2_CommRef id, OTF2_StringRef name,
                                               OTF2_GroupRef group, OTF2_GroupRef other_group,
                                               OTF2_CommRef common, OTF2_CommFlag flags)
{
    define(data, OTF_COMMUNICATOR, id, name)->communicator =
        (struct otf_communicator){group, other_group};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_member(void *data, OTF2_MetricMemberRef id, OTF2_StringRef name,
                                          OTF2_StringRef description, OTF2_MetricType type,
                                          OTF2_MetricMode mode, OTF2_Type value_type,
                                          OTF2_Base base, int64_t exponent, OTF2_StringRef unit)
{
    define(data, OTF_METRIC_MEMBER, id, name)->metric_member =
        (struct otf_metric_member){unit, pow(base == OTF2_BASE_BINARY ? 2 : 10, (double)exponent)};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_class(void *data, OTF2_MetricRef id, uint8_t count,
                                         const OTF2_MetricMemberRef *members,
                                         OTF2_MetricOccurrence occurrence,
                                         OTF2_RecorderKind recorder)
{
    struct otf_definition *definition = define(data, OTF_METRIC_CLASS, id, OTF2_UNDEFINED_STRING);
    for (uint8_t at = 0; at < count; at++)
        vec_push(&definition->members, members[at]);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_instance(void *data, OTF2_MetricRef id,
                                            OTF2_MetricRef metric_class, OTF2_LocationRef recorder,
                                            OTF2_MetricScope scope_kind, uint64_t scope)
{
    define(data, OTF_METRIC_INSTANCE, id, OTF2_UNDEFINED_STRING)->metric_instance =
        (struct otf_metric_instance){metric_class, scope_kind, scope};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_calling_context(void *data, OTF2_CallingContextRef id,
                                            OTF2_RegionRef region, OTF2_SourceCodeLocationRef place,
                                            OTF2_CallingContextRef parent)
{
    define(data, OTF_CALLING_CONTEXT, id, OTF2_UNDEFINED_STRING)->calling_context =
        (struct otf_calling_context){.region = region, .parent = parent};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_sample_source(void *data, OTF2_InterruptGeneratorRef id,
                                          OTF2_StringRef name, OTF2_InterruptGeneratorMode mode,
                                          OTF2_Base base, int64_t exponent, uint64_t period)
{
    define(data, OTF_SAMPLE_SOURCE, id, name);
    return OTF2_CALLBACK_SUCCESS;
}

/* NOLINTEND(misc-unused-parameters) */

static OTF2_GlobalDefReaderCallbacks *new_callbacks(void)
{
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(callbacks, on_attribute);
    OTF2_GlobalDefReaderCallbacks_SetParameterCallback(callbacks, on_parameter);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_node);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeDomainCallback(callbacks, on_node_domain);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_location_group);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(callbacks, on_window);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_communicator);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks, on_inter_communicator);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(callbacks, on_metric_member);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(callbacks, on_metric_class);
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(callbacks, on_metric_instance);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(callbacks, on_calling_context);
    OTF2_GlobalDefReaderCallbacks_SetInterruptGeneratorCallback(callbacks, on_sample_source);
    return callbacks;
}

OTF2_ErrorCode otf_read_definitions(OTF2_Reader *library, struct otf_definitions *definitions)
{
    OTF2_GlobalDefReader *file = OTF2_Reader_GetGlobalDefReader(library);
    if (!file)
        return OTF2_ERROR_INVALID_DATA;
    OTF2_GlobalDefReaderCallbacks *callbacks = new_callbacks();
    OTF2_Reader_RegisterGlobalDefCallbacks(library, file, callbacks, definitions);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    uint64_t count;
    const OTF2_ErrorCode status = OTF2_Reader_ReadAllGlobalDefinitions(library, file, &count);
    OTF2_Reader_CloseGlobalDefReader(library, file);
    return status;
}

void otf_free_definitions(struct otf_definitions *definitions)
{
    vec_each (struct otf_definition, definition, &definitions->all)
        vec_free(&definition->members);
    vec_free(&definitions->all);
    for (size_t kind = 0; kind < OTF_DEFINITION_KIND_COUNT; kind++)
        map_free(&definitions->row_of_id[kind]);
    intern_free(&definitions->texts);
}

struct otf_definition *otf_find(const struct otf_reader *reader, enum otf_definition_kind kind,
                                uint64_t id)
{
    return find(&reader->definitions, kind, id);
}

struct slice otf_text(const struct otf_reader *reader, OTF2_StringRef string)
{
    const struct otf_definition *definition = otf_find(reader, OTF_STRING, string);
    return intern_key(&reader->definitions.texts, definition ? definition->text : 0);
}

struct slice otf_name(const struct otf_reader *reader, enum otf_definition_kind kind, uint64_t id)
{
    const struct otf_definition *definition = otf_find(reader, kind, id);
    return definition ? otf_text(reader, definition->name) : slice_of("");
}

#endif
