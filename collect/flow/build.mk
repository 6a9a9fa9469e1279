# For the programs other than catscope, which link $(FLOW_OBJECTS) with $(BASE_OBJECTS).
FLOW_OBJECTS := $(filter $(BUILD)/objects/collect/flow/%,$(OBJECTS))
BASE_OBJECTS := $(filter $(BUILD)/objects/base/%,$(OBJECTS))
