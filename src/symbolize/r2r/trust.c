#include "symbolize/r2r/trust.h"

#include <ctype.h>

bool events_contradict(const struct r2r_resolver *resolver, const struct placement *placement)
{
	const struct module *module = placement->candidate->module;
	if (!module || !placement->metadata)
		return false;
	vec_each(item, &resolver->process->methods) {
		const struct method *method = *item;
		uint32_t row = token_row(method->token);
		if (method->module == module && !method->dynamic && method->name.method && row &&
		    token_table(method->token) == TABLE_METHOD_DEF &&
		    !same_text(method->name.method,
			       metadata_string(placement->metadata, TABLE_METHOD_DEF, row,
					       METHOD_DEF_NAME)))
			return true;
	}
	return false;
}

// The name of the file's folder with its slash, if that is a version, as in a .NET install.
static struct cursor version_folder(const char *path)
{
	const char *end = path_base(path), *start = end > path ? end - 1 : end;
	while (start > path && start[-1] != '/')
		start--;
	bool is_version = isdigit((uint8_t)*start) && memchr(start, '.', (size_t)(end - start));
	return cursor_over(start, is_version ? (size_t)(end - start) : 0, 0);
}

bool runs_in_padding(const struct r2r_resolver *resolver, const struct placement *placement)
{
	const struct image *image = placement->image;
	uint64_t start = code_start(image, placement->base), end = code_end(image, placement->base);
	each_unresolved_in(unresolved, resolver, start, end) {
		const struct observed_address *seen = unresolved->seen;
		if (span_holds(placement->live, seen->last_ns) &&
		    image_locate(image, seen->address - placement->base).part == PART_NONE)
			return true;
	}
	return false;
}

bool is_of_another_version(const struct placement *placement)
{
	struct cursor recorded = version_folder(placement->path);
	struct cursor found = version_folder(placement->image->file->name);
	return cursor_left(&recorded) && cursor_left(&found) &&
	       !cursor_accept(&found, recorded.at, cursor_left(&recorded));
}

static bool has_foreign_neighbour(const struct r2r_resolver *resolver,
				  const struct placement *placement)
{
	vec_each(candidate, &resolver->candidates) {
		if ((*candidate)->failure == FAILURE_MISMATCH &&
		    lie_together((*candidate)->path, placement->path))
			return true;
	}
	return false;
}

struct clrtrace_error *drop_doubtful(struct r2r_resolver *resolver)
{
	for (size_t i = resolver->placed.count; i--;) {
		const struct placement *placement = resolver->placed.items[i];
		if (!is_by_name_only(placement) || !has_foreign_neighbour(resolver, placement))
			continue;
		const char *cause =
			arena_printf(&resolver->arena, "%s lies among files of another build",
				     placement->image->file->name);
		TRY_ALLOC(cause);
		TRY(candidate_fail(resolver, placement->candidate, FAILURE_MISMATCH, cause));
		resolver_unplace(resolver, i);
	}
	return NULL;
}
