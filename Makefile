# `make` builds and installs nothing. `make demo` and `make test` also install what is missing.
VERSION := $(shell cat VERSION)
BUILD ?= build

.PHONY: all clean
all: $(BUILD)/recon

include mk/build.mk
include $(filter-out mk/build.mk,$(wildcard mk/*.mk))

clean:
	rm -rf $(BUILD)
