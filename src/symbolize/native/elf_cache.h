// Finds the ELF file and the debug file of each mapped module, once for each build.
//
// A file is used only if it is shown to be the one that ran: by its build id or, where the trace
// has none, by being the very inode that was mapped, unchanged since. The user can also force a
// file by naming it, and not its folder, in --images.
#pragma once

#include "parsers/elf/elf.h"
#include "symbolize/search/symbol_server.h"
#include "symbolize/symbolize.h"

struct elf_entry {
	struct elf_file *binary, *debug; // either may be NULL
	struct cursor aot_program;	 // see nativeaot_program()
};

// Give the first three, and perhaps `server`, and leave the rest zero.
struct elf_cache {
	const struct trace *trace;
	const struct symbolize_options *options;
	struct finder *finder;
	struct symbol_server *server; // or NULL
	VEC(struct elf_entry) entries;
	struct idmap by_identity;
	size_t mismatches; // modules for which only other builds were found
	struct text first_mismatch;
};

void elf_cache_deinit(struct elf_cache *cache);

// The entry's files live as long as the cache.
MUST_USE struct clrtrace_error *elf_cache_find(struct elf_cache *cache,
					       const struct process *process,
					       const struct module *module,
					       struct elf_entry *entry);

// Whether --images names that very file, and not its folder.
bool is_named_by_user(const struct symbolize_options *options, const struct file *file);

// Whether `elf`, which was opened from `file`, is shown to be the build that the module ran.
bool elf_is_what_ran(const struct trace *trace, const struct symbolize_options *options,
		     const struct module *module, const struct file *file,
		     const struct elf_file *elf);

// Raises one finding for all of them, if there are any.
MUST_USE struct clrtrace_error *elf_cache_raise_mismatches(struct elf_cache *cache,
							   struct trace *trace);

// The file that has the most symbols, or NULL.
static inline const struct elf_file *elf_entry_symbols(const struct elf_entry *entry)
{
	return entry->debug ? entry->debug : entry->binary;
}

// What was added to the file's addresses when it was loaded, if `address` is in its code. Only for
// an entry that has a file.
bool elf_entry_bias(const struct elf_entry *entry, const struct mapping *mapping, uint64_t address,
		    uint64_t *bias);

// The running kernel's symbols, for a trace that was recorded under the same build of it.
// All zero is not yet loaded.
struct kernel_symbols {
	bool loaded;
	symbol_table table; // at the addresses that they had in the trace
	struct arena names;
};

void kernel_symbols_deinit(struct kernel_symbols *symbols);

// `mapping` is perf's "[kernel.kallsyms]". The table stays empty if this is another kernel, or one
// that hides its addresses.
MUST_USE struct clrtrace_error *kernel_symbols_load(struct kernel_symbols *symbols,
						    const struct mapping *mapping);
