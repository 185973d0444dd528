#include "parsers/etl/dispatch.h"

#include "base/hash.h"
#include "base/text.h"

#include <strings.h>

enum {
	VOLUME_DEPTH_MAX = 3
};

void images_deinit(struct images *images)
{
	vec_free(&images->events);
	vec_free(&images->identities);
	idmap_deinit(&images->identity_by_key);
	vec_free(&images->drive_paths);
	idmap_deinit(&images->drive_path_by_volume);
	pool_deinit(&images->strings);
}

static struct clrtrace_error *keep(struct images *images, const char **text)
{
	if (*text) {
		*text = pool_add(&images->strings, *text);
		TRY_ALLOC(*text);
	}
	return NULL;
}

struct clrtrace_error *images_add(struct images *images, struct image_event event)
{
	TRY(keep(images, &event.path));
	return vec_push(&images->events, event);
}

struct clrtrace_error *images_identify(struct images *images, struct image_key key,
				       struct file_identity known)
{
	TRY(keep(images, &known.native_pdb.path));
	TRY(keep(images, &known.il_pdb.path));
	uint64_t hash = hash_bytes(&key, sizeof(key));
	uint32_t index = idmap_get(&images->identity_by_key, hash);
	if (index != ID_NONE) {
		identity_fill(&images->identities.items[index], &known);
		return NULL;
	}
	TRY(vec_push(&images->identities, known));
	return idmap_put(&images->identity_by_key, hash, (uint32_t)images->identities.count - 1);
}

struct clrtrace_error *images_map_volume(struct images *images, const char *volume,
					 const char *drive_path)
{
	TRY(keep(images, &drive_path));
	TRY(vec_push(&images->drive_paths, drive_path));
	return idmap_put(&images->drive_path_by_volume, hash_bytes(volume, strlen(volume)),
			 (uint32_t)images->drive_paths.count - 1);
}

// The runtime and the user know a file by its drive letter.
static void add_drive_path(const struct images *images, const char *path, struct text *text)
{
	const char *rest = starts_with(path, "\\??\\") ? path + strlen("\\??\\") : path;
	const char *end = path;
	for (unsigned depth = 0; *end && depth < VOLUME_DEPTH_MAX && rest == path; depth++) {
		end = strchrnul(end + 1, '\\');
		uint32_t index = idmap_get(&images->drive_path_by_volume,
					   hash_bytes(path, (size_t)(end - path) + 1));
		if (*end && index != ID_NONE) {
			text_add(text, images->drive_paths.items[index]);
			rest = end + 1;
		}
	}
	text_add(text, rest);
}

static int by_address_and_time(const void *left, const void *right)
{
	const struct image_event *a = left, *b = right;
	ORDER_BY(a->key.pid, b->key.pid);
	ORDER_BY(a->key.base, b->key.base);
	ORDER_BY(a->time_ns, b->time_ns);
	ORDER_BY(a->life, b->life);
	return COMPARE(pool_id(a->path), pool_id(b->path));
}

// Whether `next` says more of the image that `event` is about.
static bool continues(const struct image_event *event, const struct image_event *next)
{
	return next->key.pid == event->key.pid && next->key.base == event->key.base &&
	       next->size == event->size && event->life != LIFE_ENDED && next->life != LIFE_BEGAN &&
	       strcasecmp(path_base(next->path), path_base(event->path)) == 0;
}

// The events of one image spell its path in different ways, from a bare "\Windows" to a whole
// device path, and each may lack part of its identity. All are emitted with the best of both.
static struct clrtrace_error *emit_image(const struct images *images, struct facts *facts,
					 const struct image_event *events, size_t count)
{
	struct mapping_fact mapping = {
		.pid = events->key.pid ? (uint32_t)events->key.pid : PID_KERNEL,
		.start = events->key.base,
		.size = events->size,
		.whole_image = true,
		.identity.pe_size = (uint32_t)events->size,
	};
	const char *longest = "";
	for (const struct image_event *event = events; event < events + count; event++) {
		longest = strlen(event->path) > strlen(longest) ? event->path : longest;
		identity_fill(&mapping.identity,
			      &(struct file_identity){.pe_timestamp = event->pe_timestamp});
		uint32_t index = idmap_get(&images->identity_by_key,
					   hash_bytes(&event->key, sizeof(event->key)));
		if (index != ID_NONE)
			identity_fill(&mapping.identity, &images->identities.items[index]);
	}
	SCOPED(text_deinit) struct text path = {0};
	add_drive_path(images, longest, &path);
	TRY(text_check(&path));
	mapping.path = path.size ? path.bytes : NULL;
	for (const struct image_event *event = events; event < events + count; event++) {
		mapping.life = event->life;
		mapping.time_ns = event->time_ns;
		facts_mapping(facts, &mapping);
	}
	return facts_check(facts);
}

struct clrtrace_error *images_emit(struct images *images, struct facts *facts)
{
	vec_sort(&images->events, by_address_and_time);
	const struct image_event *events = images->events.items;
	for (size_t first = 0, end; first < images->events.count; first = end) {
		end = first + 1;
		while (end < images->events.count && continues(&events[end - 1], &events[end]))
			end++;
		TRY(emit_image(images, facts, &events[first], end - first));
	}
	return NULL;
}
