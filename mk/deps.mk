# The system packages that building and testing need.

BUILD_PACKAGES := build-essential pkg-config uthash-dev libxxhash-dev libpcre2-dev libjansson-dev \
	libarchive-dev zlib1g-dev libzstd-dev libelf-dev libiberty-dev libunistring-dev \
	libbabeltrace2-dev libcurl4-openssl-dev libzydis-dev libcapstone-dev
TEST_PACKAGES := groff-base zsh \
	libcmocka-dev python3 python3-pytest python3-pytest-xdist python3-jsonschema libarchive-tools zstd \
	parallel procps

# `make -j deps test` must not compile before the packages are there.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

.PHONY: deps
deps: ## install the packages that building and testing need
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
