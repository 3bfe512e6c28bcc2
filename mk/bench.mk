# `make bench` times the shipped program beside the machine's limits and any peers that are installed.
#   BENCH_ARGS='--size 1024 --only kernels,files'   see tests/bench/bench.py --help
.PHONY: bench
bench: setup
	@$(MAKE) $(AGAIN) all $(BUILD)/recon-bench
	RECON=$(abspath $(BUILD)/recon) $(PYTHON) tests/bench/bench.py --json $(BUILD)/bench.json $(BENCH_ARGS)

test-programs: $(BUILD)/recon-bench

$(BUILD)/recon-bench: $(BUILD)/tests/bench/limits.o $(BUILD)/librecon.a
	@echo "  LINK  $@"
	@$(LINK) $^ $(LIBRARIES) -o $@
