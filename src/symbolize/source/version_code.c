#include "symbolize/source/version_code.h"

#include "symbolize/native/elf_cache.h"
#include "symbolize/source/store.h"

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
	if (!version->address || !version->size || version->unverified)
		return NULL;
	if (version->tier == TIER_NATIVE || version->tier == TIER_NATIVE_AOT)
		return from_elf(sources, process, version, code);
	if (version->tier == TIER_READY_TO_RUN)
		TRY(from_image(sources, process, version, code));
	return NULL;
}
