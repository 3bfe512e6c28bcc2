# `make test` sets up and then does `make check`, which installs nothing.
#   PYTEST_ARGS='-k center'   goes to pytest; the default runs it on every core
PYTEST_ARGS ?= -n $(JOBS)

.PHONY: test check check-units check-program test-programs
test: setup
	@$(MAKE) $(AGAIN) check

test-programs: all $(UNIT_TESTS)

check: test-programs check-manual
	@$(MAKE) --no-print-directory check-units
	@$(MAKE) --no-print-directory check-program

check-units: $(UNIT_TESTS)
	@failed=0; for program in $^; do $$program || failed=1; done; exit $$failed

check-program: all
	RECON=$(abspath $(BUILD)/recon) $(PYTHON) -m pytest $(PYTEST_ARGS)
