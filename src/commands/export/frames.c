#include "commands/export/frames.h"

#include "render/frame_names.h"

const char *category_name(unsigned category)
{
	return category < TIER_COUNT ? tier_name((enum tier)category) : "Other";
}

void frame_table_deinit(struct frame_table *table)
{
	pool_deinit(&table->strings);
	vec_free(&table->functions);
	vec_free(&table->frames);
	vec_free(&table->modules);
	idmap_deinit(&table->module_ids);
	idmap_deinit(&table->function_ids);
	idmap_deinit(&table->frame_ids);
	idmap_deinit(&table->ordinals);
	text_deinit(&table->scratch);
}

// " [Tier1]", and " [Tier1OSR #2]" for the second of a tier.
static struct clrtrace_error *add_version(struct frame_table *table, const struct version *version)
{
	// All versions of a method are numbered at once, as a method may have very many.
	uint32_t seen[TIER_COUNT] = {0};
	if (idmap_get(&table->ordinals, version->location) == ID_NONE)
		method_each_version(other, version->method)
			TRY(idmap_put(&table->ordinals, other->location, ++seen[other->tier]));
	uint32_t ordinal = idmap_get(&table->ordinals, version->location);
	text_printf(&table->scratch, " [%s", tier_name(version->tier));
	if (ordinal > 1 && ordinal != ID_NONE)
		text_printf(&table->scratch, " #%" PRIu32, ordinal);
	text_add_char(&table->scratch, ']');
	return NULL;
}

// Leaves the name in `scratch`.
static struct clrtrace_error *spell(struct frame_table *table, frame_id id,
				    const struct location *location)
{
	text_cut(&table->scratch, 0);
	text_add_frame(&table->scratch, table->trace, id);
	if (table->by_version && location && location->version &&
	    location->version->tier != TIER_NATIVE)
		TRY(add_version(table, location->version));
	return text_check(&table->scratch);
}

static struct clrtrace_error *find_function(struct frame_table *table, frame_id id,
					    const struct location *location, uint32_t *index)
{
	TRY(spell(table, id, location));
	struct export_function function = {
		.name = pool_add(&table->strings, text_string(&table->scratch)),
		.managed = location && location->area == AREA_MANAGED,
	};
	TRY_ALLOC(function.name);
	if (!table->names_only && location && location->module && location->module->name) {
		function.module = pool_add(&table->strings, location->module->name);
		TRY_ALLOC(function.module);
		TRY(idmap_intern(&table->module_ids, pool_id(function.module), table->modules.count,
				 &function.module_id));
		if (function.module_id == table->modules.count)
			TRY(vec_push(&table->modules, function.module));
	}
	uint64_t key = idmap_pair(pool_id(function.name),
				  function.module ? pool_id(function.module) : ID_NONE);
	TRY(idmap_intern(&table->function_ids, key, table->functions.count, index));
	return *index < table->functions.count ? NULL : vec_push(&table->functions, function);
}

struct clrtrace_error *frame_table_add(struct frame_table *table, frame_id id, uint32_t *index)
{
	const struct location *location = frame_location(table->trace, id);
	struct export_frame frame = {.category = CATEGORY_UNNAMED};
	if (!table->names_only && location && location->version)
		frame.category = location->version->tier;
	TRY(find_function(table, id, location, &frame.function));
	uint64_t key = idmap_pair(frame.function, frame.category);
	TRY(idmap_intern(&table->frame_ids, key, table->frames.count, index));
	return *index < table->frames.count ? NULL : vec_push(&table->frames, frame);
}
