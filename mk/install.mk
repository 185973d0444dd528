# Installing, and the Debian package.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
ZSHDIR ?= $(DATADIR)/zsh/site-functions

DESCRIBE := $(BUILD)/packaging/describe
DESCRIBE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard packaging/*.c)))
DESCRIPTIONS := $(BUILD)/clrtrace.man $(BUILD)/clrtrace.bash $(BUILD)/clrtrace.zsh $(BUILD)/clrtrace.findings
# With the files that the pages link to.
DOCS := README.md samples/example.c samples/startup/README.md samples/regression/README.md \
	$(sort $(wildcard docs/*.* docs/*/*.* docs/*/*/*.* schemas/*.json include/clrtrace/*.h samples/batch/*))

# Each is SOURCE:FOLDER/PATH, where FOLDER names one of the variables above: their values may hold
# spaces, which would split a list.
INSTALLED_DATA = \
	$(BUILD)/libclrtrace.a:LIBDIR/libclrtrace.a \
	$(BUILD)/$(SHARED_LIBRARY):LIBDIR/$(SHARED_LIBRARY) \
	$(BUILD)/clrtrace.pc:LIBDIR/pkgconfig/clrtrace.pc \
	$(BUILD)/clrtrace.man:DATADIR/man/man1/clrtrace.1 \
	$(BUILD)/clrtrace.bash:DATADIR/bash-completion/completions/clrtrace \
	$(BUILD)/clrtrace.zsh:ZSHDIR/_clrtrace \
	$(foreach file,$(wildcard include/clrtrace/*.h),$(file):INCLUDEDIR/clrtrace/$(notdir $(file))) \
	$(foreach file,$(wildcard schemas/*.json),$(file):DATADIR/clrtrace/$(file)) \
	$(foreach name,rejit doctor,schemas/report.schema.json:DATADIR/clrtrace/schemas/$(name).schema.json) \
	$(foreach file,$(DOCS),$(file):DATADIR/doc/clrtrace/$(file))
source_of = $(firstword $(subst :, ,$1))
folder_of = $(firstword $(subst /, ,$(lastword $(subst :, ,$1))))
target_of = "$(DESTDIR)$($(call folder_of,$1))$(patsubst $(call source_of,$1):$(call folder_of,$1)%,%,$1)"
define newline


endef

# The loader's cache matters only for the running system.
REFRESH_LOADER = @if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then ldconfig || true; fi

.PHONY: install uninstall deb descriptions docs $(BUILD)/clrtrace.pc
descriptions: $(DESCRIPTIONS)

docs: $(BUILD)/clrtrace.findings ## write docs/findings.md from the table of findings
	cp $< docs/findings.md

$(DESCRIBE): $(DESCRIBE_OBJECTS) $(filter-out %/main.o,$(CLI_OBJECTS)) $(LIB_OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(DESCRIPTIONS): $(BUILD)/clrtrace.%: $(DESCRIBE)
	@echo "  GEN $@"
	@$< $* $@

# Made anew each time, since it depends on the folders.
$(BUILD)/clrtrace.pc: packaging/clrtrace.pc.in
	@mkdir -p $(@D)
	@rm -f $@
	@sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e '/^[a-z]*=/s| |\\ |g; s|@VERSION@|$(VERSION)|' \
		-e 's|@LIBS@|$(strip $(LIBS))|' $< >$@

install: all descriptions $(BUILD)/clrtrace.pc ## install under PREFIX (/usr/local) and DESTDIR
	install -D -m 755 $(TOOL) "$(DESTDIR)$(BINDIR)/clrtrace"
	$(foreach item,$(INSTALLED_DATA),@install -D -m 644 $(call source_of,$(item)) $(call target_of,$(item))$(newline))
	ln -sf $(SHARED_LIBRARY) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libclrtrace.so"
	$(REFRESH_LOADER)

uninstall: ## remove what `make install` put there
	rm -f "$(DESTDIR)$(BINDIR)/clrtrace" "$(DESTDIR)$(LIBDIR)/$(SONAME)" "$(DESTDIR)$(LIBDIR)/libclrtrace.so"
	@rm -f $(foreach item,$(INSTALLED_DATA),$(call target_of,$(item)))
	@for folder in "$(DESTDIR)$(INCLUDEDIR)/clrtrace" "$(DESTDIR)$(DATADIR)/clrtrace" \
		"$(DESTDIR)$(DATADIR)/doc/clrtrace"; do \
		[ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete; done
	$(REFRESH_LOADER)

DEB_ROOT = $(abspath $(BUILD))/deb/debian/clrtrace

deb: all descriptions ## build a Debian package in build/
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR="$(DEB_ROOT)" PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/make-deb $(VERSION) $(BUILD)/deb $(BUILD)

-include $(DESCRIBE_OBJECTS:.o=.d)
