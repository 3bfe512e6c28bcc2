# Set-up, and the targets that begin with it. They go on in a second make, which sees the new libraries.
#   JOBS=4               parallel jobs, unless -j is given
#   PYTHON=python3       use this Python with the packages it has, instead of a virtual environment
JOBS ?= $(shell nproc)
VENV ?= $(BUILD)/venv
PYTHON ?= $(VENV)/bin/python
AGAIN = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
INSTALL_PACKAGES = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' scripts/install-packages
BUILD_LISTS = scripts/packages/build.txt $(if $(NVCC),scripts/packages/cuda.txt)

.PHONY: setup setup-build python-packages demo
setup-build:
	@$(INSTALL_PACKAGES) $(BUILD_LISTS)

setup:
	@$(INSTALL_PACKAGES) $(BUILD_LISTS) scripts/packages/test.txt
	@$(MAKE) $(AGAIN) python-packages

python-packages: $(if $(filter $(VENV)/bin/python,$(PYTHON)),$(VENV)/requirements.txt)
	@:

$(VENV)/requirements.txt: tests/requirements.txt
	@echo "Installing the tests' Python packages in $(VENV)"
	@python=$$(scripts/find-python) && $$python -m venv $(VENV)
	@$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@cp $< $@

DEMO := $(BUILD)/demo
demo: setup-build
	@$(MAKE) $(AGAIN) all
	@rm -rf $(DEMO); mkdir -p $(DEMO)
	$(BUILD)/recon-sample --noise 0.005 $(DEMO)/balls.h5
	$(BUILD)/recon $(DEMO)/balls.ini --set geometry.center=auto --set output.path=$(DEMO)/balls_rec
	@echo "Look at $(DEMO)/balls_rec/preview.png; the slices are beside it."
