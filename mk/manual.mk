# `make manual` writes the committed files that list every key. Each is its template in tools/, with the option table
# in place of the line @KEYS@. `make check` fails while one of them is out of date.
GENERATED := man/recon.ini.5 config/recon.ini config/recon.bash
FRESH := $(addprefix $(BUILD)/manual/,$(notdir $(GENERATED)))

.PHONY: manual check-manual
manual: $(FRESH)
	@set -e; for file in $(GENERATED); do cp $(BUILD)/manual/$${file#*/} $$file; done

check-manual: $(FRESH)
	@for file in $(GENERATED); do diff -u $$file $(BUILD)/manual/$${file#*/} || { \
		echo "$$file is out of date: edit src/params/options.c or tools/$${file#*/}.in, then run 'make manual'."; \
		exit 1; }; done

$(FRESH): $(BUILD)/manual/%: tools/%.in $(BUILD)/list-keys
	@mkdir -p $(@D); $(BUILD)/list-keys $* > $@.keys
	@sed -e '/^@KEYS@$$/{r $@.keys' -e 'd;}' $< > $@

$(BUILD)/list-keys: $(BUILD)/tools/list_keys.o $(BUILD)/librecon.a
	@$(LINK) $^ $(LIBRARIES) -o $@
