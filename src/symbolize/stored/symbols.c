#include "symbolize/stored/symbols.h"

#include <stdio.h>

const char *const stored_match_names[4] = {"other_build", "unknown", "same_il", "same_code"};

void stored_symbols_deinit(struct stored_symbols *symbols)
{
	vec_each(image, &symbols->images) {
		vec_free(&(*image)->bodies);
		idmap_deinit(&(*image)->by_rva);
		vec_free(&(*image)->stubs);
		vec_free(&(*image)->code.functions);
		vec_free(&(*image)->code.bodies);
	}
	vec_each(placement, &symbols->placements)
		vec_free(&placement->components);
	vec_each(library, &symbols->libraries) {
		vec_free(&(*library)->functions);
		idmap_deinit(&(*library)->by_start);
	}
	vec_free(&symbols->images);
	vec_free(&symbols->placements);
	vec_free(&symbols->members);
	vec_free(&symbols->libraries);
	vec_free(&symbols->causes);
	file_close(symbols->file);
	arena_deinit(&symbols->arena);
	*symbols = (struct stored_symbols){0};
}

struct clrtrace_error *stored_keep_text(struct stored_symbols *symbols, const char **text)
{
	if (*text)
		TRY_ALLOC(*text = arena_string(&symbols->arena, *text));
	return NULL;
}

uint32_t process_lifetime(const struct trace *trace, const struct process *process)
{
	size_t first = vec_partition(&trace->processes, item, (*item)->pid < process->pid);
	uint32_t lifetime = 0;
	while (trace->processes.items[first + lifetime] != process)
		lifetime++;
	return lifetime;
}

struct stored_placements stored_placements_of(const struct stored_symbols *symbols,
					      const struct trace *trace,
					      const struct process *process)
{
	if (!symbols->placements.count)
		return (struct stored_placements){0};
	uint64_t key = idmap_pair(process->pid, process_lifetime(trace, process));
	size_t from =
		vec_partition(&symbols->placements, at, idmap_pair(at->pid, at->lifetime) < key);
	size_t to =
		vec_partition(&symbols->placements, at, idmap_pair(at->pid, at->lifetime) <= key);
	return (struct stored_placements){symbols->placements.items + from, to - from};
}

struct stored_body *stored_body_of(struct stored_placements placements,
				   const struct version *version,
				   const struct stored_placement **placement)
{
	vec_each(item, &placements) {
		uint64_t rva = version->address - item->base;
		if (!item->placed_by || rva >= item->image->size ||
		    !spans_meet(item->live, version->live))
			continue;
		uint32_t index = idmap_get(&item->image->by_rva, rva);
		if (index != ID_NONE &&
		    item->image->bodies.items[index].hot.size == version->size) {
			*placement = item;
			return &item->image->bodies.items[index];
		}
	}
	return NULL;
}

struct build_name {
	char text[2 * sizeof((struct file_identity){0}.build_id) + 1];
};

static struct build_name build_name_of(const struct file_identity *identity)
{
	struct build_name name;
	snprintf(name.text, sizeof(name.text), "inode %" PRIu64, identity->inode);
	// perf pads a short id with zeros.
	size_t size = identity->build_id_size;
	while (size && !identity->build_id[size - 1])
		size--;
	for (size_t i = 0; i < size; i++)
		snprintf(name.text + 2 * i, 3, "%02x", identity->build_id[i]);
	return name;
}

struct stored_library *stored_library_of(const struct stored_symbols *symbols,
					 const struct module *module)
{
	vec_each(library, &symbols->libraries) {
		if (same_text((*library)->path, module->path) &&
		    same_text((*library)->build, build_name_of(&module->identity).text))
			return *library;
	}
	return NULL;
}

struct clrtrace_error *stored_add_function(struct stored_symbols *symbols,
					   const struct module *module, struct symbol function,
					   struct cursor aot_program)
{
	struct stored_library *library = stored_library_of(symbols, module);
	if (!library) {
		TRY_ALLOC(library = arena_new(&symbols->arena, struct stored_library));
		library->path = arena_string(&symbols->arena, module->path);
		library->build =
			arena_string(&symbols->arena, build_name_of(&module->identity).text);
		TRY_ALLOC(library->path && library->build);
		if (cursor_left(&aot_program))
			TRY_ALLOC(library->aot_program = arena_copy(&symbols->arena, aot_program.at,
								    cursor_left(&aot_program)));
		TRY(vec_push(&symbols->libraries, library));
	}
	if (idmap_get(&library->by_start, function.start) != ID_NONE)
		return NULL;
	TRY(idmap_put(&library->by_start, function.start, 0));
	TRY(stored_keep_text(symbols, &function.name));
	return vec_push(&library->functions, function);
}
