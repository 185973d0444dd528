#include "symbolize/source/version_code.h"

#include "symbolize/native/elf_cache.h"
#include "symbolize/native/symbol_name.h"
#include "symbolize/source/store.h"

enum {
	UNREADABLE_RAISED = 5 // findings, each about one body
};

struct clrtrace_error *image_body_code(const struct image *image, const struct image_body *body,
				       uint64_t base, struct text *buffer,
				       struct machine_code *code)
{
	const struct pe_range parts[] = {body->hot, body->cold};
	text_cut(buffer, 0);
	for (size_t i = 0; i < COUNT_OF(parts) && parts[i].size; i++) {
		SCOPED(loaded_bytes_deinit) struct loaded_bytes bytes = {0};
		TRY(pe_load(image->pe, parts[i], "a method's code", &bytes));
		text_add_bytes(buffer, bytes.memory, parts[i].size);
	}
	*code = (struct machine_code){.cpu = image->cpu,
				      .bytes = (const uint8_t *)text_string(buffer),
				      .address = base + body->hot.rva,
				      .size = body->hot.size,
				      .cold_address = base + body->cold.rva,
				      .cold_size = body->cold.size};
	// Only 32-bit code has absolute addresses, which the loader relocates.
	uint64_t preferred = image->pe->preferred_base;
	if (image->cpu == CPU_X86 || image->cpu == CPU_ARM)
		code->pointers = (struct pointer_range){
			preferred, preferred + image->pe->image_size, base - preferred};
	return text_check(buffer);
}

static struct clrtrace_error *from_image(struct sources *sources, const struct process *process,
					 const struct version *version, struct version_code *code)
{
	struct found_body found;
	TRY(sources_find_body(sources, process, version, &found));
	const struct stored_body *stored = found.stored;
	if (stored && stored->code) {
		code->source = CODE_FROM_STORED_SYMBOLS;
		code->machine = (struct machine_code){
			.cpu = found.placement->image->cpu,
			.bytes = stored->code,
			.address = version->address,
			.size = stored->hot.size,
			.cold_address = version->address - stored->hot.rva + stored->cold.rva,
			.cold_size = stored->cold.size};
	}
	if (!found.body)
		return NULL;
	struct machine_code machine;
	TRY(image_body_code(found.image, found.body, found.host->image.base, &sources->code,
			    &machine));
	*code = (struct version_code){CODE_FROM_IMAGE, machine, found.image, found.body,
				      found.host};
	return NULL;
}

static struct clrtrace_error *list_dumped(const struct process *process,
					  struct dumped_bodies *dumped)
{
	dumped->by_start.count = 0;
	for (uint32_t i = 0; i < process->symbols.count; i++) {
		if (process->symbols.items[i].code)
			TRY(vec_push(&dumped->by_start,
				     (struct keyed){process->symbols.items[i].start, i}));
	}
	TRY(sort_keyed(dumped->by_start.items, dumped->by_start.count));
	dumped->listed = true;
	return NULL;
}

// Whether another body was at the version's address at any time, or one may have been.
static bool may_share_address(const struct process *process, const struct version *version)
{
	const struct method *method = version->method;
	struct span stable = SPAN_ALWAYS;
	process_find(process, version->address, version->live.from_ns, &stable);
	return method->dynamic || (method->module && method->module->collectible == MAYBE_YES) ||
	       stable.until_ns != TIME_NEVER;
}

// The runtime writes the record a moment before or after its event, or when a recorder attaches.
static bool dumped_in_its_time(const struct sources *sources, const struct process *process,
			       const struct version *version, int64_t time_ns)
{
	if (version_timed_by_jitdump(version) && !tier_is_precompiled(version->tier))
		return time_ns == version->load_ns;
	if (time_ns == TIME_UNKNOWN)
		return !may_share_address(process, version);
	const struct version *then =
		process_version_at(sources->trace, process, version->address, time_ns);
	if (then)
		return then == version;
	bool compiling = version->load_ns != TIME_UNKNOWN && version->jit_ns != TIME_UNKNOWN &&
			 time_ns <= version->load_ns &&
			 version->load_ns - time_ns <= version->jit_ns;
	return compiling || !may_share_address(process, version);
}

static bool names_version(struct symbol_name *name, const char *symbol,
			  const struct version *version)
{
	if (!symbol_name_from_runtime(name, symbol, false))
		return false;
	const char *method = version->method->name.method;
	size_t size = name->method.size;
	// A thunk's name has a suffix.
	return method && strncmp(method, text_string(&name->method), size) == 0 &&
	       (!method[size] || method[size] == '@');
}

// A record must agree in address, size, name and time. If several do, so must their bytes.
static struct clrtrace_error *from_jitdump(struct sources *sources, const struct process *process,
					   const struct version *version, struct version_code *code)
{
	struct dumped_bodies *dumped = &sources->dumped[process->index];
	if (!dumped->listed)
		TRY(list_dumped(process, dumped));
	SCOPED(symbol_name_deinit) struct symbol_name name = {0};
	const struct symbol_fact *found = NULL;
	for (size_t i = vec_partition(&dumped->by_start, item, item->key < version->address);
	     i < dumped->by_start.count && dumped->by_start.items[i].key == version->address; i++) {
		const struct symbol_fact *symbol =
			&process->symbols.items[dumped->by_start.items[i].index];
		if (symbol->size != version->size ||
		    !dumped_in_its_time(sources, process, version, symbol->time_ns) ||
		    !names_version(&name, symbol->name, version))
			continue;
		if (found && memcmp(found->code, symbol->code, version->size) != 0)
			return NULL;
		found = symbol;
	}
	if (found) {
		code->source = CODE_FROM_JITDUMP;
		code->machine =
			(struct machine_code){.cpu = cpu_of_elf_machine(found->machine),
					      .bytes = found->code,
					      .address = version->address,
					      .size = version->size,
					      .pointers = jitted_pointers(version->address)};
	}
	return symbol_name_check(&name);
}

struct elf_code_search {
	struct sources *sources;
	const struct module *module;
};

static struct clrtrace_error *take_elf_that_ran(void *context, struct file **file)
{
	const struct elf_code_search *search = context;
	struct sources *sources = search->sources;
	AUTO(elf_file_close) struct elf_file *elf = NULL;
	TRY(elf_file_open(*file, &elf));
	if (elf->debug_only ||
	    !elf_is_what_ran(sources->trace, sources->options, search->module, *file, elf))
		return NULL;
	struct module_files *files = &sources->modules[search->module->index];
	files->elf_cpu = cpu_of_elf_machine(elf->machine);
	files->elf = TAKE(*file);
	return NULL;
}

static struct clrtrace_error *from_elf(struct sources *sources, const struct process *process,
				       const struct version *version, struct version_code *code)
{
	const struct mapping *mapping =
		process_mapping_at(process, version->address, version->live.from_ns);
	if (!mapping)
		mapping = process_mapping_at(process, version->address, version->live.until_ns - 1);
	const struct module *module = mapping ? mapping->module : NULL;
	if (!module || module != version->method->module || !module->path || mapping->whole_image ||
	    mapping->file_offset == OFFSET_NONE || module->area == AREA_KERNEL ||
	    version->size > MIN(mapping->end - version->address, MACHINE_CODE_MAX_BYTES))
		return NULL;
	struct module_files *files = &sources->modules[module->index];
	if (!files->elf_sought)
		TRY(finder_search(sources->finder, process, module->path, take_elf_that_ran,
				  &(struct elf_code_search){sources, module}));
	files->elf_sought = true;
	if (!files->elf)
		return NULL;
	AUTO(free) uint8_t *bytes = NULL;
	TRY(file_load(files->elf, version->address - mapping->start + mapping->file_offset,
		      version->size, &bytes));
	text_cut(&sources->code, 0);
	text_add_bytes(&sources->code, bytes, version->size);
	TRY(text_check(&sources->code));
	code->source = CODE_FROM_ELF;
	code->machine = (struct machine_code){.cpu = files->elf_cpu,
					      .bytes = (const uint8_t *)sources->code.bytes,
					      .address = version->address,
					      .size = version->size};
	return NULL;
}

struct clrtrace_error *sources_version_code(struct sources *sources, const struct process *process,
					    const struct version *version,
					    struct version_code *code)
{
	*code = (struct version_code){0};
	if (!version->address || !version->size)
		return NULL;
	if (version->tier == TIER_NATIVE || version->tier == TIER_NATIVE_AOT)
		return from_elf(sources, process, version, code);
	if (version->tier == TIER_READY_TO_RUN && !version->unverified)
		TRY(from_image(sources, process, version, code));
	// A jitdump has no cold parts.
	return code->source || version->cold_size || version->made_up
		       ? NULL
		       : from_jitdump(sources, process, version, code);
}

enum finding_id sources_why_no_code(const struct sources *sources, const struct process *process,
				    const struct version *version)
{
	if (tier_is_jitted(version->tier))
		return sources->dumped[process->index].by_start.count ? FINDING_NOT_IN_JITDUMP
								      : FINDING_NO_JITDUMP;
	if (version->unverified)
		return FINDING_UNVERIFIED_CODE;
	if (version->tier == TIER_READY_TO_RUN)
		return FINDING_NO_R2R_CODE;
	const struct module *module = version->method->module;
	bool in_elf = sources->trace->recorder != RECORDER_ETW && module &&
		      module->area != AREA_KERNEL &&
		      (version->tier == TIER_NATIVE || version->tier == TIER_NATIVE_AOT);
	return in_elf ? FINDING_NO_ELF_CODE : FINDING_CODE_NOT_READ;
}

struct clrtrace_error *sources_raise_no_code(struct sources *sources, const struct process *process,
					     const struct version *version,
					     const struct clrtrace_error *error)
{
	const struct method *method = version->method;
	const char *tier = tier_name(version->tier), *name = method->full_name;
	if (error)
		return sources_raise(
			sources, &(bool){++sources->unreadable_bodies > UNREADABLE_RAISED},
			process->pid, FINDING(CODE_UNREADABLE, tier, name, error->message));
	if (version->tier == TIER_UNSEEN)
		return NULL;
	size_t index = method->module ? method->module->index : sources->trace->module_count;
	bool *raised = tier_is_jitted(version->tier) ? &sources->jit_finding_raised
						     : &sources->modules[index].code_finding_raised;
	uint32_t pid = process->pid;
	switch (sources_why_no_code(sources, process, version)) {
	case FINDING_NOT_IN_JITDUMP:
		return sources_raise(sources, raised, pid, FINDING(NOT_IN_JITDUMP, tier, name));
	case FINDING_NO_JITDUMP:
		return sources_raise(sources, raised, pid, FINDING(NO_JITDUMP, tier, name));
	case FINDING_UNVERIFIED_CODE:
		return sources_raise(sources, raised, pid, FINDING(UNVERIFIED_CODE, name));
	case FINDING_NO_R2R_CODE:
		return sources_raise(sources, raised, pid, FINDING(NO_R2R_CODE, name));
	case FINDING_NO_ELF_CODE:
		return sources_raise(sources, raised, pid, FINDING(NO_ELF_CODE, name));
	default:
		return sources_raise(sources, raised, pid, FINDING(CODE_NOT_READ, name));
	}
}
