#include "commands/record/symbols.h"

#include "os/child.h"
#include "os/path.h"
#include "profile/load.h"
#include "symbolize/source/sources.h"

enum {
	TIMEOUT_MS = 10 * 60 * 1000,
	REASON_BYTES = 512,
};

struct symbol_store {
	const struct record_symbols_options *options;
	struct stored_symbols symbols;
	struct trace *trace;
	struct sources *sources;
};

static void symbol_store_deinit(struct symbol_store *store)
{
	sources_destroy(store->sources);
	trace_destroy(store->trace);
	stored_symbols_deinit(&store->symbols);
}

static struct clrtrace_error *add_details(struct symbol_store *store, const struct process *process,
					  const struct version *version, struct stored_body *body)
{
	struct arena *arena = &store->symbols.arena;
	if (store->options->code) {
		struct precompiled_code code;
		TRY(sources_code(store->sources, process, version, &code));
		if (code.bytes)
			TRY_ALLOC(body->code = arena_copy(arena, code.bytes,
							  (size_t)code.hot.size + code.cold.size));
	}
	if (!store->options->sources)
		return NULL;
	const struct source_map *map;
	TRY(sources_map(store->sources, process, version, &map));
	if (map->il_from_image && map->il.count) {
		TRY_ALLOC(body->il_map = arena_copy(arena, map->il.items,
						    map->il.count * sizeof(*map->il.items)));
		body->il_map_count = map->il.count;
	}
	return NULL;
}

static struct clrtrace_error *detail_bodies(struct symbol_store *store,
					    const struct process *process)
{
	struct stored_placements placements =
		stored_placements_of(&store->symbols, store->trace, process);
	vec_each(method, &process->methods) {
		const struct version *version = (*method)->versions;
		const struct stored_placement *placement;
		struct stored_body *body = version->tier == TIER_READY_TO_RUN
						   ? stored_body_of(placements, version, &placement)
						   : NULL;
		if (!body || !body->sampled)
			continue;
		body->sampled = false; // other processes need not do it again
		AUTO(clrtrace_error_free)
		struct clrtrace_error *error = add_details(store, process, version, body);
		if (error && error_is_fatal(error))
			return TAKE(error);
	}
	return NULL;
}

static bool is_the_programs(const struct module *module)
{
	return module->area == AREA_MANAGED && module->name && module->path &&
	       !strstr(module->path, "/shared/Microsoft.") && !strstr(module->path, "/dotnet/sdk/");
}

// An archive is flat, so of two PDBs with one name it gets the first. A reader checks the id.
static struct clrtrace_error *copy_pdbs(struct symbol_store *store, const struct process *process)
{
	vec_each(module, &process->modules) {
		if (!is_the_programs(*module))
			continue;
		struct module_pdb pdb;
		TRY(sources_pdb(store->sources, process, *module, &pdb));
		if (!cursor_left(&pdb.bytes) || !ends_with_nocase(pdb.name, ".pdb"))
			continue;
		struct path_buffer path = path_printf("%s/%s", store->options->folder, pdb.name);
		if (path_exists(path.text))
			continue;
		AUTO(out_close) struct out *out = NULL;
		TRY(out_open(path.text, &out));
		out_write(out, pdb.bytes.at, cursor_left(&pdb.bytes));
		TRY(out_commit(out));
	}
	return NULL;
}

static struct clrtrace_error *store_symbols(const struct record_symbols_options *options)
{
	SCOPED(symbol_store_deinit) struct symbol_store store = {.options = options};
	struct load_options load = {
		.input.path = options->folder,
		.symbolize = {.root = options->root,
			      .all_images = options->code || options->sources,
			      .jit_causes = true,
			      .reached = &store.symbols},
	};
	AUTO(clrtrace_error_free) struct clrtrace_error *error = trace_load(&load, &store.trace);
	// Without a trace there is nothing to name, and the recorder says so.
	if (error)
		return error->code == CLRTRACE_ERROR_NOT_A_TRACE ? NULL : TAKE(error);
	TRY(sources_create(store.trace, &load.symbolize, &store.sources));
	vec_each(process, &store.trace->processes) {
		if (load.symbolize.all_images)
			TRY(detail_bodies(&store, *process));
		if (options->sources)
			TRY(copy_pdbs(&store, *process));
	}
	if (!store.symbols.images.count && !store.symbols.libraries.count &&
	    !store.symbols.members.count && !store.symbols.causes.count)
		return NULL;
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path_printf("%s/" RECORD_SYMBOLS_NAME, options->folder).text, &out));
	return write_stored_symbols(out, &store.symbols);
}

static int become_symbolizer(void *options, int link)
{
	AUTO(clrtrace_error_free) struct clrtrace_error *error = store_symbols(options);
	if (error)
		link_send(link, error->message, MIN(strlen(error->message), REASON_BYTES));
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

void record_store_symbols(const struct record_symbols_options *options,
			  const struct invocation *invocation)
{
	struct record_symbols_options own = *options;
	SCOPED(child_deinit) struct child child = {0};
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = child_start(
		&child, (struct child_options){.kind = CHILD_TOOL}, become_symbolizer, &own);
	char reason[REASON_BYTES + 1] = "";
	if (!error) {
		link_receive(child.link, reason, REASON_BYTES, TIMEOUT_MS);
		if (!child_wait(&child, TIMEOUT_MS).status)
			return;
	}
	const char *why = *reason ? reason : "the process that read them was killed";
	if (path_exists(options->folder))
		invocation_warn(
			invocation,
			"the symbols could not be stored (%s), so some names will need this "
			"machine's files",
			error ? error->message : why);
}
