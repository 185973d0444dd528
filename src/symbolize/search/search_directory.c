#include "symbolize/search/search_directory.h"

#include "base/hash.h"
#include "base/idmap.h"
#include "base/limits.h"
#include "base/text.h"
#include "os/proc.h"
#include "parsers/pe/package.h"

#include <strings.h>

static int compare_items(const void *left, const void *right)
{
	const struct directory_item *a = left, *b = right;
	int order = strcasecmp(a->name, b->name);
	if (!order)
		order = strcmp(a->path, b->path);
	if (order || a->holder == HELD_BY_FOLDER)
		return order;
	return a->holder == HELD_BY_PACKAGE
		       ? strcmp(a->package_member, b->package_member)
		       : COMPARE(a->bundle_member->offset, b->bundle_member->offset);
}

static struct clrtrace_error *add_item(struct search_directory *directory,
				       directory_item_list *items, struct directory_item item)
{
	item.root = directory->root;
	directory->overfull |= items->count >= DIRECTORY_ITEMS_MAX;
	return items->count < DIRECTORY_ITEMS_MAX ? vec_push(items, item) : NULL;
}

static struct clrtrace_error *add_file(struct search_directory *directory, const char *path)
{
	return add_item(directory, &directory->files,
			(struct directory_item){.name = path_base(path), .path = path});
}

struct directory_walk {
	struct search_directory *directory;
	struct idmap folders_seen; // links can form cycles
};

// `path` lives in the directory's arena. `levels` counts the levels of folders that may still be
// entered.
static struct clrtrace_error *add_path(struct directory_walk *listing, const char *path,
				       unsigned levels)
{
	struct search_directory *directory = listing->directory;
	SCOPED(rooted_path_deinit)
	struct rooted_path found = rooted_path_resolve(directory->root, path);
	struct path_status status = path_status(found.path.text);
	if (status.kind == PATH_FILE)
		return add_file(directory, path);
	uint64_t key = hash_bytes((uint64_t[]){status.device, status.inode}, 2 * sizeof(key));
	if (!levels || status.kind != PATH_FOLDER ||
	    idmap_get(&listing->folders_seen, key) != ID_NONE)
		return NULL;
	TRY(idmap_put(&listing->folders_seen, key, 0));
	directory->overfull |= listing->folders_seen.count > DIRECTORY_ITEMS_MAX;

	AUTO_VEC folder_entry_list entries = {0};
	TRY(folder_list(found.path.text, DIRECTORY_ITEMS_MAX, &directory->arena, &entries));
	for (size_t i = 0; i < entries.count && !directory->overfull; i++) {
		const char *inner = entries.items[i].path;
		if (directory->root)
			TRY_ALLOC(inner = arena_printf(&directory->arena, "%s%s%s", path,
						       ends_with_nocase(path, "/") ? "" : "/",
						       entries.items[i].name));
		TRY(entries.items[i].is_file ? add_file(directory, inner)
					     : add_path(listing, inner, levels - 1));
	}
	return NULL;
}

struct clrtrace_error *directory_create(const char *root, const char *path, bool deep,
					struct search_directory **directory)
{
	AUTO(directory_destroy) struct search_directory *created = calloc(1, sizeof(*created));
	TRY_ALLOC(created);
	created->root = root;
	path = arena_string(&created->arena, path);
	TRY_ALLOC(path);
	struct directory_walk listing = {.directory = created};
	struct clrtrace_error *error = add_path(&listing, path, deep ? LIMIT_FOLDER_DEPTH : 1);
	created->is_file = !listing.folders_seen.count;
	idmap_deinit(&listing.folders_seen);
	TRY(error);
	vec_sort(&created->files, compare_items);
	*directory = TAKE(created);
	return NULL;
}

void directory_destroy(struct search_directory *directory)
{
	if (!directory)
		return;
	vec_free(&directory->files);
	vec_free(&directory->members);
	clrtrace_error_free(directory->damage);
	arena_deinit(&directory->arena);
	free(directory);
}

struct path_status directory_item_status(const struct directory_item *item)
{
	SCOPED(rooted_path_deinit)
	struct rooted_path found = rooted_path_resolve(item->root, item->path);
	return path_status(found.path.text);
}

// Its name includes the root, as the host may have another file at the same path.
static struct clrtrace_error *open_on_disk(const char *root, const char *path, struct file **file)
{
	if (!root)
		return file_open(path, file);
	SCOPED(rooted_path_deinit) struct rooted_path found = rooted_path_resolve(root, path);
	AUTO(file_close) struct file *opened = NULL;
	TRY(file_open(found.path.text, &opened));
	return file_slice(opened, 0, opened->size, path_printf("%s%s", root, path).text, file);
}

struct member_listing {
	struct search_directory *directory;
	const char *path;
};

static struct clrtrace_error *add_package_member(void *context, const char *path)
{
	const struct member_listing *holding = context;
	struct search_directory *directory = holding->directory;
	path = arena_string(&directory->arena, path);
	TRY_ALLOC(path);
	return add_item(directory, &directory->members,
			(struct directory_item){path_base(path), holding->path, HELD_BY_PACKAGE,
						.package_member = path});
}

static struct clrtrace_error *add_members(struct search_directory *directory, const char *path)
{
	AUTO(file_close) struct file *file = NULL;
	bool is_package;
	TRY(open_on_disk(directory->root, path, &file));
	TRY(package_detect(file, &is_package));
	if (is_package)
		return package_list(file, add_package_member,
				    &(struct member_listing){directory, path});

	struct bundle bundle;
	TRY(bundle_read(file, &directory->arena, &bundle));
	for (size_t i = 0; i < bundle.count; i++) {
		const struct bundle_member *member = &bundle.members[i];
		TRY(add_item(directory, &directory->members,
			     (struct directory_item){path_base(member->path), path, HELD_BY_BUNDLE,
						     .bundle_member = member}));
	}
	return NULL;
}

// Copying a program from another system often loses its mode, so a bare name counts too.
static bool may_be_program(const struct directory_item *item)
{
	static const char *const libraries[] = {".dll", ".so", ".dylib", ".pdb", ".json", ".xml"};
	for (size_t i = 0; i < COUNT_OF(libraries); i++) {
		if (ends_with_nocase(item->name, libraries[i]))
			return false;
	}
	return ends_with_nocase(item->name, ".exe") || !strchr(item->name, '.') ||
	       (!strstr(item->name, ".so.") && directory_item_status(item).executable);
}

struct clrtrace_error *directory_list_members(struct search_directory *directory)
{
	if (directory->members_listed)
		return NULL;
	directory->members_listed = true;
	size_t executables = 0;
	vec_each(item, &directory->files) {
		if (!directory->is_file && !ends_with_nocase(item->name, ".nupkg")) {
			if (executables == DIRECTORY_EXECUTABLES_MAX || !may_be_program(item))
				continue;
			executables++;
		}
		struct clrtrace_error *error = add_members(directory, item->path);
		if (error && error_is_fatal(error))
			return error;
		error_keep(&directory->damage, error);
	}
	vec_sort(&directory->members, compare_items);
	return NULL;
}

size_t directory_seek(const directory_item_list *items, const char *name)
{
	return vec_partition(items, item, strcasecmp(item->name, name) < 0);
}

struct clrtrace_error *directory_open(const struct directory_item *item, struct file **file)
{
	if (item->holder == HELD_BY_FOLDER)
		return open_on_disk(item->root, item->path, file);
	AUTO(file_close) struct file *holder = NULL;
	TRY(open_on_disk(item->root, item->path, &holder));
	return item->holder == HELD_BY_BUNDLE
		       ? bundle_open_member(holder, item->bundle_member, file)
		       : package_open_member(holder, item->package_member, file);
}
