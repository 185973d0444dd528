// A PE file: its headers, and reads by RVA. Opening reads the headers and the debug directory;
// all else is read when it is asked for.
#pragma once

#include "base/cursor.h"
#include "base/vec.h"
#include "parsers/common.h"

enum pe_directory {
	PE_EXPORTS = 0,
	PE_DEBUG = 6,
	PE_CLI = 14,
	PE_DIRECTORIES = 16
};

enum pe_debug_type {
	PE_DEBUG_CODEVIEW = 2,
	PE_DEBUG_EMBEDDED_PDB = 17,
};

struct pe_range {
	uint32_t rva, size;
};

struct pe_section {
	struct pe_range memory;
	uint32_t file_offset, file_size;
	bool executable;
};

struct pe_debug_entry {
	uint32_t type; // enum pe_debug_type, or another
	uint32_t file_offset, size;
};

// A CodeView record: the PDB that belongs to the file.
struct pe_pdb {
	struct guid guid;
	uint32_t age;
	bool portable; // it describes the IL
	char *path;    // need not be UTF-8
};

struct pe {
	const struct file *file;
	uint16_t machine; // in a ReadyToRun image, XOR a value for the system
	uint32_t timestamp, image_size;
	uint32_t preferred_base; // of a 32-bit file; else 0
	uint32_t checksum;	 // or 0
	uint64_t checksum_offset;
	struct pe_range directories[PE_DIRECTORIES];
	VEC(struct pe_section) sections;
	VEC(struct pe_debug_entry) debug_entries;
	VEC(struct pe_pdb) pdbs;
};

// `file` is borrowed, and must outlive the result.
MUST_USE struct clrtrace_error *pe_open(const struct file *file, struct pe **pe);
void pe_close(struct pe *pe);
DEFINE_AUTO(pe_close, struct pe)

// Reads all of a file that has a checksum, as signed ones do, and fails if that is wrong.
MUST_USE struct clrtrace_error *pe_verify(const struct pe *pe);

// Whether a CodeView record has this GUID and age. A zero GUID matches none.
bool pe_has_pdb(const struct pe *pe, const struct guid *guid, uint32_t age);

// The section that holds `rva`, or NULL.
const struct pe_section *pe_section_at(const struct pe *pe, uint32_t rva);

// Reads a range that lies in one section. `what` names it in the error.
MUST_USE struct clrtrace_error *pe_load(const struct pe *pe, struct pe_range range,
					const char *what, struct loaded_bytes *bytes);

// Reads up to `size` bytes into `buffer`: fewer where the section ends sooner, and none if `rva`
// is in no section.
MUST_USE struct clrtrace_error *pe_peek(const struct pe *pe, uint32_t rva, void *buffer,
					size_t size, struct cursor *bytes);

// `*rva` is 0 if there is no such export.
MUST_USE struct clrtrace_error *pe_find_export(const struct pe *pe, const char *name,
					       uint32_t *rva);

// "FILE: at offset N: WHAT is damaged", at the cursor's offset.
RETURNS_ERROR struct clrtrace_error *pe_damaged(const struct pe *pe, const struct cursor *at,
						const char *what);

static inline struct pe_range cursor_pe_range(struct cursor *c)
{
	struct pe_range range;
	range.rva = cursor_u32(c);
	range.size = cursor_u32(c);
	return range;
}

static inline bool pe_range_holds(struct pe_range range, uint64_t rva)
{
	return rva >= range.rva && rva - range.rva < range.size;
}
