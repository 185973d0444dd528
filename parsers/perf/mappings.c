#include "parsers/perf/mappings.h"

#include "base/text.h"
#include "parsers/common.h"

#include <strings.h>

const char *mapping_path(struct pool *strings, const char *path, size_t size)
{
	static const char kernel[] = "[kernel.kallsyms]", deleted[] = " (deleted)";
	const size_t kernel_size = sizeof(kernel) - 1, deleted_size = sizeof(deleted) - 1;
	if (size > kernel_size && memcmp(path, kernel, kernel_size) == 0)
		size = kernel_size;
	else if (size > deleted_size &&
		 memcmp(path + size - deleted_size, deleted, deleted_size) == 0)
		size -= deleted_size;
	return pool_add_bytes(strings, path, size);
}

const char *member_name(const char *path)
{
	const char *name = path_base(path), *colon = strrchr(name, ':');
	return colon ? colon + 1 : name;
}

uint32_t number_in_name(const char *path, const char *prefix, const char **rest)
{
	const char *name = member_name(path);
	if (strncasecmp(name, prefix, strlen(prefix)) != 0)
		return PID_UNKNOWN;
	name += strlen(prefix);
	size_t digits = strspn(name, "0123456789");
	if (!digits || digits > 9)
		return PID_UNKNOWN;
	if (rest)
		*rest = name + digits;
	return (uint32_t)strtoul(name, NULL, 10);
}

static bool is_numbered(const char *path, const char *prefix, const char *suffix)
{
	return number_in_name(path, prefix, NULL) != PID_UNKNOWN && ends_with_nocase(path, suffix);
}

enum mapping_kind mapping_kind_of(const char *path)
{
	if (names_anonymous_memory(path) || is_numbered(path, "perf-", ".map"))
		return MAPPING_ANONYMOUS;
	if (is_numbered(path, "jit-", ".dump"))
		return MAPPING_JITDUMP;
	return is_numbered(path, "jitted-", ".so") ? MAPPING_INJECTED : MAPPING_FILE;
}

uint32_t mapping_inner_pid(const struct perf_mapping *mapping)
{
	if (mapping->kind == MAPPING_JITDUMP)
		return number_in_name(mapping->path, "jit-", NULL);
	if (mapping->kind == MAPPING_INJECTED)
		return number_in_name(mapping->path, "jitted-", NULL);
	return PID_UNKNOWN;
}

void mapping_emit(struct facts *facts, const struct perf_mapping *mapping)
{
	// An injected mapping would hide the image that holds a precompiled body.
	if (mapping->kind != MAPPING_FILE && mapping->kind != MAPPING_ANONYMOUS)
		return;
	struct mapping_fact fact = {
		.life = mapping->time_ns == TIME_UNKNOWN ? LIFE_SEEN : LIFE_BEGAN,
		.time_ns = mapping->time_ns,
		.pid = mapping->pid,
		.start = mapping->start,
		.size = mapping->size,
		.file_offset = mapping->file_offset,
		.whole_image = mapping->whole_image,
		.made_up = mapping->made_up,
		.path = mapping->kind == MAPPING_FILE ? mapping->path : NULL,
		.identity = mapping->identity,
	};
	facts_mapping(facts, &fact);
}

static uint64_t file_key(const struct perf_mapping *mapping)
{
	return idmap_pair(mapping->pid, pool_id(mapping->path));
}

static int compare_mappings(const void *left, const void *right)
{
	const struct perf_mapping *a = left, *b = right;
	ORDER_BY(file_key(a), file_key(b));
	ORDER_BY(a->time_ns, b->time_ns);
	ORDER_BY(a->start, b->start);
	return COMPARE(a->size, b->size);
}

void mappings_sort(mapping_list *mappings)
{
	vec_sort(mappings, compare_mappings);
}

static struct mapping_run run_between(const mapping_list *mappings, uint64_t first, uint64_t last)
{
	size_t from = vec_partition(mappings, item, file_key(item) < first);
	size_t to = vec_partition(mappings, item, file_key(item) <= last);
	return (struct mapping_run){from < to ? &mappings->items[from] : NULL, to - from};
}

struct mapping_run mappings_of_process(const mapping_list *mappings, uint32_t pid)
{
	return run_between(mappings, idmap_pair(pid, 0), idmap_pair(pid, UINT32_MAX));
}

struct mapping_run mappings_of_file(const mapping_list *mappings, uint32_t pid, const char *path)
{
	uint64_t key = idmap_pair(pid, pool_id(path));
	return run_between(mappings, key, key);
}
