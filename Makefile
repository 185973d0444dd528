# `make` builds build/clrtrace and the library. `make help` lists the other targets.

VERSION := 1.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
JOBS ?= $(shell nproc)

# pkg-config names. LOADED_PACKAGES give headers only: their libraries are loaded at run time.
# So is Zydis, which has no pkg-config file.
LINKED_PACKAGES := libpcre2-8 jansson libarchive zlib libzstd libelf libxxhash
LOADED_PACKAGES := babeltrace2 libcurl capstone

# Expanded late, so that `make deps test` works where pkg-config is not yet installed.
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := $$(patsubst -I%,-isystem %,\
	$$(shell pkg-config --cflags $(LINKED_PACKAGES) $(LOADED_PACKAGES))))$(PACKAGE_CFLAGS)
LIBS = $(shell pkg-config --libs $(LINKED_PACKAGES)) -liberty -lunistring -lm -ldl -pthread

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wno-format-nonliteral $(if $(WERROR),-Werror)
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DCLRTRACE_VERSION='"$(VERSION)"' \
	-Iinclude -Isrc -I. -I$(BUILD)/generated $(PACKAGE_CFLAGS) $(CPPFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) -fPIC -fvisibility=hidden -MMD -MP $(CFLAGS)

CLI_SOURCES := $(sort $(wildcard src/cli/*.c src/cli/*/*.c))
LIB_SOURCES := $(filter-out $(CLI_SOURCES),\
	$(sort $(wildcard src/*/*.c src/*/*/*.c parsers/*.c parsers/*/*.c parsers/*/*/*.c)))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/%.o)
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/%.o)
TOOL := $(BUILD)/clrtrace

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean help

all: $(TOOL) library ## the tool and the library

# Each file adds targets, and may add to GENERATED: the headers that are made at build time.
include $(sort $(wildcard mk/*.mk))

$(BUILD)/%.o: %.c | $(GENERATED) $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) -c -o $@ $<

$(TOOL): $(CLI_OBJECTS) $(LIB_OBJECTS)
	@echo "  LD  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

clean: ## remove all that was built
	rm -rf $(BUILD)

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' $(filter Makefile %.mk,$(MAKEFILE_LIST)) | expand -t 16

-include $(CLI_OBJECTS:.o=.d) $(LIB_OBJECTS:.o=.d)
