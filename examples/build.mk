# Four small applications, each as first written and as tuned on catscope's advice.

EXAMPLE_FLAGS := -std=c11 -O2 -g
HYDRO_SOURCES := $(addprefix examples/hydro/,kernels.c sod.c hydro.h)
EXAMPLE_NAMES := hydro climate $(if $(MPI_FAMILY),sparse ocean)
EXAMPLES := $(foreach name,$(EXAMPLE_NAMES),$(BUILD)/examples/$(name) $(BUILD)/examples/$(name)-tuned)
OTHER_SOURCES += $(wildcard $(EXAMPLE_NAMES:%=examples/%/*.c))

$(BUILD)/examples/hydro: examples/hydro/simulate.c $(HYDRO_SOURCES)
$(BUILD)/examples/hydro-tuned: examples/hydro/simulate_tuned.c $(HYDRO_SOURCES)
$(BUILD)/examples/climate $(BUILD)/examples/climate-tuned: examples/climate/climate.c
$(BUILD)/examples/sparse $(BUILD)/examples/sparse-tuned: examples/sparse/sparse.c

$(BUILD)/examples/ocean $(BUILD)/examples/ocean-tuned: examples/ocean/ocean.c

$(EXAMPLES):
	@mkdir -p $(@D)
	@echo "CC $@"
	@$(if $(filter sparse% ocean%,$(@F)),$(MPICC),$(CC)) $(EXAMPLE_FLAGS) $(WARNINGS) \
		$(if $(filter %-tuned,$@),-DTUNED) $(filter %.c,$^) $(LDFLAGS) -lm -o $@

.PHONY: examples
examples test-tools: $(EXAMPLES)
bench-tools: $(EXAMPLES)

# Records the demo again, and draws the screens of the README and the guide from it.
DEMO_STORE := examples/demo/ocean.catsdb
draw_screen = LC_ALL=C.UTF-8 XDG_STATE_HOME=$(BUILD)/demo/state $(BUILD)/catscope export --to svg \
	--force -o docs/screens/$(1).svg --screen 100x30 --keys '$(2)' $(DEMO_STORE)

.PHONY: demo-store screens
demo-store: all
	@mkdir -p $(BUILD)/demo
	OMPI_CC=$(abspath $(BUILD))/catscope-cc MPICH_CC=$(abspath $(BUILD))/catscope-cc $(MPICC) \
		$(EXAMPLE_FLAGS) -ffile-prefix-map=$(CURDIR)=. examples/ocean/ocean.c -lm -o $(BUILD)/demo/ocean
	rm -rf $(BUILD)/demo/run/ocean
	cd $(BUILD)/demo && mpirun -n 4 ../catscope record --logs run/ocean -- ./ocean
	$(BUILD)/catscope import --force -o $(DEMO_STORE) $(BUILD)/demo/run/ocean

screens: $(BUILD)/catscope $(filter demo-store,$(MAKECMDGOALS))
	$(call draw_screen,program,)
	$(call draw_screen,time,x)
	$(call draw_screen,dataflow,2)
	$(call draw_screen,access,3)
	$(call draw_screen,findings,4)
