# Compiles and links. Variables for the command line:
#   NVCC=            a CPU-only build            CUDA_ARCHS=90   fewer GPU targets, for a quicker build
#   WERROR=1         warnings are errors         SANITIZE=address,undefined or thread
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME)/bin/nvcc /usr/local/cuda/bin/nvcc))
CFLAGS ?= -O3 -g
PACKAGES := hdf5 libtiff-4 fftw3 fftw3f jansson libpng libdeflate liblz4 libzstd blosc liblzf libxxhash zlib cfitsio expat
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags $(PACKAGES)))
LIBRARIES := $(shell pkg-config --silence-errors --libs $(PACKAGES)) -lfftw3_threads -lfftw3f_threads -liniparser \
	-lm -pthread

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 \
	$(if $(WERROR),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -DRECON_VERSION='"$(VERSION)"' -Isrc $(LIBRARY_FLAGS)
# No contraction into FMA on either side: a formula then rounds alike wherever it is inlined.
COMPILE = $(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(WARNINGS) -ffp-contract=off -fno-math-errno -fno-trapping-math -pthread \
	$(CFLAGS) $(SANITIZER_FLAGS)
LINK = $(CC) $(LDFLAGS) $(SANITIZER_FLAGS)

SOURCES := $(sort $(shell find src -mindepth 2 -name "*.c"))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

ifneq ($(NVCC),)
CUDA_ROOT := $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)
CUDA_LIBRARY_DIR := $(firstword $(wildcard $(CUDA_ROOT)/lib64 $(CUDA_ROOT)/lib))
# Code for x.0 runs on every x.y, so one target per generation; PTX of the newest serves later cards.
CUDA_ARCHS ?= $(filter 75 80 90 100 110 120,$(shell $(NVCC) --list-gpu-code | sed 's/sm_//' | sort -n))
CUDA_TARGETS ?= $(foreach arch,$(CUDA_ARCHS),-gencode=arch=compute_$(arch),code=sm_$(arch)) \
	-gencode=arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
COMPILE_CUDA = $(NVCC) -std=c++17 -O3 -lineinfo --fmad=false -Isrc $(CUDA_TARGETS) -Xcompiler -Wall,-Wextra \
	$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) $(NVCCFLAGS)
OBJECTS := $(filter-out %/no_cuda.o,$(OBJECTS)) $(patsubst %.cu,$(BUILD)/%.o,$(wildcard cuda/*.cu))
LIBRARIES += -L$(CUDA_LIBRARY_DIR) -Wl,-rpath,$(CUDA_LIBRARY_DIR) -lcudart_static -lstdc++ -ldl -lrt
endif

# Changes when the flags do, so that a build never mixes two configurations.
CONFIGURATION := $(subst ',,$(filter-out -Werror all-warnings -Xcompiler,$(COMPILE) $(COMPILE_CUDA)))
$(BUILD)/configuration: FORCE
	@pkg-config --print-errors --exists $(PACKAGES) || { echo "Libraries are missing: run 'make setup'."; exit 1; }
	@mkdir -p $(@D); echo '$(CONFIGURATION)' | cmp -s - $@ || echo '$(CONFIGURATION)' > $@
.PHONY: FORCE

$(BUILD)/%.o: %.c $(BUILD)/configuration
	@mkdir -p $(@D); echo "  CC    $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/%.o: %.cu $(BUILD)/configuration
	@mkdir -p $(@D); echo "  NVCC  $<"
	@$(COMPILE_CUDA) -MMD -MP -c $< -o $@

$(BUILD)/librecon.a: $(OBJECTS)
	@rm -f $@; $(AR) qcs $@ $^

$(BUILD)/recon: $(BUILD)/src/main.o $(BUILD)/librecon.a
	@echo "  LINK  $@$(if $(NVCC),, (CPU only: no nvcc))"
	@$(LINK) $^ $(LIBRARIES) -o $@

$(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c)): %: %.o $(BUILD)/librecon.a
	@$(LINK) $^ $(LIBRARIES) -lcmocka -o $@

-include $(shell find $(BUILD)/src $(BUILD)/cuda $(BUILD)/tests $(BUILD)/samples $(BUILD)/tools \
	-name '*.d' 2>/dev/null)
