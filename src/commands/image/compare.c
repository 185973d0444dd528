// How the code of two images differs.
#include "commands/image/code.h"
#include "render/listing_diff.h"
#include "render/names.h"

typedef VEC(const struct image_method *) image_method_list;

static int method_order(const struct image_method *a, const struct image_method *b)
{
	ORDER_BY(compare_text(a->full_name, b->full_name), 0);
	ORDER_BY(compare_text(a->name.signature, b->name.signature), 0);
	ORDER_BY(compare_text(a->type_arguments, b->type_arguments), 0);
	return compare_text(a->assembly, b->assembly);
}

static int compare_image_methods(const void *first, const void *second)
{
	return method_order(*(const struct image_method *const *)first,
			    *(const struct image_method *const *)second);
}

static struct clrtrace_error *sort_by_name(const struct image_listing *listing,
					   image_method_list *sorted)
{
	vec_each(method, &listing->methods) {
		if (method->full_name && !method->body->shared)
			TRY(vec_push(sorted, method));
	}
	vec_sort(sorted, compare_image_methods);
	return NULL;
}

struct namesakes {
	const struct image_method *first;
	size_t count;
};

static struct namesakes find_namesakes(const image_method_list *sorted,
				       const struct image_method *method)
{
	size_t first = vec_partition(sorted, item, method_order(*item, method) < 0);
	size_t end = vec_partition(sorted, item, method_order(*item, method) <= 0);
	return (struct namesakes){end > first ? sorted->items[first] : NULL, end - first};
}

static struct clrtrace_error *list_code(const struct image_listing *image,
					const struct image_method *method, struct arena *arena,
					struct code_listing *listing)
{
	SCOPED(image_method_code_deinit) struct image_method_code code = {0};
	TRY(image_method_code_init(&code, image, method));
	return code.error ? NULL
			  : code_listing_init(listing, &code.machine, &code.disassembly,
					      code.callees, CODE_FROM_IMAGE, arena);
}

static struct clrtrace_error *compare_pair(struct image_comparison *comparison,
					   struct image_pair *pair)
{
	SCOPED(arena_deinit) struct arena scratch = {0};
	struct code_listing base = {0}, compare = {0};
	TRY(list_code(comparison->base, pair->base, &scratch, &base));
	TRY(list_code(comparison->compare, pair->compare, &scratch, &compare));
	if (!base.items || !compare.items)
		return NULL;
	struct listing_diff diff;
	TRY(listing_diff_init(&diff, &base, &compare, &scratch));
	if (diff.count == base.count && diff.count == compare.count) {
		struct code_fingerprint was, now;
		TRY(code_listing_fingerprint(&base, &was));
		TRY(code_listing_fingerprint(&compare, &now));
		pair->code = was.layout == now.layout ? CODE_SAME : CODE_RELOCATED;
		return NULL;
	}
	pair->code = CODE_CHANGED;
	struct code_listing kept_base, kept_compare;
	TRY(code_listing_copy(&kept_base, &base, &comparison->arena));
	TRY(code_listing_copy(&kept_compare, &compare, &comparison->arena));
	return listing_diff_init(&pair->listing, &kept_base, &kept_compare, &comparison->arena);
}

struct clrtrace_error *image_comparison_init(struct image_comparison *comparison)
{
	AUTO_VEC image_method_list base = {0};
	AUTO_VEC image_method_list compare = {0};
	TRY(sort_by_name(comparison->base, &base));
	TRY(sort_by_name(comparison->compare, &compare));
	vec_each(method, &comparison->base->methods) {
		struct namesakes own = find_namesakes(&base, method);
		struct namesakes other = find_namesakes(&compare, method);
		struct image_pair pair = {
			method, own.count == 1 && other.count == 1 ? other.first : NULL,
			.alone = own.count && !other.count && !comparison->compare->any_unnamed};
		if (pair.compare)
			TRY(compare_pair(comparison, &pair));
		TRY(vec_push(&comparison->pairs, pair));
	}
	vec_each(method, &comparison->compare->methods) {
		size_t own = find_namesakes(&compare, method).count;
		size_t other = find_namesakes(&base, method).count;
		struct image_pair pair = {.compare = method,
					  .alone = own && !other && !comparison->base->any_unnamed};
		if (own != 1 || other != 1)
			TRY(vec_push(&comparison->pairs, pair));
	}
	return NULL;
}

void image_comparison_deinit(struct image_comparison *comparison)
{
	vec_free(&comparison->pairs);
	arena_deinit(&comparison->arena);
}

static const char *only_in(const struct image_pair *pair)
{
	return !pair->alone ? NULL : pair->base ? "base" : "compare";
}

void write_comparison_json(struct out *out, const struct image_comparison *comparison, size_t top)
{
	struct json json = json_begin_document(out, "clrtrace.image/1", 2);
	json_image_header(&json, "image", comparison->base);
	json_image_header(&json, "compare", comparison->compare);
	json_unknown(&json, "address");
	json_begin_list(&json, "methods");
	for (size_t i = 0; i < MIN(top, comparison->pairs.count); i++) {
		const struct image_pair *pair = &comparison->pairs.items[i];
		json_begin_object(&json, NULL);
		json_image_method(&json, pair->base ? pair->base : pair->compare);
		json_text(&json, "only_in", only_in(pair));
		json_hex_if(&json, "compare_rva", pair->compare,
			    pair->compare ? pair->compare->body->hot.rva : 0, 1);
		json_text(&json, "code", code_change_name(pair->code));
		json_listing_diff(&json, &pair->listing, false);
		json_end_object(&json);
	}
	json_end_list(&json);
	json_end_object(&json);
}

static void write_lone_methods(struct page *page, const struct image_comparison *comparison,
			       size_t top)
{
	static const struct column columns[] = {{"Only in", COLUMN_TEXT}, {"Method", COLUMN_NAME}};
	size_t count = 0;
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(pair, &comparison->pairs) {
		const struct image_method *method = pair->base ? pair->base : pair->compare;
		if (!pair->alone || count++ >= top)
			continue;
		table_text(page, only_in(pair));
		table_text(page, page_string(page, text_add_readable_name, &method->name,
					     method->type_arguments));
	}
	table_end(page);
	if (count > top)
		page_paragraph(page, STYLE_FAINT, "%zu more; --top %zu shows all.", count - top,
			       count);
}

void write_comparison_page(struct page *page, const struct image_comparison *comparison, size_t top)
{
	size_t counts[CODE_CHANGED + 1] = {0}, alone = 0, listed = 0;
	vec_each(pair, &comparison->pairs) {
		alone += pair->alone;
		counts[pair->code] += !pair->alone;
	}
	page_paragraph(page, STYLE_STRONG,
		       "%s changed, %s relocated and %s the same; %s in one image only.",
		       counted(counts[CODE_CHANGED], "method").text,
		       commas(counts[CODE_RELOCATED]).text, commas(counts[CODE_SAME]).text,
		       commas(alone).text);
	page_field(page, "Base", "%s", comparison->base->image->file->name);
	page_field(page, "Compare", "%s", comparison->compare->image->file->name);
	if (counts[CODE_UNKNOWN])
		page_field(page, "Unknown", "%s without a name of their own, or unreadable",
			   counted(counts[CODE_UNKNOWN], "method").text);
	write_lone_methods(page, comparison, top);
	vec_each(pair, &comparison->pairs) {
		if (!pair->listing.items || listed++ >= top)
			continue;
		page_image_method_heading(page, pair->base);
		page_paragraph(page, STYLE_PLAIN, "%s.",
			       page_string(page, text_add_listing_changes, &pair->listing));
		page_listing_diff(page, &pair->listing, "Base", "Compare");
	}
	if (listed > top)
		page_paragraph(page, STYLE_FAINT, "%s more; --top %zu shows all.",
			       counted(listed - top, "listing").text, listed);
}
