// Places the maps of precompiled images, whose addresses count from the image's base.
#include "base/text.h"
#include "os/path.h"
#include "parsers/perf/session.h"

#include <strings.h>

// crossgen2 puts code this much further into the image than into the file.
#define CROSSGEN2_CODE_SHIFT UINT64_C(0x10000)

#define SEVERAL_BASES (ID_NONE - 1)

struct image_map {
	struct perf_session *session;
	const struct code_list *list;
	const char *name; // "X.ni.r2rmap", or crossgen's "X.ni.{GUID}.map"
	size_t stem_size;
	const char *guid;     // in `name`, or NULL
	uint64_t lowest, end; // of its code
	struct idmap emitted; // by pid
};

static void image_map_deinit(struct image_map *map)
{
	idmap_deinit(&map->emitted);
}

static bool is_its_image(const struct image_map *map, const char *path)
{
	const char *file = path_base(path);
	if (strncasecmp(file, map->name, map->stem_size) != 0)
		return false;
	file += map->stem_size;
	return !strcasecmp(file, ".dll") || !strcasecmp(file, ".ni.dll") ||
	       !strcasecmp(file, ".exe");
}

// In a container, the pid in the names of its files is another.
static uint32_t own_pid_of(const struct perf_session *session, uint32_t pid)
{
	uint32_t index = idmap_get(&session->used_lists, idmap_pair(CODE_PERF_MAP, pid));
	uint32_t own_pid =
		index == ID_NONE ? PID_UNKNOWN : session->code_lists.items[index].own_pid;
	return own_pid == PID_UNKNOWN ? pid : own_pid;
}

uint64_t image_base_of(const struct perf_session *session, uint32_t pid, const char *path)
{
	uint32_t index = idmap_get(&session->load_by_path,
				   idmap_pair(own_pid_of(session, pid), pool_id(path)));
	return index < session->image_loads.count ? session->image_loads.items[index].base : 0;
}

struct clrtrace_error *image_load_add(struct perf_session *session, const struct image_load *load)
{
	uint64_t key = idmap_pair(load->own_pid, pool_id(load->path));
	uint32_t known = idmap_get(&session->load_by_path, key);
	uint32_t count = (uint32_t)session->image_loads.count;
	if (load->base && known == ID_NONE)
		TRY(idmap_put(&session->load_by_path, key, count));
	else if (load->base && known < count &&
		 session->image_loads.items[known].base != load->base)
		TRY(idmap_put(&session->load_by_path, key, SEVERAL_BASES));
	return vec_push(&session->image_loads, *load);
}

static const struct image_load *load_of(const struct image_map *map,
					const struct perf_mapping *mapping)
{
	uint32_t own_pid = own_pid_of(map->session, mapping->pid);
	vec_each(load, &map->session->image_loads) {
		if (load->own_pid == own_pid && is_its_image(map, load->path))
			return load;
	}
	return NULL;
}

static bool find_base(const struct image_map *map, const struct perf_mapping *mapping,
		      uint64_t *base)
{
	const struct image_load *load = load_of(map, mapping);
	if (map->guid && (!load || strncasecmp(load->guid, map->guid, strlen(load->guid)) != 0))
		return false;
	if (load && load->base && !mapping->made_up) {
		*base = load->base;
		return mapping->start >= *base && mapping->start - *base < map->end;
	}
	// Only the native images of .NET Core 1 lie in memory as they do in their files.
	if (mapping->file_offset == OFFSET_NONE || (map->guid && !load->fragile))
		return false;
	*base = mapping->start - mapping->file_offset - (map->guid ? 0 : CROSSGEN2_CODE_SHIFT);
	return mapping_holds(mapping, *base + map->lowest) &&
	       mapping_holds(mapping, *base + map->end - 1);
}

static struct clrtrace_error *emit_at(const struct image_map *map, uint32_t pid, uint64_t base)
{
	struct facts *facts = map->session->facts;
	SCOPED(text_deinit) struct text name = {0};
	vec_each(entry, &map->list->entries) {
		text_cut(&name, 0);
		text_add(&name, entry->name);
		text_add(&name, "[PreJIT]");
		facts_symbol(facts, &(struct symbol_fact){EVIDENCE_SYMBOLS, TIME_UNKNOWN, pid,
							  base + entry->start, entry->size,
							  .name = text_string(&name)});
	}
	TRY(text_check(&name));
	return facts_check(facts);
}

static void describe(struct image_map *map)
{
	map->name = member_name(map->list->name);
	const char *end = strstr(map->name, ".ni.");
	end = end ? end : strstr(map->name, ".r2rmap");
	map->stem_size = end ? (size_t)(end - map->name) : strlen(map->name);
	map->guid = strchr(map->name + map->stem_size, '{');
	map->lowest = UINT64_MAX;
	vec_each(entry, &map->list->entries) {
		map->lowest = MIN(map->lowest, entry->start);
		map->end = MAX(map->end, add_saturating(entry->start, entry->size));
	}
}

static struct clrtrace_error *emit_map(struct perf_session *session, struct code_list *list)
{
	SCOPED(image_map_deinit) struct image_map map = {session, list, .name = NULL};
	describe(&map);
	bool mapped = false;
	vec_each(mapping, &session->mappings) {
		if (mapping->kind != MAPPING_FILE || !is_its_image(&map, mapping->path))
			continue;
		mapped = true;
		uint64_t base;
		if (idmap_get(&map.emitted, mapping->pid) != ID_NONE ||
		    !find_base(&map, mapping, &base))
			continue;
		TRY(idmap_put(&map.emitted, mapping->pid, 0));
		TRY(emit_at(&map, mapping->pid, base));
	}
	if (map.emitted.count)
		code_list_emit_loss(list, session->facts);
	else if (mapped || !session->perfcollect)
		facts_raise(session->facts, FINDING(IMAGE_MAP_IGNORED, list->name,
						    mapped ? "it is of another build, or nothing "
							     "says where its image lay"
							   : "perf saw no process map its image"));
	else
		list->refusal = REFUSAL_NOT_SAMPLED;
	return NULL;
}

static bool has_map(const struct perf_session *session, const char *name)
{
	vec_each(list, &session->code_lists) {
		if (list->kind == CODE_IMAGE_MAP && strcasecmp(member_name(list->name), name) == 0)
			return true;
	}
	return false;
}

// A map beside its image is passed over: the image says more, and can prove to be of another build.
static struct clrtrace_error *look_for_map(struct perf_session *session, const char *image)
{
	SCOPED(text_deinit) struct text name = {0}, path = {0};
	text_printf(&name, "%.*s.ni.r2rmap", (int)(strlen(image) - strlen(".dll")), image);
	TRY(text_check(&name));
	const struct reading *reading = session->reading;
	for (size_t i = 0; i < reading->image_count && !has_map(session, name.bytes); i++) {
		const char *given = reading->images[i];
		text_cut(&path, 0);
		text_printf(&path, "%s/%s", given, image);
		if (path_exists(text_string(&path)))
			continue;
		text_cut(&path, 0);
		text_printf(&path, "%s/%s", given, name.bytes);
		TRY(text_check(&path));
		TRY(side_file_read(session, CODE_IMAGE_MAP,
				   same_text(path_base(given), name.bytes) ? given : path.bytes));
	}
	return interrupt_check();
}

static struct clrtrace_error *look_for_maps(struct perf_session *session)
{
	SCOPED(idmap_deinit) struct idmap tried = {0};
	vec_each(mapping, &session->mappings) {
		if (!ends_with_nocase(mapping->path, ".dll") ||
		    idmap_get(&tried, pool_id(mapping->path)) != ID_NONE)
			continue;
		TRY(idmap_put(&tried, pool_id(mapping->path), 0));
		TRY(look_for_map(session, path_base(mapping->path)));
	}
	return NULL;
}

struct clrtrace_error *image_maps_emit(struct perf_session *session)
{
	if (session->reading->image_count)
		TRY(look_for_maps(session));
	vec_each(list, &session->code_lists) {
		if (list->kind != CODE_IMAGE_MAP || list->refusal)
			continue;
		if (list->entries.count)
			TRY(emit_map(session, list));
		else
			list->refusal = REFUSAL_EMPTY;
	}
	return facts_check(session->facts);
}
