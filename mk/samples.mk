# The generator of analytic scans.
all: $(BUILD)/recon-sample

$(BUILD)/recon-sample: $(patsubst %.c,$(BUILD)/%.o,$(wildcard samples/*.c)) \
		$(patsubst %,$(BUILD)/src/base/%.o,error io pool sizes stop)
	@echo "  LINK  $@"
	@$(LINK) $^ $(shell pkg-config --silence-errors --libs hdf5 libtiff-4) -lm -pthread -o $@
