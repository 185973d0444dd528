// A single-file application maps its images straight out of its executable, so the system names
// the executable for all of them. The bundle's manifest says whose bytes each mapping holds.
#include "parsers/pe/bundle.h"
#include "symbolize/r2r/resolver.h"

struct bundle_search {
	struct arena *arena;
	struct bundle bundle;
};

static struct clrtrace_error *try_bundle(void *context, struct file **file)
{
	struct bundle_search *search = context;
	struct bundle bundle;
	TRY(bundle_read(*file, search->arena, &bundle));
	if (bundle.count) {
		search->bundle = bundle;
		file_close(TAKE(*file));
	}
	return NULL;
}

// A mapping is whole pages, so its ends may reach into the neighbours.
static const struct bundle_member *member_in(const struct bundle *bundle,
					     const struct mapping *mapping)
{
	uint64_t size = mapping->end - mapping->start;
	uint64_t end = add_saturating(mapping->file_offset, size), most = 0;
	const struct bundle_member *best = NULL;
	for (size_t i = 0; i < bundle->count; i++) {
		const struct bundle_member *member = &bundle->members[i];
		uint64_t from = MAX(member->offset, mapping->file_offset);
		uint64_t to = MIN(add_saturating(member->offset, member->size), end);
		if (!member->packed_size && from < to && to - from > most) {
			best = member;
			most = to - from;
		}
	}
	return best && size - most < 2 * (uint64_t)LARGE_PAGE_BYTES ? best : NULL;
}

static struct clrtrace_error *assign_to_member(struct trace *trace, const struct process *process,
					       const struct mapping *mapping,
					       const struct bundle_member *member)
{
	SCOPED(text_deinit) struct text path = {0};
	text_add_sibling(&path, mapping->module->path, member->path);
	TRY(text_check(&path));
	process_mark_dotnet(process);
	return mapping_assign_to_member(trace, process, mapping, path.bytes, member->offset);
}

static struct clrtrace_error *restore_members(const struct stored_symbols *symbols,
					      const char *program, struct bundle_search *search)
{
	struct bundle *bundle = &search->bundle;
	vec_each(stored, &symbols->members) {
		if (!same_text(stored->program, program))
			continue;
		if (!bundle->members)
			TRY_ALLOC(bundle->members =
					  arena_array(search->arena, symbols->members.count,
						      sizeof(*bundle->members)));
		bundle->members[bundle->count++] = stored->member;
	}
	return NULL;
}

static struct clrtrace_error *keep_member(struct stored_symbols *symbols, const char *program,
					  const struct bundle_member *member)
{
	vec_each(known, &symbols->members) {
		if (known->member.offset == member->offset && same_text(known->program, program))
			return NULL;
	}
	struct stored_member kept = {program, *member};
	TRY(stored_keep_text(symbols, &kept.program));
	TRY(stored_keep_text(symbols, &kept.member.path));
	return vec_push(&symbols->members, kept);
}

static struct clrtrace_error *unbundle(struct symbolizer *symbolizer, const struct process *process,
				       const struct module *program)
{
	SCOPED(arena_deinit) struct arena arena = {0};
	struct bundle_search search = {.arena = &arena};
	TRY(restore_members(&symbolizer->stored, program->path, &search));
	if (!search.bundle.count && symbolizer->finder)
		TRY(finder_search(symbolizer->finder, NULL, program->path, try_bundle, &search));
	vec_each(item, &process->mappings) {
		const struct bundle_member *member =
			(*item)->module == program ? member_in(&search.bundle, *item) : NULL;
		if (member && symbolizer->options->reached)
			TRY(keep_member(symbolizer->options->reached, program->path, member));
		if (member)
			TRY(assign_to_member(symbolizer->trace, process, *item, member));
	}
	return NULL;
}

// A self-contained one is also the runtime's library.
static bool may_be_bundle(const struct mapping *mapping)
{
	const struct module *module = mapping->module;
	return module && (module->area == AREA_NATIVE || module->area == AREA_RUNTIME) &&
	       module->path[0] == '/' && !mapping->whole_image && !mapping->made_up &&
	       mapping->file_offset != OFFSET_NONE && !ends_with_nocase(module->path, ".so") &&
	       !strstr(module->path, ".so.");
}

// An ordinary program has its code in one piece, so only a file with two is opened.
struct clrtrace_error *unbundle_mappings(struct symbolizer *symbolizer,
					 const struct process *process)
{
	enum {
		TRIED = ID_NONE - 1
	};
	SCOPED(idmap_deinit) struct idmap first = {0}; // by module: its first mapping, or TRIED
	for (uint32_t i = 0; i < process->mappings.count; i++) {
		const struct mapping *mapping = process->mappings.items[i];
		if (!may_be_bundle(mapping))
			continue;
		const struct module *module = mapping->module;
		uint32_t earlier = idmap_get(&first, module->index);
		if (earlier == ID_NONE) {
			TRY(idmap_put(&first, module->index, i));
		} else if (earlier != TRIED &&
			   process->mappings.items[earlier]->file_offset != mapping->file_offset) {
			TRY(idmap_put(&first, module->index, TRIED));
			TRY(unbundle(symbolizer, process, module));
		}
	}
	return process_refresh(process);
}
