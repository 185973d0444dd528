// The images that are open. An undamaged file is read once, however many processes use it.
#pragma once

#include "parsers/r2r/image_names.h"
#include "symbolize/search/symbol_server.h"

enum {
	PAGE_BYTES = 4096,
	LARGE_PAGE_BYTES = 65536, // the most on Arm; also the usual alignment of an image
};

// Start one as `{.finder = finder}`.
struct image_cache {
	struct finder *finder;
	struct symbol_server *server; // or NULL
	VEC(struct image_cache_entry) entries;
};

void image_cache_deinit(struct image_cache *cache);

// The image lives until image_cache_trim(), or longer if it is pinned.
MUST_USE struct clrtrace_error *image_cache_open(struct image_cache *cache, const struct file *file,
						 struct image **image);
// The same if it is open already, else NULL.
struct image *image_cache_find(const struct image_cache *cache, const struct file *file);
// Closes the images of `to`, and gives it those of `from`.
void image_cache_move(struct image_cache *from, struct image_cache *to);
void image_cache_pin(struct image_cache *cache, const struct image *image);
void image_cache_unpin_all(struct image_cache *cache);

// Closes the images that are not pinned, if many are open.
void image_cache_trim(struct image_cache *cache);

// How an image compares with the PDB ids, time stamp and size that a trace gives for its file.
enum identity_match {
	MATCH_OTHER_BUILD,
	MATCH_UNKNOWN,
	MATCH_SAME_IL,	 // the same assembly, which may have been compiled to other native code
	MATCH_SAME_CODE, // the same native code too
};

enum identity_match image_match_identity(const struct image *image,
					 const struct file_identity *identity);

// The strings are the name's own. A shared stub has only a `method`.
struct method_name image_name_parts(const struct image_name *name);

// Whether the name is known, and is that one.
bool image_name_is(const struct image_name *name, const struct method_name *other);

// Whether two paths are in one folder.
bool in_same_folder(const char *a, const char *b);

// Adds the path of the file `name` in the folder of `path`, which may be a Windows path.
void text_add_sibling(struct text *text, const char *path, const char *name);

// The assemblies that an image's methods belong to, each looked for once. It lasts no longer than
// the cache's pins.
struct assemblies {
	struct assembly_source source; // for image_name_body()
	struct image_cache *cache;
	const struct image *image;
	const char *path; // of the image, as the trace gives it
	const struct process *process;
	const struct idmap *modules; // of `process`; see module_named()
	struct idmap found;	     // by name, into `images`
	VEC(struct image *) images;  // NULL for one that was not found
	struct text missing;	     // the path of the first such
};

// Fill in `cache`, `image`, `path` and, with a trace, `process` and `modules`. Then call this.
void assemblies_init(struct assemblies *assemblies);
void assemblies_deinit(struct assemblies *assemblies);

// A key for the name of a module or an assembly, in any letter case.
uint64_t name_key(const char *name);

// `modules` maps name keys to positions in the process's list. NULL if there is none.
const struct module *module_named(const struct process *process, const struct idmap *modules,
				  const char *name);
