# Tests in which the machine fails the tool: no memory, a full disk, a signal.

INJECTOR := $(BUILD)/tests/faults/inject.so
LIBRARY_USER := $(BUILD)/tests/faults/example

# Without CFLAGS: it stands in front of a sanitizer's allocator, and so cannot use the sanitizer.
# Its calls to that allocator must be tail calls, or what the loader keeps is taken for a leak.
$(INJECTOR): tests/faults/inject.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) $(WARNINGS) -O2 -U_FORTIFY_SOURCE -fPIC -shared -o $@ $< -ldl

$(LIBRARY_USER): samples/example.c $(BUILD)/libclrtrace.a
	@mkdir -p $(@D)
	@$(CC) -Iinclude $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

.PHONY: faults some-faults
test: some-faults
some-faults: $(TOOL) $(INJECTOR) $(LIBRARY_USER)
	$(PYTEST) tests/faults

faults: $(TOOL) $(INJECTOR) $(LIBRARY_USER) ## fail every allocation in turn, where `make test` fails some
	CLRTRACE_FAULT_STRIDE=1 $(PYTEST) tests/faults
