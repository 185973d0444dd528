// The symbols that `clrtrace record` stores in its archive: what the files of the recording machine
// said about the code that the recording reached, and no more.
//
// They are evidence, not conclusions. An image is kept as an excerpt, with where each process had
// it and how sure that was, and its bodies then join the model by the rules that a whole image's
// do. The symbolizers both fill this structure and use it. docs/reference/stored-symbols.md has
// the file's format.
#pragma once

#include "model/model.h"
#include "parsers/elf/symbol_table.h"
#include "parsers/pe/bundle.h"
#include "parsers/r2r/image_code.h"
#include "parsers/record/manifest.h"

struct stored_body {
	struct pe_range hot, cold;
	bool shared, generic;
	bool async_variant, resumes, runtime_async; // as in struct image_name
	struct method_name name;		    // `method` is NULL if the images gave no name
	const char *type_arguments, *assembly;
	uint32_t token;
	const uint8_t *code; // the hot part and then the cold one, or NULL
	const struct il_mapping *il_map;
	size_t il_map_count;
	bool sampled; // only while recording
};

struct stored_image {
	const char *file; // where it was read; only while recording
	bool composite;
	enum image_cpu cpu;
	uint16_t major;		      // of its format
	uint32_t size;		      // in memory
	struct pe_range code_section; // empty if its code lies in no section
	VEC(struct stored_body) bodies;
	struct idmap by_rva; // into `bodies`
	VEC(uint32_t) stubs; // observed RVAs that are in no function
	// Once read: the same as an image, whose bodies are in the order of `bodies`.
	struct image excerpt;
	struct image_code code;
	struct pe pe;
};

// A module as a process's events and mappings give it.
struct stored_module {
	const char *path;
	uint64_t id;
};

// As in struct placement.
struct stored_placement {
	uint32_t pid, lifetime; // the latter counts earlier processes with that pid
	struct stored_image *image;
	struct stored_module module; // without a path if the trace never mentions it
	VEC(struct stored_module) components;
	const char *path, *assembly;
	const char *missing; // an assembly without which some bodies got no name, or NULL
	uint64_t adopted_id; // the runtime's id of its module, where only methods showed it
	bool of_component, unverified, made_up;
	unsigned match; // enum identity_match
	enum placed_by placed_by;
	uint64_t base;
	double score;
	struct span live;
};

// A member of a single-file application that a process mapped.
struct stored_member {
	const char *program;
	struct bundle_member member;
};

// An ELF file or the kernel. A function starts at a file offset, as mappings give those.
struct stored_library {
	const char *path, *build; // the build id in hex, else the inode
	const char *aot_program;  // see nativeaot_program(); or NULL
	symbol_table functions;	  // a tag is an enum elf_code
	struct idmap by_start;	  // only while recording
};

// Why a method was jitted, where a file had a say. This alone is a conclusion: the evidence would
// be most of the assembly's metadata and IL.
struct stored_cause {
	uint32_t pid, lifetime, token;
	uint64_t address; // of its first body
	enum jit_cause cause;
	const char *detail; // or NULL
};

enum {
	LIMIT_STORED_FILES = 1 << 17, // in each list at the top
};

// All zero is empty. Strings and bytes live in `arena`.
struct stored_symbols {
	VEC(struct stored_image *) images;
	VEC(struct stored_placement) placements; // by pid and lifetime
	VEC(struct stored_member) members;
	VEC(struct stored_library *) libraries;
	VEC(struct stored_cause) causes;
	struct file *file; // that they were read from, or NULL
	struct arena arena;
};

void stored_symbols_deinit(struct stored_symbols *symbols);

// Reads those that came with the trace, if any did. After an error there are none.
MUST_USE struct clrtrace_error *stored_symbols_read(struct stored_symbols *symbols,
						    const struct trace *trace);

// The JSON values of enum identity_match.
extern const char *const stored_match_names[4];

// Replaces a string by a copy in the arena. NULL stays NULL.
MUST_USE struct clrtrace_error *stored_keep_text(struct stored_symbols *symbols, const char **text);

uint32_t process_lifetime(const struct trace *trace, const struct process *process);

struct stored_placements {
	const struct stored_placement *items;
	size_t count;
};

struct stored_placements stored_placements_of(const struct stored_symbols *symbols,
					      const struct trace *trace,
					      const struct process *process);

// The body of a precompiled version, or NULL. `*placement` is then where it lies.
struct stored_body *stored_body_of(struct stored_placements placements,
				   const struct version *version,
				   const struct stored_placement **placement);

// The library that is this very build of the module's file, or NULL.
struct stored_library *stored_library_of(const struct stored_symbols *symbols,
					 const struct module *module);

// Adds the function unless it is there, and its library too. `aot_program` may be empty.
MUST_USE struct clrtrace_error *stored_add_function(struct stored_symbols *symbols,
						    const struct module *module,
						    struct symbol function,
						    struct cursor aot_program);
