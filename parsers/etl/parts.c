#include "parsers/etl/sampling.h"

#include "base/hash.h"

enum {
	RECENT_PARTS = 500000
};

struct recent_part {
	uint64_t hash;
	union part part;
};

void parts_forget(struct parts *parts)
{
	idmap_deinit(&parts->by_hash);
	vec_free(&parts->recent);
}

void parts_deinit(struct parts *parts)
{
	spill_reader_deinit(&parts->reader);
	spill_deinit(&parts->frames);
	parts_forget(parts);
}

static struct clrtrace_error *store(struct parts *parts, struct cursor frames,
				    unsigned pointer_size, union part *part)
{
	size_t depth = cursor_left(&frames) / pointer_size;
	struct cursor root = cursor_from(&frames, (depth - 1) * pointer_size);
	*part = (union part){
		.offset = spill_size(&parts->frames) & 0xffffffffffff,
		.depth = depth & 0x3fff,
		.user = !in_kernel_space(cursor_pointer(&root, pointer_size), pointer_size),
	};
	if (pointer_size == sizeof(uint64_t))
		return spill_append(&parts->frames, frames.at, depth * pointer_size);
	for (size_t i = 0; i < depth; i++) {
		uint64_t wide = htole64(cursor_u32(&frames));
		TRY(spill_append(&parts->frames, &wide, sizeof(wide)));
	}
	return NULL;
}

struct clrtrace_error *parts_add(struct parts *parts, struct cursor frames, unsigned pointer_size,
				 union part *part)
{
	struct hash128 hash = hash_bytes_wide(frames.at, cursor_left(&frames), pointer_size);
	uint32_t index = idmap_get(&parts->by_hash, hash.high);
	if (index != ID_NONE && parts->recent.items[index].hash == hash.low) {
		*part = parts->recent.items[index].part;
		return NULL;
	}
	if (parts->recent.count == RECENT_PARTS)
		parts_forget(parts);
	TRY(store(parts, frames, pointer_size, part));
	TRY(vec_push(&parts->recent, (struct recent_part){hash.low, *part}));
	return idmap_put(&parts->by_hash, hash.high, (uint32_t)parts->recent.count - 1);
}

struct clrtrace_error *parts_read(struct parts *parts, union part part, uint64_t *frames)
{
	size_t size = part.depth * sizeof(*frames);
	if (size == 0)
		return NULL;
	const void *bytes;
	parts->reader.spill = &parts->frames;
	TRY(spill_read(&parts->reader, part.offset, size, &bytes));
	memcpy(frames, bytes, size);
	return NULL;
}
