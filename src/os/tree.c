#include "os/tree.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>

struct listing {
	struct dirent **entries;
	int count;
};

static void listing_deinit(struct listing *listing)
{
	for (int i = 0; i < listing->count; i++)
		free(listing->entries[i]);
	free(listing->entries);
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int is_content(const struct dirent *entry)
{
	return !same_text(entry->d_name, ".") && !same_text(entry->d_name, "..");
}

static struct clrtrace_error *walk(struct tree_entry entry, tree_visitor *visit, void *context)
{
	TRY(interrupt_check());
	if ((entry.depth ? lstat : stat)(entry.path, &entry.status) != 0)
		entry.problem = errno;
	TRY(visit(context, &entry));
	if (entry.skip || !S_ISDIR(entry.status.st_mode))
		return NULL;

	SCOPED(listing_deinit) struct listing listing = {0};
	listing.count = scandir(entry.path, &listing.entries, is_content, by_name);
	if (listing.count < 0) {
		entry.problem = errno;
		return errno == ENOMEM ? error_no_memory() : visit(context, &entry);
	}
	SCOPED(text_deinit) struct text path = {0};
	for (int i = 0; i < listing.count; i++) {
		const char *name = listing.entries[i]->d_name;
		text_cut(&path, 0);
		text_printf(&path, "%s%s%s", entry.path,
			    ends_with_nocase(entry.path, "/") ? "" : "/", name);
		TRY(text_check(&path));
		TRY(walk((struct tree_entry){.path = path.bytes,
					     .name = name,
					     .depth = entry.depth + 1},
			 visit, context));
	}
	return NULL;
}

struct clrtrace_error *tree_walk(const char *root, tree_visitor *visit, void *context)
{
	return walk((struct tree_entry){.path = root, .name = path_base(root)}, visit, context);
}
