// Adding modules and mappings, and telling whose code a file is.
#include "base/limits.h"
#include "base/text.h"
#include "model/build.h"

#include <ctype.h>
#include <strings.h>

enum {
	NAMESAKES_COMPARED = 64
};

static enum area area_of_file(const struct trace *trace, const struct process *process,
			      const char *path)
{
	static const struct {
		const char *file;
		enum area area;
	} known[] = {
		{"clrjit.dll", AREA_JIT},	    {"libclrjit.so", AREA_JIT},
		{"libclrjit.dylib", AREA_JIT},	    {"mscorjit.dll", AREA_JIT},
		{"compatjit.dll", AREA_JIT},	    {"protojit.dll", AREA_JIT},
		{"coreclr.dll", AREA_RUNTIME},	    {"libcoreclr.so", AREA_RUNTIME},
		{"libcoreclr.dylib", AREA_RUNTIME}, {"clr.dll", AREA_RUNTIME},
		{"mscorwks.dll", AREA_RUNTIME},	    {"clrgc.dll", AREA_RUNTIME},
		{"libclrgc.so", AREA_RUNTIME},	    {"clrgcexp.dll", AREA_RUNTIME},
		{"libclrgcexp.so", AREA_RUNTIME},
	};
	if (process == &trace->kernel)
		return AREA_KERNEL;
	// A self-contained single file has the runtime, and the JIT, linked in.
	if (same_text(path, process->runtime.library_path))
		return AREA_RUNTIME;
	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (strcasecmp(path_base(path), known[i].file) == 0)
			return known[i].area;
	}
	// NGEN images, and any DLL that runs on Unix.
	bool managed = ends_with_nocase(path, ".ni.dll") || ends_with_nocase(path, ".ni.exe") ||
		       (path[0] == '/' && ends_with_nocase(path, ".dll"));
	return managed ? AREA_MANAGED : AREA_NATIVE;
}

// Finds or adds the entry for the path's file name.
static struct clrtrace_error *find_file(struct trace *trace, struct process *process,
					const char *path, struct module_file **file)
{
	SCOPED(text_deinit) struct text lower = {0};
	for (const char *letter = path_base(path); *letter; letter++)
		text_add_char(&lower, (char)tolower((uint8_t)*letter));
	TRY(text_check(&lower));
	unsigned size = (unsigned)lower.size;
	HASH_FIND(hh, process->module_files, text_string(&lower), size, *file);
	if (*file)
		return NULL;
	struct module_file *added = arena_new(&trace->arena, struct module_file);
	const char *name = arena_string(&trace->arena, text_string(&lower));
	TRY_ALLOC(added && name);
	HASH_ADD_KEYPTR(hh, process->module_files, name, size, added);
	TRY_ALLOC(HASH_ADDED(added));
	*file = added;
	return NULL;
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

struct clrtrace_error *process_add_module(struct trace *trace, struct process *process,
					  const struct module *draft, struct module **module)
{
	struct module *added = arena_copy(&trace->arena, draft, sizeof(*draft));
	TRY_ALLOC(added);
	TRY(intern_module(trace, added));
	added->index = trace->module_count++;
	added->namesake = NULL;
	TRY(vec_push(&process->modules, added));
	if (added->path) {
		struct module_file *file;
		TRY(find_file(trace, process, added->path, &file));
		added->namesake = file->last;
		file->last = added;
	}
	*module = added;
	return NULL;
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
static struct module *best_namesake(struct module *last, const char *path,
				    const struct file_identity *identity)
{
	struct module *best = NULL;
	size_t best_score = 0, left = NAMESAKES_COMPARED;
	for (struct module *module = last; module && left--; module = module->namesake) {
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

struct clrtrace_error *process_file_module(struct trace *trace, struct process *process,
					   const char *path, const struct file_identity *identity,
					   struct module **module)
{
	const struct file_identity unknown = {0};
	identity = identity ? identity : &unknown;
	struct module_file *file;
	TRY(trace_intern(trace, &path));
	TRY(find_file(trace, process, path, &file));
	*module = best_namesake(file->last, path, identity);
	if (*module) {
		identity_fill(&(*module)->identity, identity);
		return intern_module(trace, *module);
	}
	struct module draft = {
		.path = path,
		.area = area_of_file(trace, process, path),
		.live = SPAN_ALWAYS,
		.identity = *identity,
	};
	process->runtime.present |= draft.area == AREA_RUNTIME;
	return process_add_module(trace, process, &draft, module);
}

struct clrtrace_error *process_add_mapping(struct trace *trace, struct process *process,
					   const struct mapping *draft)
{
	if (trace->mapping_count++ >= LIMIT_MAPPINGS)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: is past the limit of %d mappings",
				 trace->path, LIMIT_MAPPINGS);
	struct mapping *added = arena_copy(&trace->arena, draft, sizeof(*draft));
	TRY_ALLOC(added);
	added->location = (location_id)trace->locations.count;
	TRY(vec_push(&trace->locations, (struct location){.reason = UNRESOLVED_UNKNOWN_CODE}));
	process->mappings_changed = true;
	return vec_push(&process->mappings, added);
}
