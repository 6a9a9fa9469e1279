# The analysis of control flow, for the programs that link $(FLOW_OBJECTS) with $(BASE_OBJECTS).
FLOW_SOURCES := $(wildcard collect/flow/*.c)
FLOW_OBJECTS := $(FLOW_SOURCES:%.c=$(BUILD)/objects/%.o)
CHECKED_FLOW_OBJECTS := $(FLOW_SOURCES:%.c=$(BUILD)/checked/%.o)
BASE_OBJECTS := $(filter $(BUILD)/objects/base/%,$(OBJECTS))
OTHER_SOURCES += $(FLOW_SOURCES)

$(BUILD)/checked/run-tests: $(CHECKED_FLOW_OBJECTS)

-include $(FLOW_OBJECTS:.o=.d) $(CHECKED_FLOW_OBJECTS:.o=.d)
