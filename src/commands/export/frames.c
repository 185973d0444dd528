#include "commands/export/frames.h"

#include "render/frame_names.h"
#include "render/names.h"

const char *category_name(unsigned category)
{
	return category < TIER_COUNT ? tier_name((enum tier)category) : "Other";
}

void frame_table_deinit(struct frame_table *table)
{
	pool_deinit(&table->strings);
	vec_free(&table->functions);
	vec_free(&table->frames);
	idmap_deinit(&table->function_ids);
	idmap_deinit(&table->frame_ids);
	idmap_deinit(&table->ordinals);
	text_deinit(&table->scratch);
}

// All versions of a method are numbered at once, as a method may have very many.
static struct clrtrace_error *number_versions(struct frame_table *table,
					      const struct method *method)
{
	uint32_t seen[TIER_COUNT] = {0};
	method_each_version(version, method)
		TRY(idmap_put(&table->ordinals, version->location, ++seen[version->tier]));
	return NULL;
}

// " [Tier1]", and " [Tier1OSR #2]" for the second of a tier.
static struct clrtrace_error *add_version(struct frame_table *table, const struct version *version)
{
	if (idmap_get(&table->ordinals, version->location) == ID_NONE)
		TRY(number_versions(table, version->method));
	uint32_t ordinal = idmap_get(&table->ordinals, version->location);
	text_printf(&table->scratch, " [%s", tier_name(version->tier));
	if (ordinal > 1 && ordinal != ID_NONE)
		text_printf(&table->scratch, " #%" PRIu32, ordinal);
	text_add_char(&table->scratch, ']');
	return NULL;
}

// Leaves the name in `scratch`.
static struct clrtrace_error *spell(struct frame_table *table, location_id id,
				    const struct location *location)
{
	struct text *name = &table->scratch;
	text_cut(name, 0);
	if (!location) {
		text_add(name, mark_label(id == LOCATION_STACK_CUT ? FRAME_CUT : FRAME_NO_STACK));
	} else if (location->version) {
		text_add_method(name, location->version->method);
		if (table->by_version && location->version->tier != TIER_NATIVE)
			TRY(add_version(table, location->version));
	} else {
		text_add_unresolved_frame(name, location->module, location->reason, location->area);
	}
	return text_check(name);
}

static struct clrtrace_error *find_function(struct frame_table *table, location_id id,
					    const struct location *location, uint32_t *index)
{
	TRY(spell(table, id, location));
	struct function function = {
		.name = pool_add(&table->strings, text_string(&table->scratch)),
		.managed = location && location->area == AREA_MANAGED,
	};
	TRY_ALLOC(function.name);
	if (!table->names_only && location && location->module && location->module->name) {
		function.module = pool_add(&table->strings, location->module->name);
		TRY_ALLOC(function.module);
	}
	uint64_t key = idmap_pair(pool_id(function.name),
				  function.module ? pool_id(function.module) : ID_NONE);
	*index = idmap_get(&table->function_ids, key);
	if (*index != ID_NONE)
		return NULL;
	*index = (uint32_t)table->functions.count;
	TRY(vec_push(&table->functions, function));
	return idmap_put(&table->function_ids, key, *index);
}

static struct clrtrace_error *frame_of(void *context, location_id id, uint32_t *index)
{
	struct frame_table *table = context;
	const struct trace *trace = table->trace;
	const struct location *location =
		id < trace->locations.count ? &trace->locations.items[id] : NULL;
	struct frame frame = {.category = CATEGORY_UNNAMED};
	if (!table->names_only && location && location->version)
		frame.category = location->version->tier;
	TRY(find_function(table, id, location, &frame.function));
	uint64_t key = idmap_pair(frame.function, frame.category);
	*index = idmap_get(&table->frame_ids, key);
	if (*index != ID_NONE)
		return NULL;
	*index = (uint32_t)table->frames.count;
	TRY(vec_push(&table->frames, frame));
	return idmap_put(&table->frame_ids, key, *index);
}

struct frame_source frame_table_source(struct frame_table *table)
{
	return (struct frame_source){frame_of, table};
}
