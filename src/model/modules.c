// Adding modules and mappings, and deciding whose code a file is.
#include "base/limits.h"
#include "model/writable.h"

#include <ctype.h>
#include <strings.h>

enum {
	NAMESAKES_COMPARED = 64,
	MAPPINGS_PER_PROCESS = 3, // that take about as much memory
};

static enum area area_of_file(const struct trace *trace, const struct process *process,
			      const char *path)
{
	if (process == &trace->kernel)
		return AREA_KERNEL;
	// A self-contained single file has the runtime, and the JIT, linked in.
	if (same_text(path, process->runtime.library_path))
		return AREA_RUNTIME;
	// NGEN images, and any DLL that runs on Unix.
	bool managed = is_ngen_path(path) || (path[0] == '/' && ends_with_nocase(path, ".dll"));
	return managed ? AREA_MANAGED : area_of_native_file(path_base(path));
}

// The path's key in `last_module_by_file`.
static struct clrtrace_error *file_key(struct trace *trace, const char *path, uint32_t *key)
{
	text_cut(&trace->scratch, 0);
	for (const char *letter = path_base(path); *letter; letter++)
		text_add_char(&trace->scratch, (char)tolower((uint8_t)*letter));
	TRY(text_check(&trace->scratch));
	const char *lower = text_string(&trace->scratch);
	TRY(trace_intern(trace, &lower));
	*key = pool_id(lower);
	return NULL;
}

static const struct module *last_module_of(const struct process *process, uint32_t key)
{
	uint32_t position = idmap_get(&process->last_module_by_file, key);
	return position == ID_NONE ? NULL : process->modules.items[position];
}

static struct clrtrace_error *intern_module(struct trace *trace, struct module *module)
{
	const char **strings[] = {&module->name,
				  &module->path,
				  &module->native_path,
				  &module->assembly_name,
				  &module->image.file,
				  &module->identity.il_pdb.path,
				  &module->identity.native_pdb.path};
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		TRY(trace_intern(trace, strings[i]));
	if (module->name || !module->path)
		return NULL;
	const char *file = path_base(module->path);
	size_t suffix = ends_with_nocase(file, ".dll") || ends_with_nocase(file, ".exe") ? 4 : 0;
	// On Tizen the runtime loads App.ni.dll in place of App.dll.
	if (module->described && ends_with_nocase(file, ".ni.dll"))
		suffix = strlen(".ni.dll");
	module->name = pool_add_bytes(&trace->strings, file, strlen(file) - suffix);
	TRY_ALLOC(module->name);
	return NULL;
}

struct clrtrace_error *process_add_module(struct trace *trace, const struct process *process,
					  const struct module *draft, const struct module **module)
{
	struct module *added = arena_copy(&trace->arena, draft, sizeof(*draft));
	TRY_ALLOC(added);
	TRY(intern_module(trace, added));
	added->index = trace->module_count++;
	*module = added;
	TRY(vec_push(&WRITABLE(process)->modules, added));
	if (!added->path)
		return NULL;
	uint32_t key;
	TRY(file_key(trace, added->path, &key));
	added->namesake = last_module_of(process, key);
	return idmap_put(&WRITABLE(process)->last_module_by_file, key,
			 (uint32_t)process->modules.count - 1);
}

void module_mark_managed(const struct module *module)
{
	WRITABLE(module)->area = AREA_MANAGED;
}

struct clrtrace_error *module_set_image(struct trace *trace, const struct process *process,
					const struct module *module,
					const struct module_image *image, const char *arch)
{
	if (!process->runtime.arch)
		WRITABLE(process)->runtime.arch = arch;
	WRITABLE(module)->ready_to_run = true;
	WRITABLE(module)->image = *image;
	return trace_intern(trace, &WRITABLE(module)->image.file);
}

static bool pdbs_differ(const struct pdb_identity *a, const struct pdb_identity *b)
{
	return guid_known(&a->guid) && guid_known(&b->guid) && !guid_equal(&a->guid, &b->guid);
}

static bool identities_differ(const struct file_identity *a, const struct file_identity *b)
{
	return pdbs_differ(&a->il_pdb, &b->il_pdb) || pdbs_differ(&a->native_pdb, &b->native_pdb) ||
	       (a->pe_timestamp && b->pe_timestamp && a->pe_timestamp != b->pe_timestamp) ||
	       (a->build_id_size && b->build_id_size &&
		memcmp(a->build_id, b->build_id, MIN(a->build_id_size, b->build_id_size)) != 0);
}

void identity_fill(struct file_identity *identity, const struct file_identity *more)
{
	if (!guid_known(&identity->il_pdb.guid))
		identity->il_pdb = more->il_pdb;
	if (!guid_known(&identity->native_pdb.guid))
		identity->native_pdb = more->native_pdb;
	if (!identity->pe_timestamp)
		identity->pe_timestamp = more->pe_timestamp;
	if (!identity->pe_size)
		identity->pe_size = more->pe_size;
	if (!identity->inode)
		identity->inode = more->inode;
	if (!identity->build_id_size) {
		identity->build_id_size = more->build_id_size;
		memcpy(identity->build_id, more->build_id, sizeof(identity->build_id));
	}
}

// The kernel and the runtime spell the start of a Windows path differently, so count from the end.
static size_t common_ending(const char *a, const char *b)
{
	size_t a_size = strlen(a), b_size = strlen(b), same = 0;
	while (same < MIN(a_size, b_size) &&
	       tolower((uint8_t)a[a_size - same - 1]) == tolower((uint8_t)b[b_size - same - 1]))
		same++;
	return same;
}

// Of two loads of one file only the first runs its precompiled code, so that one wins a tie.
static const struct module *best_namesake(const struct module *last, const char *path,
					  const struct file_identity *identity)
{
	const struct module *best = NULL;
	size_t best_score = 0, left = NAMESAKES_COMPARED;
	for (const struct module *module = last; module && left--; module = module->namesake) {
		if (identities_differ(&module->identity, identity) ||
		    (!module->described && module->path != path))
			continue;
		size_t score = 2 * common_ending(module->path, path) + module->ready_to_run;
		if (score >= best_score) {
			best = module;
			best_score = score;
		}
	}
	return best;
}

struct clrtrace_error *process_file_module(struct trace *trace, const struct process *process,
					   const char *path, const struct file_identity *identity,
					   const struct module **module)
{
	const struct file_identity unknown = {0};
	identity = identity ? identity : &unknown;
	uint32_t key;
	TRY(trace_intern(trace, &path));
	TRY(file_key(trace, path, &key));
	*module = best_namesake(last_module_of(process, key), path, identity);
	if (*module) {
		identity_fill(&WRITABLE(*module)->identity, identity);
		return intern_module(trace, WRITABLE(*module));
	}
	struct module draft = {
		.path = path,
		.area = area_of_file(trace, process, path),
		.live = SPAN_ALWAYS,
		.identity = *identity,
	};
	WRITABLE(process)->runtime.present |= draft.area == AREA_RUNTIME;
	return process_add_module(trace, process, &draft, module);
}

struct clrtrace_error *process_add_mapping(struct trace *trace, const struct process *process,
					   const struct mapping *draft)
{
	if (trace->mapping_count++ + MAPPINGS_PER_PROCESS * trace->processes.count >=
	    LIMIT_MAPPINGS)
		return error_new(
			CLRTRACE_ERROR_LIMIT,
			"%s: is past the limit of %d mappings, where a process counts as %d",
			trace->path, LIMIT_MAPPINGS, MAPPINGS_PER_PROCESS);
	struct mapping *added = arena_copy(&trace->arena, draft, sizeof(*draft));
	TRY_ALLOC(added);
	added->location = (location_id)trace->locations.count;
	TRY(vec_push(&trace->locations, (struct location){.reason = UNRESOLVED_UNKNOWN_CODE}));
	WRITABLE(process)->mappings_changed = true;
	return vec_push(&WRITABLE(process)->mappings, added);
}

void mapping_mark_stubs(const struct mapping *mapping)
{
	WRITABLE(mapping)->reason = UNRESOLVED_RUNTIME_STUB;
}

struct clrtrace_error *mapping_assign_to_member(struct trace *trace, const struct process *process,
						const struct mapping *mapping, const char *path,
						uint64_t offset)
{
	struct mapping *member = WRITABLE(mapping);
	uint64_t before = offset - MIN(offset, member->file_offset);
	member->start += before;
	member->file_offset += before - offset;
	WRITABLE(process)->mappings_changed = true;
	return process_file_module(trace, process, path, NULL, &member->module);
}

static bool may_be_single_file(const struct mapping *mapping)
{
	const struct module *module = mapping->module;
	return module && (module->area == AREA_NATIVE || module->area == AREA_RUNTIME) &&
	       module->path && module->path[0] == '/' && !strstr(path_base(module->path), ".so") &&
	       !mapping->whole_image && !mapping->made_up && mapping->file_offset != OFFSET_NONE;
}

// A program's code is mapped in one piece. Each image in a single file is mapped apart from that.
static bool mapped_apart(const struct mapping *a, const struct mapping *b)
{
	return a->file_offset != b->file_offset &&
	       a->start - a->file_offset != b->start - b->file_offset;
}

struct clrtrace_error *mark_unread_single_files(const struct process *process)
{
	enum {
		SINGLE_FILE = ID_NONE - 1
	};
	// What a whole rundown does not name is not precompiled.
	if (!process->runtime.present || process->coverage.rundown_complete)
		return NULL;
	SCOPED(idmap_deinit)
	struct idmap first = {0}; // by module: its first mapping, or SINGLE_FILE
	for (uint32_t i = 0; i < process->mappings.count; i++) {
		const struct mapping *mapping = process->mappings.items[i];
		if (!may_be_single_file(mapping))
			continue;
		uint32_t earlier = idmap_get(&first, mapping->module->index);
		if (earlier == ID_NONE)
			TRY(idmap_put(&first, mapping->module->index, i));
		else if (earlier != SINGLE_FILE &&
			 mapped_apart(process->mappings.items[earlier], mapping))
			TRY(idmap_put(&first, mapping->module->index, SINGLE_FILE));
	}
	vec_each(mapping, &process->mappings) {
		if ((*mapping)->module &&
		    idmap_get(&first, (*mapping)->module->index) == SINGLE_FILE)
			WRITABLE(*mapping)->reason = UNRESOLVED_UNKNOWN_CODE;
	}
	return NULL;
}
