# `make test` sets up and then does `make check`, which installs nothing.
#   PYTEST_ARGS='-k center'   goes to pytest; the default runs it on every core
#   UNITS='params column'     only these of tests/unit/test_NAME.c
PYTEST_ARGS ?= -n $(JOBS)
UNITS ?= *
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard $(UNITS:%=tests/unit/test_%.c)))

.PHONY: test check check-units check-program test-programs $(UNIT_TESTS:%=%.run)
test: setup
	@$(MAKE) $(AGAIN) check

test-programs: all $(UNIT_TESTS)

check: test-programs check-manual
	@$(MAKE) --no-print-directory --keep-going --output-sync check-units
	@$(MAKE) --no-print-directory check-program

check-units: $(UNIT_TESTS:%=%.run)

$(UNIT_TESTS:%=%.run): %.run: %
	@$<

# The tests already use every core, which idle threads of NumPy's BLAS would only take from them.
check-program: all
	OPENBLAS_NUM_THREADS=1 RECON=$(abspath $(BUILD)/recon) $(PYTHON) -m pytest $(PYTEST_ARGS)
