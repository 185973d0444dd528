# Fuzzing. `make fuzz` needs clang and libFuzzer; the replay that `make test` runs needs neither.

FUZZ_PACKAGES := clang libclang-rt-dev
FUZZ_SOURCES := $(sort $(wildcard tests/fuzz/fuzz_*.c))
FUZZ_TARGETS := $(FUZZ_SOURCES:tests/fuzz/fuzz_%.c=%)
FUZZ_SHARED := $(BUILD)/tests/fuzz/fuzz.o $(BUILD)/tests/fuzz/recording.o $(LIB_OBJECTS)
FUZZ_CC ?= clang
TARGETS ?= $(FUZZ_TARGETS)
FUZZ_SECONDS ?= 600

.PHONY: fuzz fuzzers replay deps-fuzz
fuzz: fuzzers $(TOOL) ## fuzz each parser for FUZZ_SECONDS=600 of CPU; TARGETS='a b' picks some (needs clang)
	CLRTRACE=$(abspath $(TOOL)) $(PYTHON) -B tests/fuzz/run.py $(BUILD)/fuzz $(FUZZ_SECONDS) $(TARGETS)

fuzzers:
	$(MAKE) BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' CFLAGS='$(SANITIZE_FLAGS) -fsanitize=fuzzer-no-link' \
		$(TARGETS:%=$(BUILD)/fuzz/tests/fuzz/fuzz_%)

$(FUZZ_SOURCES:%.c=$(BUILD)/%): %: %.o $(FUZZ_SHARED)
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

FUZZ_REPLAYS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/replay_%)
$(FUZZ_REPLAYS): $(BUILD)/tests/fuzz/replay_%: $(BUILD)/tests/fuzz/fuzz_%.o \
		$(BUILD)/tests/fuzz/replay.o $(FUZZ_SHARED)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

test: replay
replay: $(TOOL) $(FUZZ_REPLAYS)
	$(PYTEST) tests/fuzz

deps-fuzz: ## install the packages that `make fuzz` needs
	@scripts/install-packages $(FUZZ_PACKAGES)

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
