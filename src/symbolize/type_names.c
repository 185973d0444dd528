// Completes the names of nested types from the metadata of their assemblies, where no event spells
// them whole. An assembly that is not found only leaves some methods without type arguments.
#include "model/types.h"
#include "parsers/metadata/signature.h"
#include "symbolize/r2r/image_cache.h"
#include "symbolize/search/finder.h"

typedef VEC(const struct runtime_type *) unnamed_type_list;

// The types of one module.
struct type_search {
	struct trace *trace;
	const struct runtime_type *const *types;
	size_t count;
};

static struct clrtrace_error *name_from_file(void *context, struct file **file)
{
	const struct type_search *search = context;
	AUTO(image_close) struct image *image = NULL;
	TRY(image_open(*file, &image));
	// Row numbers mean something else in every build.
	if (image_match_identity(image, &search->types[0]->module->identity) < MATCH_SAME_IL ||
	    !image->metadata_range.size)
		return NULL;
	const struct metadata *metadata;
	TRY(image_metadata(image, &metadata));
	SCOPED(text_deinit) struct text name = {0};
	for (size_t i = 0; i < search->count; i++) {
		text_cut(&name, 0);
		if (spell_type(&name, metadata, search->types[i]->token))
			TRY(type_take_name(search->trace, search->types[i], text_string(&name)));
	}
	image_close(TAKE(image));
	file_close(TAKE(*file));
	return text_check(&name);
}

static int compare_by_module(const void *first, const void *second)
{
	const struct runtime_type *a = *(const struct runtime_type *const *)first;
	const struct runtime_type *b = *(const struct runtime_type *const *)second;
	ORDER_BY(a->module->index, b->module->index);
	return COMPARE(a->token, b->token);
}

static struct clrtrace_error *name_types(struct symbolizer *symbolizer,
					 const struct process *process)
{
	AUTO_VEC unnamed_type_list types = {0};
	vec_each(type, &process->types) {
		if (!(*type)->name && (*type)->own_name && (*type)->module && (*type)->module->path)
			TRY(vec_push(&types, *type));
	}
	vec_sort(&types, compare_by_module);
	for (size_t first = 0, end = 0; first < types.count; first = end) {
		const struct module *module = types.items[first]->module;
		while (end < types.count && types.items[end]->module == module)
			end++;
		struct type_search search = {symbolizer->trace, &types.items[first], end - first};
		TRY(finder_search(symbolizer->finder, process, module->path, name_from_file,
				  &search));
	}
	return types.count ? process_spell_type_arguments(symbolizer->trace, process) : NULL;
}

struct clrtrace_error *symbolize_type_names(struct symbolizer *symbolizer)
{
	vec_each(process, &symbolizer->trace->processes)
		TRY(symbolizer->finder ? name_types(symbolizer, *process) : NULL);
	return NULL;
}
