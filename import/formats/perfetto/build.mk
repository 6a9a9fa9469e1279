# protoc-c turns the messages that the reader needs into C, which messages.c includes.

ifneq ($(filter libprotobuf-c,$(FOUND)),)
PERFETTO_FOLDER := import/formats/perfetto
PERFETTO_SOURCES := $(wildcard $(PERFETTO_FOLDER)/*.c)
PERFETTO_USERS := $(addprefix tidy/,$(PERFETTO_SOURCES)) lint \
	$(foreach kind,objects checked fuzz,$(PERFETTO_SOURCES:%.c=$(BUILD)/$(kind)/%.o))

$(BUILD)/generated/messages.pb-c.c: $(PERFETTO_FOLDER)/messages.proto
	@mkdir -p $(@D)
	@echo "PROTOC $<"
	@$(PROTOC_C) -I $(<D) --c_out=$(@D) $<

$(PERFETTO_USERS): $(BUILD)/generated/messages.pb-c.c
$(PERFETTO_USERS): private LANGUAGE += -isystem $(BUILD)/generated
endif
