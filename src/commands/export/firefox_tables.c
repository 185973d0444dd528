#include "commands/export/firefox_tables.h"

enum {
	RESOURCE_UNKNOWN_TYPE = 0,
	NO_INDEX = -1
};

// A module is a resource, which the profiler can fold into one frame.
struct resources {
	struct idmap by_name;
	VEC(const char *) names;
};

static void resources_deinit(struct resources *resources)
{
	idmap_deinit(&resources->by_name);
	vec_free(&resources->names);
}

static struct clrtrace_error *resources_init(struct resources *resources,
					     const struct frame_table *table)
{
	vec_each(function, &table->functions) {
		const char *name = function->module;
		if (!name || idmap_get(&resources->by_name, pool_id(name)) != ID_NONE)
			continue;
		TRY(idmap_put(&resources->by_name, pool_id(name),
			      (uint32_t)resources->names.count));
		TRY(vec_push(&resources->names, name));
	}
	return NULL;
}

static int64_t resource_of(const struct resources *resources, const struct function *function)
{
	if (!function->module)
		return NO_INDEX;
	return idmap_get(&resources->by_name, pool_id(function->module));
}

static void begin_table(struct json *json, const char *key, size_t count)
{
	json_begin_object(json, key);
	json_uint(json, "length", count);
}

// Closes the table, after the columns that hold only nulls. `columns` ends with NULL.
static void end_table(struct json *json, size_t count, const char *const *columns)
{
	for (; *columns; columns++)
		json_column(json, *columns, count, i, json_unknown(json, NULL));
	json_end_object(json);
}

#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void write_stacks(struct json *json, const struct sample_tree *tree)
{
	const struct stack_node *nodes = tree->nodes.items;
	size_t count = tree->nodes.count;
	begin_table(json, "stackTable", count);
	json_column(json, "frame", count, i, json_uint(json, NULL, nodes[i].frame));
	json_column(json, "prefix", count, i,
		    json_uint_if(json, NULL, nodes[i].caller != ID_NONE, nodes[i].caller));
	json_end_object(json);
}

static void write_frames(struct json *json, const struct frame_table *table)
{
	const struct frame *frames = table->frames.items;
	size_t count = table->frames.count;
	begin_table(json, "frameTable", count);
	json_column(json, "func", count, i, json_uint(json, NULL, frames[i].function));
	json_column(json, "category", count, i,
		    json_uint(json, NULL, firefox_category(frames[i].category)));
	json_column(json, "subcategory", count, i, json_uint(json, NULL, 0));
	json_column(json, "inlineDepth", count, i, json_uint(json, NULL, 0));
	json_column(json, "address", count, i, json_int(json, NULL, NO_INDEX));
	end_table(json, count, COLUMNS("nativeSymbol", "innerWindowID", "line", "column"));
}

// Managed code passes for JavaScript, so that the profiler's filter can hide native frames.
static void write_functions(struct json *json, const struct frame_table *table,
			    const struct resources *resources)
{
	const struct function *functions = table->functions.items;
	size_t count = table->functions.count;
	begin_table(json, "funcTable", count);
	json_column(json, "name", count, i, json_uint(json, NULL, pool_id(functions[i].name)));
	json_column(json, "isJS", count, i, json_bool(json, NULL, functions[i].managed));
	json_column(json, "relevantForJS", count, i, json_bool(json, NULL, false));
	json_column(json, "resource", count, i,
		    json_int(json, NULL, resource_of(resources, &functions[i])));
	end_table(json, count, COLUMNS("source", "lineNumber", "columnNumber"));
}

static void write_resources(struct json *json, const struct resources *resources)
{
	size_t count = resources->names.count;
	begin_table(json, "resourceTable", count);
	json_column(json, "name", count, i,
		    json_uint(json, NULL, pool_id(resources->names.items[i])));
	json_column(json, "type", count, i, json_uint(json, NULL, RESOURCE_UNKNOWN_TYPE));
	end_table(json, count, COLUMNS("lib", "host"));
}

struct clrtrace_error *firefox_write_tables(struct json *json, const struct sample_export *export)
{
	const struct frame_table *table = &export->frames;
	SCOPED(resources_deinit) struct resources resources = {0};
	TRY(resources_init(&resources, table));
	json_begin_object(json, "shared");
	write_stacks(json, &export->tree);
	write_frames(json, table);
	write_functions(json, table, &resources);
	write_resources(json, &resources);
	begin_table(json, "nativeSymbols", 0);
	end_table(json, 0, COLUMNS("libIndex", "address", "name", "functionSize"));
	begin_table(json, "sources", 0);
	end_table(json, 0, COLUMNS("uuid", "filename"));
	json_column(json, "stringArray", table->strings.strings.count, i,
		    json_text(json, NULL, table->strings.strings.items[i]));
	json_end_object(json);
	return NULL;
}
