// A managed PE file, with or without ReadyToRun code. Opening reads its headers; the metadata, the
// table of code and the call sites are each read on first use.
//
// The layout is that of "readytorun-format.md" in dotnet/runtime. One reader serves every version
// from .NET Core 3.1 on, and tries newer ones: sections of unknown types are skipped.
#pragma once

#include "parsers/metadata/metadata.h"
#include "parsers/pe/pe.h"

enum image_kind {
	IMAGE_NATIVE,	 // no managed file at all
	IMAGE_IL,	 // metadata, and no ReadyToRun code
	IMAGE_NGEN,	 // .NET Framework's precompiled code, which has another layout
	IMAGE_PLAIN,	 // metadata and its code
	IMAGE_COMPONENT, // metadata; its code is in the composite that `owner` names
	IMAGE_COMPOSITE, // the code of several components, and none of their metadata
};

enum image_cpu {
	CPU_UNKNOWN,
	CPU_X64,
	CPU_X86,
	CPU_ARM64,
	CPU_ARM,
};

enum r2r_section {
	R2R_COMPILER = 100,
	R2R_IMPORT_SECTIONS = 101,
	R2R_FUNCTIONS = 102,
	R2R_METHOD_ENTRY_POINTS = 103,
	R2R_EXCEPTION_INFO = 104,
	R2R_DEBUG_INFO = 105,
	R2R_THUNKS = 106,
	R2R_INSTANCE_ENTRY_POINTS = 109,
	R2R_MANIFEST = 112,
	R2R_COMPONENTS = 115,
	R2R_OWNER = 116,
	R2R_MANIFEST_MVIDS = 118,
	R2R_HOT_COLD_MAP = 120,
	R2R_SECTIONS_END
};

enum {
	R2R_COMPONENT_BYTES = 16, // one record of R2R_COMPONENTS
	R2R_NEWEST_MAJOR = 26,	  // of those tested: .NET 11
	R2R_PARTIAL = 0x4, // a flag of the header: only the methods in a profile were compiled
};

// The flags and sections of an image, or of one component inside a composite.
struct r2r_header {
	uint32_t flags;
	struct pe_range sections[R2R_SECTIONS_END]; // by type; a size of 0 if it is absent
};

struct lazy_metadata {
	struct loaded_bytes bytes;
	struct metadata view;
	bool loaded;
};

struct image {
	struct file *file;
	struct pe *pe;
	enum image_kind kind;
	bool verified; // by image_verify()
	// The rest is set for the three ReadyToRun kinds.
	enum image_cpu cpu;
	const char *os; // "linux", "windows", "osx", ...; NULL with CPU_UNKNOWN
	uint16_t major, minor;
	struct r2r_header header;
	char *compiler, *owner; // or NULL; need not be UTF-8

	struct pe_range metadata_range;
	struct lazy_metadata metadata, manifest;
	struct image_code *code;  // see image_code.h
	struct call_sites *sites; // see call_sites.h
};

// Keeps a handle of its own on `file`.
MUST_USE struct clrtrace_error *image_open(const struct file *file, struct image **image);
void image_close(struct image *image);
DEFINE_AUTO(image_close, struct image)

static inline bool image_has_code(const struct image *image)
{
	return image->kind == IMAGE_PLAIN || image->kind == IMAGE_COMPOSITE;
}

// "x64", "x86", "arm64", "arm", or NULL.
const char *image_cpu_name(enum image_cpu cpu);

// The assembly's own metadata. It lives as long as the image.
MUST_USE struct clrtrace_error *image_metadata(struct image *image,
					       const struct metadata **metadata);

// The compiler's metadata, which refers to what the assembly's own does not.
MUST_USE struct clrtrace_error *image_manifest(struct image *image,
					       const struct metadata **manifest);

// The module id that the assembly in row `row` of the manifest had when the image was compiled.
// It is zero where the code does not depend on one build of that assembly.
MUST_USE struct clrtrace_error *image_manifest_mvid(const struct image *image, uint32_t row,
						    struct guid *mvid);

MUST_USE struct clrtrace_error *image_load_section(const struct image *image, enum r2r_section type,
						   struct loaded_bytes *bytes);

// Reads the flags and the section table at `rva`.
MUST_USE struct clrtrace_error *r2r_header_read(const struct pe *pe, uint32_t rva,
						struct r2r_header *header);

// ---- image_verify.c ----
// Finding damage that would not stop an image from being read, and so would give wrong names.

// A checksum settles it. Without one, the metadata must keep the rules that every compiler keeps,
// which an overwritten block breaks and a single changed letter does not.
MUST_USE struct clrtrace_error *image_verify(struct image *image);
