// The images that the kernel mapped. They wait until the last file is read, since what identifies
// an image is added by merging, in records of its own that may be in another file.
// All zero is empty.
#pragma once

#include "base/pool.h"
#include "model/facts.h"

// What the records of one image event share.
struct image_key {
	uint64_t ticks, base;
	uint64_t pid;
};

struct image_event {
	struct image_key key;
	enum life life;
	int64_t time_ns;
	uint64_t size;
	uint32_t pe_timestamp; // or 0
	const char *path;
};

struct images {
	VEC(struct image_event) events;
	VEC(struct file_identity) identities;
	struct idmap identity_by_key;
	VEC(const char *) drive_paths;
	struct idmap drive_path_by_volume;
	struct pool strings;
};

void images_deinit(struct images *images);

// Strings are borrowed for the call.
MUST_USE struct clrtrace_error *images_add(struct images *images, struct image_event event);

// Adds what `known` knows to the identity of the image event with that key.
MUST_USE struct clrtrace_error *images_identify(struct images *images, struct image_key key,
						struct file_identity known);

// Paths that start with `volume`, such as "\Device\HarddiskVolume2\", are under `drive_path`.
MUST_USE struct clrtrace_error *images_map_volume(struct images *images, const char *volume,
						  const char *drive_path);

MUST_USE struct clrtrace_error *images_emit(struct images *images, struct facts *facts);
