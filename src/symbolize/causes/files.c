// The files of modules, and a method's rows and bodies in them.
#include "base/hash.h"
#include "parsers/metadata/signature.h"
#include "parsers/r2r/fixups.h"
#include "symbolize/causes/explainer.h"
#include "symbolize/r2r/resolver.h"

void module_files_deinit(struct explainer *explainer)
{
	vec_each(file, &explainer->files)
		idmap_deinit(&(*file)->types);
	vec_each(index, &explainer->indexes) {
		idmap_deinit(&(*index)->first);
		assemblies_deinit(&(*index)->assemblies);
	}
	idmap_deinit(&explainer->file_by_module);
	vec_free(&explainer->files);
	vec_free(&explainer->indexes);
	image_cache_unpin_all(explainer->cache);
}

// ---- Bodies ----

// A body of another assembly's generic code may have no row, and then goes by its method's name.
static uint64_t body_key(uint32_t row, const char *method)
{
	return row ? row : hash_bytes(method, strcspn(method, "@"));
}

static struct clrtrace_error *fill_index(struct explainer *explainer, struct body_index *index)
{
	const struct image_code *code = index->image->code;
	uint32_t *next = arena_array(&explainer->arena, code->bodies.count + 1, sizeof(uint32_t));
	TRY_ALLOC(next);
	idmap_clear(&index->first);
	for (uint32_t i = 0; i < code->bodies.count; i++) {
		const struct image_body *body = &code->bodies.items[i];
		if (!body->entry.row)
			TRY(image_name_body(index->image, body, &index->assemblies.source,
					    &explainer->name));
		uint64_t key = body_key(body->entry.row, text_string(&explainer->name.method));
		next[i] = idmap_get(&index->first, key);
		TRY(idmap_put(&index->first, key, i));
	}
	// Only now, as a part of the index would make bodies seem absent.
	index->next = next;
	return NULL;
}

static struct clrtrace_error *attach_bodies(struct explainer *explainer, struct module_file *file,
					    struct image *image)
{
	vec_each(index, &explainer->indexes) {
		if ((*index)->image == image) {
			file->bodies = *index;
			return NULL;
		}
	}
	struct body_index *index = arena_new(&explainer->arena, struct body_index);
	TRY_ALLOC(index);
	index->image = image;
	index->assemblies = (struct assemblies){.cache = explainer->cache,
						.image = image,
						.path = file->module->path,
						.process = explainer->process,
						.modules = &explainer->modules};
	assemblies_init(&index->assemblies);
	image_cache_pin(explainer->cache, image);
	file->bodies = index;
	return vec_push(&explainer->indexes, index);
}

static bool all_canonical(const char *arguments)
{
	static const char canon[] = "System.__Canon";
	while (starts_with(arguments, canon))
		arguments += strlen(canon) + (arguments[strlen(canon)] == ',');
	return !*arguments || *arguments == ']';
}

static bool is_same_name(const char *a, const char *b)
{
	size_t size = strcspn(a, "@");
	return size == strcspn(b, "@") && !strncmp(a, b, size);
}

static struct clrtrace_error *compare_body(const struct explainer *explainer,
					   const struct image_body *body, struct image *image,
					   struct body_search *search)
{
	const struct image_name *name = &explainer->name;
	const struct method *method = explainer->method;
	const char *type = text_string(&name->type), *own = text_string(&name->type_arguments);
	struct method_name parts = image_name_parts(name);
	size_t bare = strcspn(type, "[");
	if (!name->known || name->resumes || !parts.signature ||
	    !is_same_name(parts.method, method->name.method) ||
	    strcspn(method->name.type, "[") != bare ||
	    strncmp(type, method->name.type, bare) != 0 ||
	    !same_text(bare_signature(&parts), bare_signature(&method->name)))
		return NULL;
	search->namesake = true;
	search->canonical |= all_canonical(type + bare + (type[bare] != 0)) && all_canonical(own);
	if (!same_text(type, method->name.type) ||
	    (method->type_arguments && !same_text(own, method->type_arguments)))
		return NULL;
	struct fixup_checks checks;
	TRY(image_read_checks(image, body->entry.fixups, &checks));
	search->checked |= memcmp(&checks, &(struct fixup_checks){0}, sizeof(checks)) != 0;
	search->ambiguous = *own && !method->type_arguments;
	search->body = body;
	search->image = image;
	return NULL;
}

struct clrtrace_error *file_find_body(struct explainer *explainer, const struct module_file *file,
				      uint32_t row, struct body_search *search)
{
	struct body_index *index = file->bodies;
	if (!index)
		return NULL;
	TRY(image_load_code(index->image));
	if (!index->next)
		TRY(fill_index(explainer, index));
	const uint64_t keys[] = {row, body_key(0, explainer->method->name.method)};
	for (size_t k = 0; k < COUNT_OF(keys); k++) {
		for (uint32_t i = idmap_get(&index->first, keys[k]); i != ID_NONE;
		     i = index->next[i]) {
			const struct image_body *body = &index->image->code->bodies.items[i];
			if (body->entry.component && body->entry.component != file->component)
				continue;
			TRY(image_name_body(index->image, body, &index->assemblies.source,
					    &explainer->name));
			TRY(compare_body(explainer, body, index->image, search));
		}
	}
	return NULL;
}

// ---- Types and methods ----

struct clrtrace_error *file_find_type(struct explainer *explainer, struct module_file *file,
				      const char *name, size_t size, uint32_t *row)
{
	struct text *text = &explainer->scratch;
	bool filled = file->types.count;
	for (uint32_t i = 1; !filled && metadata_has_row(file->metadata, TABLE_TYPE_DEF, i); i++) {
		text_cut(text, 0);
		if (spell_type(text, file->metadata, token_make(TABLE_TYPE_DEF, i)))
			TRY(idmap_put(&file->types, hash_bytes(text_string(text), text->size), i));
	}
	uint32_t found = idmap_get(&file->types, hash_bytes(name, size));
	*row = found == ID_NONE ? 0 : found;
	return text_check(text);
}

static const char *name_in_row(const struct metadata *metadata, uint32_t row)
{
	return metadata_string(metadata, TABLE_METHOD_DEF, row, METHOD_DEF_NAME);
}

struct clrtrace_error *file_find_method(struct explainer *explainer, struct module_file *file,
					uint32_t *row)
{
	const struct method *method = explainer->method;
	const struct metadata *metadata = file->metadata;
	*row = 0;
	if (!file->image || !method->name.type || !method->name.method || !method->name.signature)
		return NULL;
	*row = token_table(method->token) == TABLE_METHOD_DEF ? token_row(method->token) : 0;
	if (*row) {
		*row = is_same_name(name_in_row(metadata, *row), method->name.method) ? *row : 0;
		return NULL;
	}
	// A perf map has only the name.
	uint32_t type;
	TRY(file_find_type(explainer, file, method->name.type, strcspn(method->name.type, "["),
			   &type));
	for (uint32_t i = metadata_cell(metadata, TABLE_TYPE_DEF, type, TYPE_DEF_METHODS);
	     type && !*row && method_owner(metadata, i) == token_make(TABLE_TYPE_DEF, type); i++) {
		if (!is_same_name(name_in_row(metadata, i), method->name.method))
			continue;
		TRY(image_name_token(metadata, token_make(TABLE_METHOD_DEF, i), &explainer->name));
		struct method_name parts = image_name_parts(&explainer->name);
		if (explainer->name.known &&
		    same_text(bare_signature(&parts), bare_signature(&method->name)))
			*row = i;
	}
	return NULL;
}

// ---- Finding the files ----

struct module_search {
	struct explainer *explainer;
	struct module_file *file;
};

static bool names_contradict(const struct process *process, const struct module *module,
			     const struct metadata *metadata)
{
	vec_each(item, &process->methods) {
		const struct method *method = *item;
		if (method->module == module && !method->dynamic && method->name.method &&
		    token_table(method->token) == TABLE_METHOD_DEF && token_row(method->token) &&
		    !is_same_name(method->name.method,
				  name_in_row(metadata, token_row(method->token))))
			return true;
	}
	return false;
}

// Whether both are in installed copies of one version of a shared framework.
static bool is_same_framework(const char *ran, const char *found)
{
	const char *a = strstr(ran, "/shared/Microsoft."), *b = strstr(found, "/shared/Microsoft.");
	return a && b && same_text(a, b);
}

static struct clrtrace_error *try_module(void *context, struct file **opened)
{
	struct module_search *search = context;
	struct explainer *explainer = search->explainer;
	const struct module *module = search->file->module;
	struct image *image;
	image_cache_trim(explainer->cache);
	TRY(image_cache_open(explainer->cache, *opened, &image));
	enum identity_match match = image_match_identity(image, &module->identity);
	bool placed = same_text(module->image.file, image->file->name);
	bool guessed = finder_in_fallback(explainer->cache->finder) && !placed;
	bool precompiled = image->kind == IMAGE_PLAIN || image->kind == IMAGE_COMPONENT;
	if (match == MATCH_OTHER_BUILD || (match == MATCH_UNKNOWN && guessed) ||
	    !image->metadata_range.size || (module->ready_to_run && !precompiled))
		return NULL;
	const struct metadata *metadata;
	TRY(image_verify(image));
	TRY(image_metadata(image, &metadata));
	if (match == MATCH_UNKNOWN && names_contradict(explainer->process, module, metadata))
		return NULL;
	image_cache_pin(explainer->cache, image);
	search->file->image = image;
	search->file->metadata = metadata;
	search->file->guessed = guessed && match != MATCH_SAME_CODE &&
				!is_same_framework(module->path, image->file->name);
	file_close(TAKE(*opened));
	return NULL;
}

static struct clrtrace_error *try_composite(void *context, struct file **opened)
{
	struct module_search *search = context;
	struct module_file *file = search->file;
	struct image *image;
	TRY(image_cache_open(search->explainer->cache, *opened, &image));
	if (image->kind != IMAGE_COMPOSITE)
		return NULL;
	struct guid listed, own = assembly_mvid(file->metadata);
	uint32_t component;
	TRY(image_find_component(image, assembly_name(file->metadata), &component));
	TRY(image_manifest_mvid(image, component, &listed));
	if (!component || (guid_known(&listed) && !guid_equal(&listed, &own)))
		return NULL;
	TRY(image_verify(image));
	file->component = component;
	file_close(TAKE(*opened));
	return attach_bodies(search->explainer, file, image);
}

static struct clrtrace_error *find_file(struct explainer *explainer, struct module_file *file)
{
	struct finder *finder = explainer->cache->finder;
	struct module_search search = {explainer, file};
	const char *path = file->module->path;
	if (!finder || !path || file->module->dynamic)
		return NULL;
	// A later publish may have put another precompilation of the same IL at the path.
	TRY(finder_search_given(finder, path, try_module, &search));
	if (!file->image)
		TRY(finder_search(finder, explainer->process, path, try_module, &search));
	if (!file->image || file->guessed)
		return NULL;
	if (file->image->kind == IMAGE_PLAIN)
		return attach_bodies(explainer, file, file->image);
	if (file->image->kind != IMAGE_COMPONENT)
		return NULL;
	SCOPED(text_deinit) struct text owner = {0};
	text_add_sibling(&owner, path, file->image->owner);
	TRY(text_check(&owner));
	TRY(finder_search_given(finder, owner.bytes, try_composite, &search));
	if (file->bodies)
		return NULL;
	return finder_search(finder, explainer->process, owner.bytes, try_composite, &search);
}

struct clrtrace_error *file_of_module(struct explainer *explainer, const struct module *module,
				      struct module_file **file)
{
	uint32_t position = idmap_get(&explainer->file_by_module, module->index);
	if (position != ID_NONE) {
		*file = explainer->files.items[position];
		return NULL;
	}
	TRY_ALLOC(*file = arena_new(&explainer->arena, struct module_file));
	(*file)->module = module;
	TRY(vec_push(&explainer->files, *file));
	TRY(idmap_put(&explainer->file_by_module, module->index,
		      (uint32_t)explainer->files.count - 1));
	return find_file(explainer, *file);
}
