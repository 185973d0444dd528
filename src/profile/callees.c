#include "profile/callees.h"

#include "parsers/machine/control_flow.h"
#include "parsers/r2r/imports.h"
#include "profile/observed_calls.h"
#include "profile/readable_name.h"
#include "symbolize/native/elf_cache.h"
#include "symbolize/native/symbol_name.h"
#include "symbolize/r2r/image_cache.h"

enum {
	MANY_SAMPLES = 100000
};

struct callees {
	const struct trace *trace;
	struct sources *sources;
	struct image_cache images;
	struct elf_cache libraries;
	struct observed_calls *observed; // NULL until a call needs it
	bool only_jitted_observed;
	struct arena texts;
	// Those of the image that was last used.
	struct assemblies assemblies;
	struct idmap modules;
};

struct clrtrace_error *callees_create(const struct trace *trace,
				      const struct symbolize_options *options,
				      struct sources *sources, struct callees **result)
{
	AUTO(callees_destroy) struct callees *callees = calloc(1, sizeof(*callees));
	TRY_ALLOC(callees);
	callees->trace = trace;
	callees->sources = sources;
	TRY(finder_create(trace, options, &callees->images.finder));
	callees->libraries = (struct elf_cache){
		.trace = trace, .options = options, .finder = callees->images.finder};
	*result = TAKE(callees);
	return NULL;
}

void callees_destroy(struct callees *callees)
{
	if (!callees)
		return;
	assemblies_deinit(&callees->assemblies);
	idmap_deinit(&callees->modules);
	observed_calls_destroy(callees->observed);
	elf_cache_deinit(&callees->libraries);
	image_cache_deinit(&callees->images);
	finder_destroy(callees->images.finder);
	arena_deinit(&callees->texts);
	free(callees);
}

void callees_spare_large_trace(struct callees *callees)
{
	const struct counter *counter = callees->trace->counter;
	callees->only_jitted_observed = counter && counter->samples > MANY_SAMPLES;
}

static struct clrtrace_error *keep_text(struct arena *arena, struct text *text, const char **kept)
{
	TRY(text_check(text));
	TRY_ALLOC(*kept = arena_string(arena, text_string(text)));
	text_cut(text, 0);
	return NULL;
}

static struct clrtrace_error *spell(struct spelled_method method, struct arena *arena,
				    struct callee *callee)
{
	SCOPED(text_deinit) struct text text = {0};
	if (method.full_name)
		text_add(&text, method.full_name);
	else
		text_add_full_name(&text, &method.name);
	TRY(keep_text(arena, &text, &callee->name));
	method.full_name = callee->name;
	text_add_spelled_method(&text, &method);
	return keep_text(arena, &text, &callee->shown);
}

// ---- From an image ----

static void import_name_deinit(struct import_name *name)
{
	image_name_deinit(&name->subject);
}

static struct clrtrace_error *name_in_image(struct image *image, uint64_t rva,
					    enum target_kind kind,
					    const struct assembly_source *source,
					    struct arena *arena, struct callee *callee)
{
	SCOPED(import_name_deinit) struct import_name import = {0};
	const struct image_name *subject = &import.subject;
	const struct image_body *body = image_locate(image, rva).body;
	if (kind == TARGET_CELL)
		TRY(image_name_import(image, rva, source, &import));
	else if (kind == TARGET_CODE && body && body->hot.rva == rva && !body->shared)
		TRY(image_name_body(image, body, source, &import.subject));
	if (import.helper) {
		callee->name = import.helper;
		callee->shown = subject->known ? arena_printf(arena, "%s %s", import.helper,
							      text_string(&subject->type))
					       : import.helper;
		TRY_ALLOC(callee->shown);
		return NULL;
	}
	if (!subject->known)
		return NULL;
	return spell(
		(struct spelled_method){.name = image_name_parts(subject),
					.type_arguments = subject->type_arguments.size
								  ? subject->type_arguments.bytes
								  : NULL},
		arena, callee);
}

struct clrtrace_error *image_name_callees(struct image *image, uint64_t base,
					  const struct assembly_source *source,
					  const struct disassembly *disassembly,
					  struct arena *arena, struct callee *names)
{
	for (uint32_t i = 0; i < disassembly->instructions.count; i++) {
		const struct machine_instruction *call = &disassembly->instructions.items[i];
		names[i] = (struct callee){0};
		if (!is_call_or_tail_call(disassembly, i))
			continue;
		AUTO(clrtrace_error_free)
		struct clrtrace_error *error = name_in_image(
			image, call->target - base, call->target_kind, source, arena, &names[i]);
		if (error && error_is_fatal(error))
			return TAKE(error);
	}
	return NULL;
}

static struct clrtrace_error *use_image(struct callees *callees, const struct process *process,
					const struct version_code *code)
{
	struct assemblies *assemblies = &callees->assemblies;
	if (assemblies->image == code->image && assemblies->process == process)
		return NULL;
	if (assemblies->process != process) {
		idmap_clear(&callees->modules);
		for (uint32_t i = 0; i < process->modules.count; i++) {
			const struct module *module = process->modules.items[i];
			if (module->name && module->area == AREA_MANAGED)
				TRY(idmap_put(&callees->modules, name_key(module->name), i));
		}
	}
	assemblies_deinit(assemblies);
	image_cache_unpin_all(&callees->images);
	image_cache_trim(&callees->images);
	*assemblies = (struct assemblies){.cache = &callees->images,
					  .image = code->image,
					  .path = code->host->path ? code->host->path
								   : code->image->file->name,
					  .process = process,
					  .modules = &callees->modules};
	assemblies_init(assemblies);
	return NULL;
}

// ---- From the address ----

// The model has only the native functions that were sampled.
static struct clrtrace_error *name_in_library(struct callees *callees,
					      const struct process *process,
					      const struct mapping *mapping, uint64_t address,
					      struct callee *callee)
{
	const struct module *module = mapping->module;
	if (!module || !module->path || module->area == AREA_MANAGED || mapping->whole_image ||
	    mapping->file_offset == OFFSET_NONE)
		return NULL;
	if (module->name)
		TRY_ALLOC(callee->shown =
				  arena_printf(&callees->texts, "%s+0x%" PRIx64, module->name,
					       address - mapping->start + mapping->file_offset));
	struct elf_entry entry;
	TRY(elf_cache_find(&callees->libraries, process, module, &entry));
	uint64_t bias;
	if (!elf_entry_symbols(&entry) || !elf_entry_bias(&entry, mapping, address, &bias))
		return NULL;
	const struct symbol *symbol =
		symbol_table_find(&elf_entry_symbols(&entry)->functions, address - bias);
	if (!symbol || symbol->start != address - bias)
		return NULL;
	SCOPED(symbol_name_deinit) struct symbol_name name = {0};
	if (symbol->tag == ELF_CODE_MANAGED)
		symbol_name_from_nativeaot(&name, symbol->name, entry.aot_program);
	else
		symbol_name_from_native(&name, symbol->name);
	TRY(symbol_name_check(&name));
	struct method_name parts = {.type = name.type.size ? name.type.bytes : NULL,
				    .method = text_string(&name.method),
				    .signature = name.signature.size ? name.signature.bytes : NULL};
	return spell((struct spelled_method){.name = parts,
					     .native_module = name.tier == TIER_NATIVE
								      ? module->name
								      : NULL},
		     &callees->texts, callee);
}

// What lay there when the caller came, or else when it went.
static struct clrtrace_error *name_by_address(struct callees *callees,
					      const struct process *process,
					      const struct version *caller, uint64_t address,
					      struct callee *callee)
{
	int64_t time_ns =
		caller->live.from_ns > TIME_DAWN ? caller->live.from_ns : caller->live.until_ns - 1;
	const struct version *version =
		process_version_at(callees->trace, process, address, time_ns);
	if (version && version->address == address && version->tier != TIER_STUB &&
	    version->method->name.method)
		return spell(spelled_method_of(version->method), &callees->texts, callee);
	const struct mapping *mapping = process_mapping_at(process, address, time_ns);
	return mapping ? name_in_library(callees, process, mapping, address, callee) : NULL;
}

// A library's stubs and helpers jump on, so what runs behind them is not what was called.
static bool goes_to_library(const struct process *process, const struct version *caller,
			    const struct machine_instruction *call)
{
	const struct mapping *mapping =
		call->target_kind == TARGET_CODE && caller->tier != TIER_NATIVE
			? process_mapping_at(process, call->target, caller->live.until_ns - 1)
			: NULL;
	return mapping && mapping->module;
}

struct clrtrace_error *callees_name(struct callees *callees, const struct process *process,
				    const struct version *version, const struct version_code *code,
				    const struct disassembly *disassembly, struct callee *names)
{
	memset(names, 0, disassembly->instructions.count * sizeof(*names));
	if (code->image) {
		TRY(use_image(callees, process, code));
		TRY(image_name_callees(code->image, code->host->image.base,
				       &callees->assemblies.source, disassembly, &callees->texts,
				       names));
	}
	for (uint32_t i = 0; i < disassembly->instructions.count; i++) {
		const struct machine_instruction *call = &disassembly->instructions.items[i];
		if (names[i].name || !is_call_or_tail_call(disassembly, i))
			continue;
		if (call->target_kind == TARGET_CODE)
			TRY(name_by_address(callees, process, version, call->target, &names[i]));
		if (names[i].name || goes_to_library(process, version, call) ||
		    (callees->only_jitted_observed && !tier_is_jitted(version->tier)))
			continue;
		if (!callees->observed)
			TRY(observed_calls_create(callees->trace, callees->sources,
						  callees->images.finder, &callees->observed));
		const struct method *method = observed_callee(callees->observed, process, version,
							      disassembly, i, &names[i].others);
		names[i].observed = method != NULL;
		if (method)
			TRY(spell(spelled_method_of(method), &callees->texts, &names[i]));
	}
	return NULL;
}
