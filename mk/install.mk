# `make install` and `make uninstall` take PREFIX and DESTDIR. `make dist` and `make deb` leave their file in build/.
PREFIX ?= /usr/local

# Each entry is SOURCE:TARGET, with the target below the prefix.
placed = $(foreach file,$(wildcard $(1)),$(file):$(2)/$(notdir $(file)))
INSTALLED_PROGRAMS := $(BUILD)/recon:bin/recon $(BUILD)/recon-sample:bin/recon-sample
INSTALLED_DATA := config/recon.bash:share/bash-completion/completions/recon \
	$(call placed,man/*.1,share/man/man1) $(call placed,man/*.5,share/man/man5) \
	$(call placed,samples/*.ini,share/recon/samples) $(call placed,README.md,share/doc/recon) \
	$(foreach file,$(filter-out config/recon.bash,$(shell find config -type f)),$(file):share/recon/$(file)) \
	$(foreach file,$(shell find docs -type f),$(file):share/doc/recon/$(file))

.PHONY: install uninstall dist deb
install: all
	@set -e; umask 022; for entry in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do \
		case $${entry#*:} in bin/*) mode=755 ;; *) mode=644 ;; esac; \
		install -D -m $$mode "$${entry%:*}" "$(DESTDIR)$(PREFIX)/$${entry#*:}"; done
	@echo "Installed recon $(VERSION) under $(DESTDIR)$(PREFIX)"

uninstall:
	@set -e; for entry in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do rm -f "$(DESTDIR)$(PREFIX)/$${entry#*:}"; done
	@set -e; for folder in "$(DESTDIR)$(PREFIX)/share/recon" "$(DESTDIR)$(PREFIX)/share/doc/recon"; do \
		[ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete; done
	@echo "Removed recon from $(DESTDIR)$(PREFIX)"

dist:
	@[ -e .git ] || { echo "make dist packs the last commit, so it needs a git clone."; exit 1; }
	@git diff --quiet HEAD || echo "Changes that are not committed are left out."
	@mkdir -p $(BUILD)
	git archive --prefix=recon-$(VERSION)/ -o $(BUILD)/recon-$(VERSION).tar.gz HEAD

deb: all
	@command -v dpkg-shlibdeps > /dev/null || { echo "make deb needs Debian's package dpkg-dev."; exit 1; }
	@rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory install DESTDIR=$(abspath $(BUILD)/deb) PREFIX=/usr
	@scripts/make-deb $(BUILD)/deb $(VERSION) $(BUILD)
