#include "symbolize/search/finder.h"

#include "base/hash.h"
#include "base/text.h"
#include "os/path.h"
#include "symbolize/search/search_directory.h"

#include <strings.h>

struct finder {
	const struct trace *trace;
	const struct symbolize_options *options;
	bool trace_is_folder;
	struct pool keys;			    // of `directories`; a key's id is the index
	VEC(struct search_directory *) directories; // NULL where listing failed
	folder_entry_list packages;		    // in the NuGet cache
	bool packages_listed, in_fallback;
	struct arena arena;
	struct clrtrace_error *failure;
};

struct file_search {
	struct finder *finder;
	const char *name; // NULL for every .dll
	finder_visitor *visit;
	void *context;
	struct idmap offered; // one file may be reached by several paths
	struct text path;
	bool in_fallback, done;
};

static void search_deinit(struct file_search *search)
{
	idmap_deinit(&search->offered);
	text_deinit(&search->path);
}

struct clrtrace_error *finder_create(const struct trace *trace,
				     const struct symbolize_options *options,
				     struct finder **finder)
{
	for (size_t i = 0; i < options->image_count; i++) {
		if (!path_is_readable(options->images[i]))
			return error_errno(CLRTRACE_ERROR_INPUT, "--images %s", options->images[i]);
	}
	*finder = calloc(1, sizeof(**finder));
	TRY_ALLOC(*finder);
	(*finder)->trace = trace;
	(*finder)->options = options;
	(*finder)->trace_is_folder = trace && path_status(trace->path).kind == PATH_FOLDER;
	return NULL;
}

void finder_destroy(struct finder *finder)
{
	if (!finder)
		return;
	vec_each(directory, &finder->directories)
		directory_destroy(*directory);
	vec_free(&finder->directories);
	vec_free(&finder->packages);
	pool_deinit(&finder->keys);
	arena_deinit(&finder->arena);
	clrtrace_error_free(finder->failure);
	free(finder);
}

const struct clrtrace_error *finder_last_failure(const struct finder *finder)
{
	return finder->failure;
}

bool finder_in_fallback(const struct finder *finder)
{
	return finder->in_fallback;
}

// Keeps an error that is only about one candidate, and passes any other on.
static struct clrtrace_error *skip_on_error(struct file_search *search,
					    struct clrtrace_error *error)
{
	if (error && error_is_fatal(error))
		return error;
	error_keep(&search->finder->failure, error);
	return NULL;
}

static struct clrtrace_error *offer(struct file_search *search, struct file **file)
{
	search->finder->in_fallback = search->in_fallback;
	struct clrtrace_error *error = search->visit(search->context, file);
	search->done = !*file;
	return error;
}

static bool is_wanted(const struct file_search *search, const char *name)
{
	return search->name ? strcasecmp(name, search->name) == 0 : ends_with_nocase(name, ".dll");
}

static struct clrtrace_error *offer_item(struct file_search *search,
					 const struct directory_item *item)
{
	struct path_status status = directory_item_status(item);
	if (status.kind != PATH_FILE)
		return NULL;
	uint64_t place = item->holder == HELD_BY_FOLDER	  ? 0
			 : item->holder == HELD_BY_BUNDLE ? item->bundle_member->offset
							  : (uintptr_t)item->package_member;
	uint64_t key =
		hash_bytes((uint64_t[]){status.device, status.inode, place}, 3 * sizeof(key));
	if (idmap_get(&search->offered, key) != ID_NONE)
		return NULL;
	TRY(idmap_put(&search->offered, key, 0));
	AUTO(file_close) struct file *file = NULL;
	TRY(directory_open(item, &file));
	return offer(search, &file);
}

static struct clrtrace_error *offer_items(struct file_search *search,
					  const directory_item_list *items)
{
	size_t i = search->name ? directory_seek(items, search->name) : 0;
	for (; i < items->count && !search->done; i++) {
		if (is_wanted(search, items->items[i].name))
			TRY(skip_on_error(search, offer_item(search, &items->items[i])));
		else if (search->name)
			break;
	}
	return NULL;
}

// How much of a directory is searched.
enum search_scope {
	SCOPE_FOLDER = 'f',  // its own files, and the members of those
	SCOPE_TREE = 't',    // the same in every folder below it
	SCOPE_INSTALL = 'i', // every folder below it, but no members
	SCOPE_IN_ROOT = 'r', // as the first, but under the options' root
};

// `key` is the scope and then the path.
static struct clrtrace_error *get_directory(struct finder *finder, const char *key,
					    struct search_directory **directory)
{
	TRY(vec_reserve(&finder->directories, 1));
	const char *pooled = pool_add(&finder->keys, key);
	TRY_ALLOC(pooled);
	if (pool_id(pooled) == finder->directories.count)
		TRY(vec_push(&finder->directories, NULL));
	struct search_directory **kept = &finder->directories.items[pool_id(pooled)];
	const char *root = key[0] == SCOPE_IN_ROOT ? finder->options->root : NULL;
	if (!*kept)
		TRY(directory_create(root, key + 1, !root && key[0] != SCOPE_FOLDER, kept));
	*directory = *kept;
	return NULL;
}

static struct clrtrace_error *note_omissions(struct file_search *search,
					     const struct search_directory *directory)
{
	if (directory->damage)
		TRY(skip_on_error(search, error_new(directory->damage->code, "%s",
						    directory->damage->message)));
	if (directory->overfull)
		TRY(skip_on_error(search, error_new(CLRTRACE_ERROR_LIMIT,
						    "%s: only the first %d files were searched",
						    search->path.bytes + 1, DIRECTORY_ITEMS_MAX)));
	return NULL;
}

PRINTF_LIKE(3, 4)
static struct clrtrace_error *look_in(struct file_search *search, enum search_scope scope,
				      const char *format, ...)
{
	if (search->done)
		return NULL;
	va_list arguments;
	va_start(arguments, format);
	text_cut(&search->path, 0);
	text_add_char(&search->path, (char)scope);
	text_vprintf(&search->path, format, arguments);
	va_end(arguments);
	TRY(text_check(&search->path));

	struct search_directory *directory = NULL;
	TRY(get_directory(search->finder, search->path.bytes, &directory));
	TRY_ALLOC(directory);
	TRY(offer_items(search, &directory->files));
	// Members are assemblies and their symbols, so nothing else is worth opening a folder's
	// programs for.
	bool may_be_member = directory->is_file || !search->name ||
			     ends_with_nocase(search->name, ".dll") ||
			     ends_with_nocase(search->name, ".pdb");
	if (search->done || scope == SCOPE_INSTALL || !may_be_member)
		return NULL;
	TRY(directory_list_members(directory));
	TRY(offer_items(search, &directory->members));
	// A folder that merely lies near may hold broken files that have nothing to do with this.
	return scope == SCOPE_TREE ? note_omissions(search, directory) : NULL;
}

static struct clrtrace_error *look_beside(struct file_search *search, const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? look_in(search, SCOPE_FOLDER, "%.*s", (int)(slash + 1 - path), path)
		     : look_in(search, SCOPE_FOLDER, ".");
}

static struct clrtrace_error *look_with_trace(struct file_search *search)
{
	const struct trace *trace = search->finder->trace;
	for (size_t i = 0; trace && i < trace->attachments.count && !search->done; i++) {
		const struct file *kept = trace->attachments.items[i];
		const char *name = path_base(kept->name), *colon = strrchr(name, ':');
		if (!is_wanted(search, colon ? colon + 1 : name))
			continue;
		AUTO(file_close) struct file *file = NULL;
		TRY(file_slice(kept, 0, kept->size, kept->name, &file));
		TRY(skip_on_error(search, offer(search, &file)));
	}
	return trace && search->finder->trace_is_folder
		       ? look_in(search, SCOPE_TREE, "%s", trace->path)
		       : NULL;
}

static struct clrtrace_error *look_at_path(struct file_search *search, const char *path)
{
	// A Windows path means nothing here, and a relative one only if the user typed it.
	if (search->done || (path[0] != '/' && search->finder->trace))
		return NULL;
	const char *root = search->finder->options->root;
	if (root) {
		TRY(skip_on_error(search, offer_item(search, &(struct directory_item){
								     .path = path, .root = root})));
		TRY(look_in(search, SCOPE_IN_ROOT, "%.*s", (int)(path_base(path) - path), path));
	}
	if (!search->done)
		TRY(skip_on_error(search,
				  offer_item(search, &(struct directory_item){.path = path})));
	// The folder may hold it in other letter case, or in the bundle that it was loaded from.
	return look_beside(search, path);
}

static struct clrtrace_error *look_near_trace(struct file_search *search)
{
	const struct trace *trace = search->finder->trace;
	if (!trace || search->finder->trace_is_folder || strcmp(trace->path, "-") == 0)
		return NULL;
	TRY(look_beside(search, trace->path));
	// Where PerfView leaves symbols.
	TRY(look_in(search, SCOPE_INSTALL, "%s.NGENPDB", trace->path));
	return look_in(search, SCOPE_INSTALL, "%.*ssymbols",
		       (int)(path_base(trace->path) - trace->path), trace->path);
}

static struct clrtrace_error *look_in_options(struct file_search *search)
{
	const struct symbolize_options *options = search->finder->options;
	for (size_t i = 0; i < options->image_count; i++)
		TRY(look_in(search, SCOPE_TREE, "%s", options->images[i]));
	return NULL;
}

static const char *environment_value(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}

static struct clrtrace_error *look_in_installs(struct file_search *search)
{
	static const struct {
		const char *variable, *path; // the latter is below the former, if there is one
	} roots[] = {
		{"DOTNET_ROOT", ""},
		{"DOTNET_ROOT_X64", ""},
		{"DOTNET_ROOT_ARM64", ""},
		{NULL, "/usr/share/dotnet"},
		{NULL, "/usr/lib/dotnet"},
		{NULL, "/usr/lib64/dotnet"},
		{NULL, "/usr/local/share/dotnet"},
		{NULL, "/opt/dotnet"},
		{NULL, "/snap/dotnet-sdk/current"},
		{"HOME", "/.dotnet"},
		{"CONDA_PREFIX", "/lib/dotnet"},
	};
	for (size_t i = 0; i < COUNT_OF(roots); i++) {
		const char *above = roots[i].variable ? environment_value(roots[i].variable) : "";
		if (above)
			TRY(look_in(search, SCOPE_INSTALL, "%s%s/shared", above, roots[i].path));
	}
	return NULL;
}

// A cache can be huge, so only runtime packs and the package that is named as the file are listed.
static bool may_hold(const char *package, const char *name)
{
	size_t length = strlen(package);
	return strstr(package, ".app.runtime.") || starts_with(package, "runtime.") ||
	       (strncasecmp(package, name, length) == 0 && name[length] == '.');
}

static struct clrtrace_error *look_in_nuget_cache(struct file_search *search)
{
	struct finder *finder = search->finder;
	SCOPED(text_deinit) struct text cache = {0};
	if (environment_value("NUGET_PACKAGES"))
		text_add(&cache, environment_value("NUGET_PACKAGES"));
	else if (environment_value("HOME"))
		text_printf(&cache, "%s/.nuget/packages", environment_value("HOME"));
	if (search->done || cache.failed || !cache.size)
		return text_check(&cache);
	if (!finder->packages_listed)
		TRY(folder_list(cache.bytes, DIRECTORY_ITEMS_MAX, &finder->arena,
				&finder->packages));
	finder->packages_listed = true;
	vec_each(package, &finder->packages) {
		if (may_hold(package->name, search->name))
			TRY(look_in(search, SCOPE_INSTALL, "%s", package->path));
	}
	return NULL;
}

static struct file_search begin(struct finder *finder, const char *name, finder_visitor *visit,
				void *context)
{
	clrtrace_error_free(TAKE(finder->failure));
	return (struct file_search){
		.finder = finder, .name = name, .visit = visit, .context = context};
}

struct clrtrace_error *finder_search(struct finder *finder, const struct process *process,
				     const char *path, finder_visitor *visit, void *context)
{
	SCOPED(search_deinit)
	struct file_search search = begin(finder, path_base(path), visit, context);
	TRY(look_with_trace(&search));
	if (finder->options->no_images)
		return NULL;
	TRY(look_at_path(&search, path));
	TRY(look_near_trace(&search));
	TRY(look_in_options(&search));
	if (!process || !process->runtime.present)
		return NULL;
	search.in_fallback = true;
	TRY(look_in_installs(&search));
	return look_in_nuget_cache(&search);
}

struct clrtrace_error *finder_search_given(struct finder *finder, const char *path,
					   finder_visitor *visit, void *context)
{
	SCOPED(search_deinit)
	struct file_search search = begin(finder, path_base(path), visit, context);
	return finder->options->no_images ? NULL : look_in_options(&search);
}

struct clrtrace_error *finder_search_all(struct finder *finder, const struct process *process,
					 finder_visitor *visit, void *context)
{
	SCOPED(search_deinit) struct file_search search = begin(finder, NULL, visit, context);
	const char *runtime = process->runtime.library_path;
	TRY(look_with_trace(&search));
	if (finder->options->no_images)
		return NULL;
	TRY(look_in_options(&search));
	return runtime && runtime[0] == '/' ? look_beside(&search, runtime) : NULL;
}
