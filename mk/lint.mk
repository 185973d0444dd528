# The linters. Several checkouts may share one LINT_TOOLS, as each folder in it is named for its versions.

LINT_PACKAGES := clang clang-format clang-tidy shellcheck python3-pytest
LINT_TOOLS ?= $(BUILD)/lint
RUFF_VERSION := 0.16.9
LINT_RUFF := $(abspath $(LINT_TOOLS))/ruff-$(RUFF_VERSION)
LINT_NPM := $(abspath $(LINT_TOOLS))/npm-$(firstword $(shell cksum tests/lint/package-lock.json))
LINTERS := $(LINT_RUFF)/bin/ruff $(LINT_NPM)/node_modules/.package-lock.json
WITH_LINTERS = PATH="$(LINT_RUFF)/bin:$(LINT_NPM)/node_modules/.bin:$$PATH" NODE_PATH=$(LINT_NPM)/node_modules

.PHONY: lint lint-c lint-scripts test-linters format deps-lint
lint: lint-c lint-scripts test-linters ## all the linters

C_FILES := $(sort $(shell find src parsers include packaging tests samples -name '*.[ch]' 2>/dev/null))
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES)) | $(GENERATED)
	@echo "  TIDY $<"
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

lint-c: $(TIDY_STAMPS) ## clang-format and clang-tidy on all C
	@clang-format --dry-run --Werror $(C_FILES)

format: ## rewrite all C in the project's layout
	@clang-format -i $(C_FILES)

lint-scripts: $(LINTERS) ## ruff, ESLint, ShellCheck and tsc
	@$(WITH_LINTERS) tests/lint/run

test-linters: $(LINTERS)
	@$(WITH_LINTERS) $(PYTEST) tests/lint

# Debian 12 has no ruff. One on PATH serves if it is the pinned version, or if nothing can fetch that.
$(LINT_RUFF)/bin/ruff:
	@if [ "$$(ruff --version 2>/dev/null)" != "ruff $(RUFF_VERSION)" ] && command -v micromamba >/dev/null; then \
		micromamba create -y -q --no-deps -p $(LINT_RUFF) --override-channels -c conda-forge ruff=$(RUFF_VERSION); \
	elif command -v ruff >/dev/null; then \
		mkdir -p $(@D) && ln -sf "$$(command -v ruff)" $@; \
	else \
		echo "make lint needs ruff on PATH, or micromamba to fetch it" >&2; exit 1; \
	fi

$(LINT_NPM)/node_modules/.package-lock.json: | $(if $(filter deps-lint,$(MAKECMDGOALS)),lint-packages)
	@mkdir -p $(LINT_NPM)
	cp tests/lint/package.json tests/lint/package-lock.json $(LINT_NPM)
	cd $(LINT_NPM) && npm ci --ignore-scripts --no-audit --no-fund

.PHONY: lint-packages
lint-packages:
	@scripts/install-packages $(LINT_PACKAGES) $(if $(shell command -v npm),,npm)

deps-lint: lint-packages $(LINTERS) ## install all that `make lint` needs
