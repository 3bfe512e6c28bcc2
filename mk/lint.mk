# `make lint` sets up and runs every linter. clang-tidy looks again only at what has changed.
LINT_CODE := $(shell find $(wildcard src cuda samples tests tools) -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(LINT_CODE)))
# The analyser follows each function's paths up to this budget. Its own default takes nearly three times as long.
TIDY_FLAGS ?= -Xclang -analyzer-config -Xclang max-nodes=25000

.PHONY: lint lint-format lint-python lint-shell lint-man lint-tidy
lint: setup
	@$(INSTALL_PACKAGES) scripts/packages/lint.txt
	@$(MAKE) $(AGAIN) --keep-going --output-sync lint-format lint-python lint-shell lint-man lint-tidy

lint-format:
	@echo "  LINT  clang-format"
	@clang-format --dry-run --Werror $(LINT_CODE)

lint-python:
	@echo "  LINT  ruff"
	@$(PYTHON) -m ruff check --quiet tests
	@$(PYTHON) -m ruff format --quiet --diff tests

lint-shell:
	@echo "  LINT  shellcheck"
	@shellcheck $(filter-out scripts/packages,$(wildcard scripts/* .ci/run))

lint-man:
	@echo "  LINT  man pages"
	@! for page in man/*.[1-9]; do groff -t -man -Tutf8 -ww -z $$page || echo "$$page failed"; done 2>&1 | grep .

lint-tidy: $(TIDY_STAMPS)

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(LINT_CODE))
	@mkdir -p $(@D); echo "  TIDY  $<"
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) $(CPPFLAGS) $(TIDY_FLAGS) > $@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@
