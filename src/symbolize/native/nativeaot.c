#include "symbolize/native/nativeaot.h"

#include "model/nativeaot.h"
#include "os/path.h"
#include "parsers/r2r/call_sites.h"
#include "symbolize/native/elf_cache.h"
#include "symbolize/search/finder.h"

#include <gelf.h>

enum {
	FEWEST_RETURNS = 4, // that vouch for a file
	// The runtime does not end the path, so the rest of a pointer follows it as UTF-16.
	MOST_STRAY_CHARACTERS = 3,
	MOST_PROGRAMS = 16, // in a process: its own and its libraries
};

#define LARGEST_PROGRAM (UINT64_C(1) << 31)

struct program_search {
	struct symbolizer *symbolizer;
	const struct process *process;
	uint64_t base, end;
	const char *path;
	struct elf_file *elf;
	bool verified;
	struct text refused; // the first file that was, and why
	const char *why;
};

static void program_search_deinit(struct program_search *search)
{
	elf_file_close(search->elf);
	text_deinit(&search->refused);
}

// Takes the stray characters off. The command line, which a trace has only at its end, shows where
// they begin; without it, those outside ASCII are taken for them.
static void add_program_path(struct text *path, const char *recorded, const char *command_line)
{
	const char *name = path_base(recorded), *end = name + strlen(name), *ascii_end = NULL;
	for (unsigned strays = 0; strays <= MOST_STRAY_CHARACTERS && end > name; strays++) {
		size_t size = (size_t)(end - name);
		const char *found = command_line
					    ? memmem(command_line, strlen(command_line), name, size)
					    : NULL;
		for (; found; found = memmem(found + 1, strlen(found + 1), name, size)) {
			if (found[size] && found[size] != ' ')
				continue;
			bool absolute = recorded[0] != '/' && command_line[0] == '/';
			const char *start = absolute ? command_line : recorded;
			text_add_bytes(path, start,
				       (size_t)((absolute ? found + size : end) - start));
			return;
		}
		if (!ascii_end && (uint8_t)end[-1] < 0x80)
			ascii_end = end;
		while (--end > name && ((uint8_t)*end & 0xc0) == 0x80)
			continue;
	}
	text_add_bytes(path, recorded,
		       ascii_end ? (size_t)(ascii_end - recorded) : strlen(recorded));
}

static enum image_cpu cpu_of(const struct elf_file *elf)
{
	return elf->machine == EM_AARCH64 ? CPU_ARM64 : elf->machine == EM_ARM ? CPU_ARM : CPU_X64;
}

static struct clrtrace_error *test_address(const struct elf_file *elf, const struct file *file,
					   uint64_t address, bool is_return, bool *fits)
{
	*fits = false;
	// On Arm, the lowest bit says that the code is Thumb.
	uint64_t after = (address + 1) & (elf->machine == EM_ARM ? ~UINT64_C(1) : UINT64_MAX);
	vec_each(segment, &elf->code) {
		if (address - segment->address >= segment->file_size)
			continue;
		*fits = !is_return;
		if (!is_return || after < segment->address)
			return NULL;
		uint8_t bytes[CALL_BYTES_MAX];
		size_t size = (size_t)MIN(sizeof(bytes), after - segment->address);
		TRY(file_read(file, segment->file_offset + after - segment->address - size, bytes,
			      size));
		*fits = bytes_end_in_call(cpu_of(elf), cursor_over(bytes, size, 0));
	}
	return NULL;
}

static struct clrtrace_error *test_code(const struct program_search *search,
					const struct elf_file *elf, const struct file *file,
					bool *fits, size_t *returns)
{
	*fits = true;
	vec_each(observed, &search->symbolizer->survey.by_process[search->process->index]) {
		if (!*fits || !observed->sampled || observed->address < search->base ||
		    observed->address >= search->end)
			continue;
		TRY(test_address(elf, file, observed->address - search->base, observed->is_return,
				 fits));
		*returns += observed->is_return;
	}
	return interrupt_check();
}

static bool is_after_trace(const struct trace *trace, struct timespec time)
{
	return time.tv_sec * INT64_C(1000) + time.tv_nsec / 1000000 >
	       trace->start_unix_ms + (trace->end_ns - trace->start_ns) / 1000000;
}

static struct clrtrace_error *refuse(struct program_search *search, const struct file *file,
				     const char *why)
{
	if (!search->why) {
		text_add(&search->refused, file->name);
		search->why = why;
	}
	return NULL;
}

static struct clrtrace_error *try_program(void *context, struct file **file)
{
	struct program_search *search = context;
	const struct trace *trace = search->symbolizer->trace;
	AUTO(elf_file_close) struct elf_file *elf = NULL;
	TRY(elf_file_open(*file, &elf));
	if (elf->debug_only || !elf->nativeaot || finder_in_fallback(search->symbolizer->finder))
		return NULL;
	bool fits;
	size_t returns = 0;
	TRY(test_code(search, elf, *file, &fits, &returns));
	if (!fits)
		return refuse(search, *file,
			      "it is another build, whose code does not fit the stacks");
	struct path_status status = file_status(*file);
	bool named = is_named_by_user(search->symbolizer->options, *file);
	bool in_place = search->path[0] == '/' && trace->start_unix_ms != TIME_UNKNOWN &&
			same_file(status, path_status(search->path));
	if (!named && in_place && is_after_trace(trace, status.modified))
		return refuse(search, *file, "it was written after the recording");
	bool verified = named || (in_place && !is_after_trace(trace, status.changed));
	if (!verified && returns < FEWEST_RETURNS)
		return refuse(search, *file, "the trace has too few stacks to test it");
	// A later file may be the one that the user named.
	if (search->elf && !verified)
		return NULL;
	elf_file_close(search->elf);
	search->elf = TAKE(elf);
	search->verified = verified;
	if (verified)
		file_close(TAKE(*file));
	return NULL;
}

static struct clrtrace_error *map_program(const struct program_search *search)
{
	struct trace *trace = search->symbolizer->trace;
	struct cursor id = search->elf->build_id;
	struct file_identity identity = {0};
	identity.build_id_size = (uint8_t)MIN(cursor_left(&id), sizeof(identity.build_id));
	cursor_copy(&id, identity.build_id, identity.build_id_size);
	struct mapping draft = {.live = SPAN_ALWAYS, .reason = RESOLVED};
	TRY(process_file_module(trace, search->process, search->path, &identity, &draft.module));
	vec_each(segment, &search->elf->code) {
		draft.start = add_saturating(search->base, segment->address);
		draft.end = add_saturating(draft.start, segment->size);
		draft.file_offset = segment->file_offset;
		if (draft.start < draft.end)
			TRY(process_add_mapping(trace, search->process, &draft));
	}
	return process_refresh(search->process);
}

static struct clrtrace_error *add_program(struct symbolizer *symbolizer,
					  const struct process *process,
					  const struct module *module)
{
	SCOPED(text_deinit) struct text path = {0};
	add_program_path(&path, module->native_path, process->command_line);
	TRY(text_check(&path));
	SCOPED(program_search_deinit)
	struct program_search search = {
		.symbolizer = symbolizer,
		.process = process,
		.base = module->module_id,
		.end = add_saturating(module->module_id, LARGEST_PROGRAM),
		.path = text_string(&path),
	};
	vec_each(other, &process->modules) {
		if (module_is_nativeaot(*other) && (*other)->module_id > search.base)
			search.end = MIN(search.end, (*other)->module_id);
	}
	TRY(finder_search(symbolizer->finder, process, search.path, try_program, &search));
	TRY(text_check(&search.refused));
	if (search.elf)
		TRY(map_program(&search));
	if (search.elf && !search.verified)
		return trace_raise(symbolizer->trace, process->pid,
				   FINDING(NATIVEAOT_UNVERIFIED, path_base(search.path)));
	if (search.elf || !search.why)
		return NULL;
	return trace_raise(symbolizer->trace, process->pid,
			   FINDING(NATIVEAOT_REFUSED, search.refused.bytes, search.why));
}

struct clrtrace_error *nativeaot_add_mappings(struct symbolizer *symbolizer,
					      const struct process *process)
{
	if (!symbolizer->finder || process->mappings.count ||
	    !symbolizer->survey.by_process[process->index].count)
		return NULL;
	size_t count = process->modules.count, programs = 0;
	for (size_t i = 0; i < count && programs < MOST_PROGRAMS; i++) {
		if (!module_is_nativeaot(process->modules.items[i]))
			continue;
		programs++;
		TRY(add_program(symbolizer, process, process->modules.items[i]));
	}
	return NULL;
}
