# Plain `make` only builds. `make demo`, `make test` and `make lint` first install what is missing.
# docs/install.md lists every target; each file under mk/ holds a few, with their variables.
VERSION := $(shell cat VERSION)
BUILD ?= build

.PHONY: all clean
all: $(BUILD)/recon
	@$(if $(NVCC),:,echo "Built without nvcc: this recon runs on the CPU only.")

include mk/build.mk
include $(filter-out mk/build.mk,$(wildcard mk/*.mk))

clean:
	rm -rf $(BUILD)
