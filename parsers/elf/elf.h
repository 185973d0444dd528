// An ELF file's identity, code segments and function symbols, through libelf.
#pragma once

#include "base/cursor.h"
#include "os/file.h"
#include "parsers/elf/symbol_table.h"

struct elf_segment {
	uint64_t address, size;
	uint64_t file_offset, file_size;
};

// The `tag` of a function.
enum elf_code {
	ELF_CODE_NATIVE,
	ELF_CODE_MANAGED, // compiled by NativeAOT
};

struct elf_file {
	struct Elf *handle;
	struct cursor build_id;	      // empty if it has none
	const char *debug_link;	      // the name of its debug file, or NULL
	VEC(struct elf_segment) code; // executable segments
	unsigned machine;	      // e_machine
	bool nativeaot;		      // it has managed code, whether or not it has symbols for that
	bool debug_only;	      // its code is left out, so its file offsets mean nothing
	bool stripped;		      // it has at most its exported symbols
	symbol_table functions;	      // see elf_file_load()
};

// Reads the headers. `file` is borrowed until elf_file_load().
MUST_USE struct clrtrace_error *elf_file_open(const struct file *file, struct elf_file **elf);
void elf_file_close(struct elf_file *elf);
DEFINE_AUTO(elf_file_close, struct elf_file)

// Reads the functions, and lets go of the file. Their names need not be UTF-8.
MUST_USE struct clrtrace_error *elf_file_load(struct elf_file *elf);

// The build id among ELF notes in little-endian order, or an empty cursor.
struct cursor elf_notes_build_id(struct cursor notes);
