# The style and the script of the HTML pages, as lists of bytes for src/render/html/shell.c.

HTML_DIR := src/render/html
HTML_SCRIPTS := $(filter-out %/main.js,$(sort $(wildcard $(HTML_DIR)/*.js))) \
	$(sort $(wildcard src/commands/*/*.js)) $(HTML_DIR)/main.js
HTML_LISTS := $(BUILD)/generated/html_style.inc $(BUILD)/generated/html_script.inc
GENERATED += $(HTML_LISTS)

$(BUILD)/generated/html_style.inc: $(HTML_DIR)/page.css $(sort $(wildcard src/commands/*/*.css))
$(BUILD)/generated/html_script.inc: $(HTML_SCRIPTS)
$(HTML_LISTS):
	@mkdir -p $(@D)
	@echo "  GEN $@"
	@od -An -v -tu1 $^ >$@.bytes
	@sed 's/[0-9][0-9]*/&,/g' $@.bytes >$@
	@rm $@.bytes
