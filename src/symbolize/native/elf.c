// Names the sampled addresses in native and NativeAOT code from ELF symbol tables.
#include "symbolize/native/elf_cache.h"
#include "symbolize/native/nativeaot.h"
#include "symbolize/native/symbol_methods.h"
#include "symbolize/unresolved.h"

struct elf_symbolizer {
	struct symbolizer *symbolizer;
	struct elf_cache cache;
	struct kernel_symbols kernel;
	struct symbol_name name;
	struct symbol_methods methods; // of one process at a time
	// Sorted addresses come in runs, of one module and of one function.
	const struct module *module;
	struct elf_entry entry;
	const struct mapping *named_in;
	const struct symbol *named;
	const struct module *stored_module;
	const struct stored_library *stored; // of that module, or NULL
};

static void elf_symbolizer_deinit(struct elf_symbolizer *state)
{
	elf_cache_deinit(&state->cache);
	kernel_symbols_deinit(&state->kernel);
	symbol_name_deinit(&state->name);
	symbol_methods_deinit(&state->methods);
}

static struct clrtrace_error *add(struct elf_symbolizer *state, const struct unresolved_span *span,
				  const struct symbol *symbol, uint64_t bias,
				  struct cursor aot_program)
{
	if (!symbol || (symbol == state->named && span->mapping == state->named_in))
		return NULL;
	state->named = symbol;
	state->named_in = span->mapping;
	struct stored_symbols *reached = state->symbolizer->options->reached;
	if (reached) {
		struct symbol in_file = *symbol;
		in_file.start += bias - span->mapping->start + span->mapping->file_offset;
		in_file.size = MIN(symbol->size, UINT32_MAX);
		TRY(stored_add_function(reached, span->mapping->module, in_file, aot_program));
	}
	if (symbol->tag == ELF_CODE_MANAGED)
		symbol_name_from_nativeaot(&state->name, symbol->name, aot_program);
	else
		symbol_name_from_native(&state->name, symbol->name);
	struct version draft = version_draft(state->name.tier, EVIDENCE_SYMBOLS);
	draft.address = symbol->start + bias;
	draft.size = (uint32_t)MIN(symbol->size, UINT32_MAX);
	draft.live = span->live;
	draft.made_up = span->mapping->made_up;
	return symbol_methods_add_single(&state->methods, &state->name, span->mapping->module,
					 file_loaded_ns(state->methods.process, span), &draft);
}

// Without its events and its symbols, only the file shows that a program is a NativeAOT one. It
// gets the module that the runtime would have reported.
static struct clrtrace_error *note_nativeaot(struct elf_symbolizer *state,
					     const struct module *file)
{
	const struct process *process = state->methods.process;
	const struct elf_file *elf = elf_entry_symbols(&state->entry);
	if (!elf || !elf->nativeaot || !elf->stripped || process->runtime.present)
		return NULL;
	process_mark_dotnet(process);
	const struct module *added;
	struct module draft = {.name = file->name, .native_path = file->path, .live = SPAN_ALWAYS};
	return process_add_module(state->methods.trace, process, &draft, &added);
}

static const struct symbol *find_stored(struct elf_symbolizer *state, const struct module *module,
					uint64_t offset)
{
	if (module != state->stored_module)
		state->stored = stored_library_of(&state->symbolizer->stored, module);
	state->stored_module = module;
	return state->stored ? symbol_table_find(&state->stored->functions, offset) : NULL;
}

static struct clrtrace_error *name_address(void *context, const struct unresolved_span *span)
{
	struct elf_symbolizer *state = context;
	const struct mapping *mapping = span->mapping;
	const struct module *module = mapping ? mapping->module : NULL;
	uint64_t address = span->observed->address, bias = 0;
	if (!module || !module->path || module->area == AREA_MANAGED || mapping->whole_image ||
	    mapping->file_offset == OFFSET_NONE)
		return NULL;
	uint64_t file_start = mapping->start - mapping->file_offset;
	const struct symbol *stored = find_stored(state, module, address - file_start);
	if (stored) {
		const char *program = state->stored->aot_program;
		return add(state, span, stored, file_start,
			   cursor_over(program, program ? strlen(program) : 0, 0));
	}
	if (!state->symbolizer->finder)
		return NULL;
	if (module->area == AREA_KERNEL) {
		if (!state->kernel.loaded && same_text(module->path, "[kernel.kallsyms]"))
			TRY(kernel_symbols_load(&state->kernel, mapping));
		return add(state, span, symbol_table_find(&state->kernel.table, address), 0,
			   cursor_over(NULL, 0, 0));
	}
	if (module != state->module) {
		TRY(elf_cache_find(&state->cache, state->methods.process, module, &state->entry));
		TRY(note_nativeaot(state, module));
	}
	state->module = module;
	const struct elf_file *elf = elf_entry_symbols(&state->entry);
	if (!elf || !elf_entry_bias(&state->entry, mapping, address, &bias))
		return NULL;
	return add(state, span, symbol_table_find(&elf->functions, address - bias), bias,
		   state->entry.aot_program);
}

struct clrtrace_error *symbolize_elf(struct symbolizer *symbolizer)
{
	if (!symbolizer->finder && !symbolizer->stored.libraries.count)
		return NULL;
	AUTO(symbol_server_destroy) struct symbol_server *server = NULL;
	TRY(symbol_server_create(symbolizer, &server));
	SCOPED(elf_symbolizer_deinit)
	struct elf_symbolizer state = {.symbolizer = symbolizer,
				       .cache = {.trace = symbolizer->trace,
						 .options = symbolizer->options,
						 .finder = symbolizer->finder}};
	state.cache.server = server;
	vec_each(process, &symbolizer->trace->processes) {
		// The stored symbols must serve every counter.
		vec_each(observed, &symbolizer->survey.by_process[(*process)->index])
			observed->sampled |= symbolizer->options->reached != NULL;
		symbol_methods_deinit(&state.methods);
		state.methods =
			(struct symbol_methods){.trace = symbolizer->trace, .process = *process};
		TRY(nativeaot_add_mappings(symbolizer, *process));
		if ((*process)->mappings.count)
			TRY(visit_unresolved(symbolizer, *process, SPANS_VISITED, name_address,
					     &state));
	}
	return elf_cache_raise_mismatches(&state.cache, symbolizer->trace);
}
