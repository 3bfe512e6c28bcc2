# The generator of analytic scans.
all: $(BUILD)/recon-sample

$(BUILD)/recon-sample: $(patsubst %.c,$(BUILD)/%.o,$(wildcard samples/*.c)) $(BUILD)/librecon.a
	@echo "  LINK  $@"
	@$(LINK) $^ $(LIBRARIES) -o $@

# `make pictures` draws docs/recipes/*.png from generated scans.
#   PICTURES='arcs rings'   only these
.PHONY: pictures
pictures: setup
	@$(MAKE) $(AGAIN) all
	RECON=$(abspath $(BUILD)/recon) $(PYTHON) tests/recipes.py $(PICTURES)
