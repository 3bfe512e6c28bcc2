# `make fuzz` runs each tests/fuzz/fuzz_NAME.c under libFuzzer, ASan and UBSan, one after another. It needs clang.
#   FUZZ_SECONDS=600   the time for each target        FUZZ="column ini"   only these
# A target starts from tests/fuzz/NAME.dict and tests/fuzz/NAME/, if they exist. What it learns is kept in
# build/fuzz/corpus, and an input that fails is saved in build/fuzz; give it to the target's program to see it again.
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 120
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ ?= $(FUZZ_NAMES)
FUZZ_BUILD := $(BUILD)/fuzz

$(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/fuzz_%): %: %.o $(BUILD)/librecon.a
	@$(LINK) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@

.PHONY: fuzz fuzzers
fuzzers:
	@command -v $(FUZZ_CC) >/dev/null || { echo "Fuzzing needs clang and its runtime (libclang-rt-dev)."; exit 1; }
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) NVCC= CFLAGS='-O1 -g' \
		SANITIZE=fuzzer-no-link,address,undefined $(FUZZ:%=$(FUZZ_BUILD)/tests/fuzz/fuzz_%)

fuzz: fuzzers
	@set -e; $(foreach name,$(FUZZ),echo "  FUZZ  $(name)"; mkdir -p $(FUZZ_BUILD)/corpus/$(name); \
		$(FUZZ_BUILD)/tests/fuzz/fuzz_$(name) -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 \
		-print_funcs=0 -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$(name)- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$(name).dict)) \
		$(FUZZ_BUILD)/corpus/$(name) $(wildcard tests/fuzz/$(name)/);)
