# `make compare` builds another commit, and checks that today's program gives its voxels, byte for byte.
#   OTHER=88be71e   the commit; the default is the last one
OTHER ?= HEAD

.PHONY: compare
compare: setup
	@rm -rf $(BUILD)/other; mkdir -p $(BUILD)/other
	git archive $(OTHER) | tar -x -C $(BUILD)/other
	@$(MAKE) $(AGAIN) -C $(BUILD)/other BUILD=build build/recon
	@$(MAKE) $(AGAIN) all
	RECON=$(abspath $(BUILD)/recon) RECON_OTHER=$(abspath $(BUILD)/other/build/recon) \
		$(PYTHON) -m pytest -n $(JOBS) tests/test_same_voxels.py
