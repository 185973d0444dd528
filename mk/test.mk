# Tests that need no .NET.

UNIT_SOURCES := $(sort $(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c)))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
PYTEST = CLRTRACE=$(abspath $(TOOL)) $(PYTHON) -B -m pytest -q -p no:cacheprovider $(PYTEST_FLAGS)
# A file's tests stay in one process: they share fixtures, and test_install.py runs make.
ALL_CORES = -n $(JOBS) --dist loadfile
SANITIZE_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
TRACES ?= ../shared/traces

.PHONY: test unit e2e sanitize conformance live
test: unit e2e ## unit and end-to-end tests

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(UNIT_SUPPORT) $(LIB_OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

unit: $(UNIT_TESTS)
	@failed=0; for test in $^; do $$test || failed=1; done; exit $$failed

e2e: all descriptions
	CLRTRACE_CC='$(CC) $(CFLAGS)' $(PYTEST) $(ALL_CORES) tests/e2e

sanitize: ## the tests again, under AddressSanitizer and UBSan
	$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE_FLAGS)' test

conformance: $(TOOL) ## compare with the reference answers in TRACES=DIR
	CLRTRACE_TRACES=$(abspath $(TRACES)) $(PYTEST) $(ALL_CORES) tests/conformance

live: $(TOOL) ## record and check real programs (needs the .NET SDK)
	$(PYTEST) tests/live

-include $(UNIT_TESTS:=.d) $(UNIT_SUPPORT:.o=.d)
