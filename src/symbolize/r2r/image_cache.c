#include "symbolize/r2r/image_cache.h"

#include "parsers/r2r/image.h"

#include <ctype.h>
#include <strings.h>

enum {
	// Each open image holds a file descriptor.
	IMAGES_KEPT = 192,
};

struct image_cache_entry {
	struct image *image;
	bool pinned;
};

void image_cache_deinit(struct image_cache *cache)
{
	vec_each(entry, &cache->entries)
		image_close(entry->image);
	vec_free(&cache->entries);
}

void image_cache_move(struct image_cache *from, struct image_cache *to)
{
	image_cache_deinit(to);
	to->entries = from->entries;
	memset(&from->entries, 0, sizeof(from->entries));
}

struct image *image_cache_find(const struct image_cache *cache, const struct file *file)
{
	vec_each(entry, &cache->entries) {
		struct image *image = entry->image;
		// A damaged file in the symbol cache gives way to a fresh one of its name and size.
		if (image->verified && image->file->size == file->size &&
		    !strcmp(image->file->name, file->name))
			return image;
	}
	return NULL;
}

struct clrtrace_error *image_cache_open(struct image_cache *cache, const struct file *file,
					struct image **image)
{
	*image = image_cache_find(cache, file);
	if (*image)
		return NULL;
	TRY(vec_reserve(&cache->entries, 1));
	TRY(image_open(file, image));
	return vec_push(&cache->entries, (struct image_cache_entry){*image, false});
}

void image_cache_pin(struct image_cache *cache, const struct image *image)
{
	vec_each(entry, &cache->entries)
		entry->pinned |= entry->image == image;
}

void image_cache_unpin_all(struct image_cache *cache)
{
	vec_each(entry, &cache->entries)
		entry->pinned = false;
}

void image_cache_trim(struct image_cache *cache)
{
	if (cache->entries.count <= IMAGES_KEPT)
		return;
	size_t kept = 0;
	vec_each(entry, &cache->entries) {
		if (entry->pinned)
			cache->entries.items[kept++] = *entry;
		else
			image_close(entry->image);
	}
	cache->entries.count = kept;
}

static uint64_t pages(uint64_t bytes)
{
	return (bytes + PAGE_BYTES - 1) / PAGE_BYTES;
}

enum identity_match image_match_identity(const struct image *image,
					 const struct file_identity *identity)
{
	const struct pe *pe = image->pe;
	const struct pdb_identity *il = &identity->il_pdb, *native = &identity->native_pdb;
	bool has_il = guid_known(&il->guid), has_native = guid_known(&native->guid);
	if ((has_il && !pe_has_pdb(pe, &il->guid, il->age)) ||
	    (has_native && !pe_has_pdb(pe, &native->guid, native->age)) ||
	    (identity->pe_timestamp && identity->pe_timestamp != pe->timestamp) ||
	    (identity->pe_size && pages(identity->pe_size) != pages(pe->image_size)))
		return MATCH_OTHER_BUILD;
	// The compiler copies the IL's time stamp, and may copy its PDB record as the only one.
	if (has_il && has_native && !guid_equal(&il->guid, &native->guid))
		return MATCH_SAME_CODE;
	return has_il || has_native || identity->pe_timestamp ? MATCH_SAME_IL : MATCH_UNKNOWN;
}

struct method_name image_name_parts(const struct image_name *name)
{
	return (struct method_name){name->type.size ? name->type.bytes : NULL, name->method.bytes,
				    name->signature.size ? name->signature.bytes : NULL};
}

bool image_name_is(const struct image_name *name, const struct method_name *other)
{
	struct method_name own = image_name_parts(name);
	return name->known && same_text(own.method, other->method) &&
	       same_text(own.type, other->type) && same_text(own.signature, other->signature);
}

bool in_same_folder(const char *a, const char *b)
{
	size_t folder = (size_t)(path_base(a) - a);
	return folder == (size_t)(path_base(b) - b) && strncmp(a, b, folder) == 0;
}

void text_add_sibling(struct text *text, const char *path, const char *name)
{
	text_add_bytes(text, path, (size_t)(path_base(path) - path));
	text_add(text, path_base(name));
}

uint64_t name_key(const char *name)
{
	uint64_t key = 0xcbf29ce484222325; // FNV-1a
	for (; *name; name++)
		key = (key ^ (uint8_t)tolower((uint8_t)*name)) * 0x100000001b3;
	return key;
}

const struct module *module_named(const struct process *process, const struct idmap *modules,
				  const char *name)
{
	uint32_t position = process ? idmap_get(modules, name_key(name)) : ID_NONE;
	const struct module *module = position == ID_NONE ? NULL : process->modules.items[position];
	return module && strcasecmp(module->name, name) == 0 ? module : NULL;
}

struct assembly_search {
	struct assemblies *assemblies;
	const char *name;
	const struct guid *mvid;
	const struct module *module; // or NULL
	struct image *image;	     // the result
};

static struct clrtrace_error *try_assembly(void *context, struct file **file)
{
	struct assembly_search *search = context;
	struct assemblies *assemblies = search->assemblies;
	struct image *image;
	TRY(image_cache_open(assemblies->cache, *file, &image));
	enum identity_match match = search->module
					    ? image_match_identity(image, &search->module->identity)
					    : MATCH_UNKNOWN;
	if (match == MATCH_OTHER_BUILD || !image->metadata_range.size)
		return NULL;
	const struct metadata *metadata;
	TRY(image_verify(image));
	TRY(image_metadata(image, &metadata));
	// Row numbers mean something else in every build, so there must be evidence for this one.
	struct guid mvid = assembly_mvid(metadata);
	bool same_build =
		guid_known(search->mvid)
			? guid_equal(&mvid, search->mvid)
			: match != MATCH_UNKNOWN ||
				  in_same_folder(image->file->name, assemblies->image->file->name);
	if (same_build && strcmp(assembly_name(metadata), search->name) == 0) {
		image_cache_pin(assemblies->cache, image);
		search->image = image;
		file_close(TAKE(*file));
	}
	return NULL;
}

static struct clrtrace_error *search_assembly(struct assembly_search *search)
{
	struct assemblies *assemblies = search->assemblies;
	SCOPED(text_deinit) struct text path = {0};
	search->module = module_named(assemblies->process, assemblies->modules, search->name);
	if (search->module && search->module->path) {
		text_add(&path, search->module->path);
	} else {
		text_add_sibling(&path, assemblies->path, search->name);
		text_add(&path, ".dll");
	}
	TRY(text_check(&path));
	TRY(finder_search(assemblies->cache->finder, assemblies->process, path.bytes, try_assembly,
			  search));
	if (!search->image && !assemblies->missing.size)
		text_add(&assemblies->missing, path.bytes);
	return text_check(&assemblies->missing);
}

static struct clrtrace_error *find_assembly(void *context, const char *name,
					    const struct guid *mvid,
					    const struct metadata **metadata)
{
	struct assemblies *assemblies = context;
	uint64_t key = name_key(name);
	if (idmap_get(&assemblies->found, key) == ID_NONE) {
		struct assembly_search search = {assemblies, name, mvid, NULL, NULL};
		TRY(search_assembly(&search));
		TRY(vec_push(&assemblies->images, search.image));
		TRY(idmap_put(&assemblies->found, key, (uint32_t)assemblies->images.count - 1));
	}
	struct image *image = assemblies->images.items[idmap_get(&assemblies->found, key)];
	*metadata = NULL;
	return image ? image_metadata(image, metadata) : NULL;
}

void assemblies_init(struct assemblies *assemblies)
{
	assemblies->source = (struct assembly_source){find_assembly, assemblies};
}

void assemblies_deinit(struct assemblies *assemblies)
{
	idmap_deinit(&assemblies->found);
	vec_free(&assemblies->images);
	text_deinit(&assemblies->missing);
}
