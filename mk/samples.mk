# The generator of analytic scans.
all: $(BUILD)/recon-sample

$(BUILD)/recon-sample: $(patsubst %.c,$(BUILD)/%.o,$(wildcard samples/*.c)) $(BUILD)/librecon.a
	@echo "  LINK  $@"
	@$(LINK) $^ $(LIBRARIES) -o $@
