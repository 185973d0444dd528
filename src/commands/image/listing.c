#include "commands/image/image.h"

#include "os/path.h"
#include "parsers/r2r/image.h"
#include "profile/method_pattern.h"
#include "symbolize/search/search_directory.h"

#include <strings.h>

static const char *member_path(const struct directory_item *item)
{
	return item->holder == HELD_BY_BUNDLE ? item->bundle_member->path : item->package_member;
}

// `member` is a path in the holder, or a bare name. If it is NULL, a holder is refused with a hint.
static struct clrtrace_error *open_member(const char *holder, const char *member,
					  struct file **file)
{
	AUTO(directory_destroy) struct search_directory *directory = NULL;
	TRY(directory_create(NULL, holder, false, &directory));
	if (directory->is_file)
		TRY(directory_list_members(directory));
	if (directory->damage)
		return error_new(directory->damage->code, "%s", directory->damage->message);
	vec_each(item, &directory->members) {
		if (!member && ends_with_nocase(item->name, ".dll"))
			return error_new(CLRTRACE_ERROR_USAGE,
					 "%s: holds several files; name one, as in %s:%s", holder,
					 holder, item->name);
		if (member &&
		    (!strcasecmp(member, item->name) || !strcmp(member, member_path(item))))
			return directory_open(item, file);
	}
	return member ? error_new(CLRTRACE_ERROR_INPUT, "%s: holds no %s", holder, member) : NULL;
}

static struct clrtrace_error *open_image(struct image_listing *listing)
{
	const char *path = listing->query->path, *colon = strrchr(path, ':');
	AUTO(file_close) struct file *file = NULL;
	listing->assemblies.path = path;
	if (colon && !path_exists(path)) {
		path = arena_copy(&listing->arena, path, (size_t)(colon - path));
		TRY_ALLOC(path);
		if (path_exists(path)) {
			listing->assemblies.path = path;
			TRY(open_member(path, colon + 1, &file));
		}
	}
	if (!file)
		TRY(file_open(listing->query->path, &file));
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = image_cache_open(&listing->cache, file, &listing->image);
	if (!error && listing->image->kind != IMAGE_NATIVE)
		return NULL;
	TRY(open_member(listing->query->path, NULL, NULL));
	return error ? TAKE(error)
		     : error_new(CLRTRACE_ERROR_INPUT, "%s: not a .NET assembly", file->name);
}

static struct clrtrace_error *describe(struct image_listing *listing)
{
	struct image *image = listing->image;
	vec_each(pdb, &image->pe->pdbs)
		listing->pdb = pdb; // a PDB for the native code comes first
	if (image->kind != IMAGE_COMPOSITE) {
		const struct metadata *metadata;
		TRY(image_metadata(image, &metadata));
		listing->assembly = assembly_name(metadata);
		listing->mvid = assembly_mvid(metadata);
		return NULL;
	}
	for (uint32_t index = 1;; index++) {
		const char *name;
		TRY(image_component_name(image, index, &name));
		if (!*name)
			return NULL;
		TRY(vec_push(&listing->components, name));
	}
}

static struct clrtrace_error *keep_names(struct arena *arena, const struct image_name *name,
					 struct image_method *method)
{
	const struct {
		const struct text *from;
		const char **to;
	} texts[] = {{&name->type, &method->name.type},
		     {&name->method, &method->name.method},
		     {&name->signature, &method->name.signature},
		     {&name->type_arguments, &method->type_arguments},
		     {&name->assembly, &method->assembly}};
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		if (texts[i].from->size)
			TRY_ALLOC(*texts[i].to = arena_string(arena, texts[i].from->bytes));
	}
	method->token = name->token;
	SCOPED(text_deinit) struct text full = {0};
	text_add_full_name(&full, &method->name);
	method->full_name = full.failed ? NULL : arena_string(arena, text_string(&full));
	TRY_ALLOC(method->full_name);
	return NULL;
}

// The hot functions after the first. Which cold ones are funclets, the image does not say.
static uint32_t count_funclets(const struct image_code *code, const struct image_body *body)
{
	uint32_t next = body->function + 1;
	while (next < code->functions.count &&
	       pe_range_holds(body->hot, code->functions.items[next].begin))
		next++;
	return next - body->function - 1;
}

static struct clrtrace_error *list_body(struct image_listing *listing,
					const struct image_body *body, enum pattern_reading reading,
					struct image_name *name)
{
	struct image_method method = {body, .funclets = count_funclets(listing->image->code, body)};
	TRY(image_name_body(listing->image, body, &listing->assemblies.source, name));
	if (name->known && image_name_is_thunk(name))
		text_add(&name->method, THUNK_SUFFIX);
	if (name->known)
		TRY(keep_names(&listing->arena, name, &method));
	listing->any_unnamed |= !name->known;
	struct spelled_method spelled = {method.full_name, method.name, method.type_arguments,
					 NULL};
	if (!spelled_method_matches(listing->query->method, reading, &spelled) ||
	    !pattern_matches(listing->query->module, method.assembly))
		return NULL;
	listing->unnamed += !name->known;
	return vec_push(&listing->methods, method);
}

static struct clrtrace_error *list_in_reading(struct image_listing *listing,
					      enum pattern_reading reading)
{
	const struct image_query *query = listing->query;
	struct image *image = listing->image;
	SCOPED(image_name_deinit) struct image_name name = {0};
	if (query->has_rva) {
		listing->location = image_locate(image, query->rva);
		return listing->location.body
			       ? list_body(listing, listing->location.body, reading, &name)
			       : NULL;
	}
	for (size_t i = 0; i < image->code->bodies.count && listing->methods.count < query->top;
	     i++) {
		TRY(list_body(listing, &image->code->bodies.items[i], reading, &name));
		TRY(interrupt_check());
	}
	return NULL;
}

static struct clrtrace_error *list_methods(struct image_listing *listing)
{
	const struct image_query *query = listing->query;
	TRY(image_load_code(listing->image));
	enum pattern_reading readings = query->method ? READING_COUNT : 1;
	for (enum pattern_reading reading = 0; reading < readings && !listing->methods.count;
	     reading++)
		TRY(list_in_reading(listing, reading));
	TRY(pattern_check(query->method));
	return pattern_check(query->module);
}

struct clrtrace_error *image_listing_init(struct image_listing *listing,
					  const struct image_query *query)
{
	listing->query = query;
	TRY(finder_create(NULL, &query->search, &listing->cache.finder));
	TRY(open_image(listing));
	listing->assemblies.cache = &listing->cache;
	listing->assemblies.image = listing->image;
	assemblies_init(&listing->assemblies);
	TRY(describe(listing));
	listing->damage = image_verify(listing->image);
	if (listing->damage && error_is_fatal(listing->damage))
		return TAKE(listing->damage);
	return image_has_code(listing->image) ? list_methods(listing) : NULL;
}

void image_listing_deinit(struct image_listing *listing)
{
	clrtrace_error_free(listing->damage);
	assemblies_deinit(&listing->assemblies);
	image_cache_deinit(&listing->cache);
	finder_destroy(listing->cache.finder);
	vec_free(&listing->components);
	vec_free(&listing->methods);
	arena_deinit(&listing->arena);
}
