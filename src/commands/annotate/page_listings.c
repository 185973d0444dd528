// Which methods of an HTML page are annotated.
#include "commands/annotate/assembly.h"

enum {
	LISTED_METHODS = 1000,
	DECODED_BYTES = 256 * 1024, // their listings are longer than what the page has room for
	LEAST_BYTES = 64,	    // what a version counts for
	CALLEE_DISCOUNT = 20,	    // a self sample is worth so many in callees
};

void page_listings_prepare(struct load_options *load)
{
	load->facts.code = true;
	load->facts.il_maps = true;
	load->symbolize.all_images = true;
}

static uint64_t code_size(const struct method *method)
{
	uint64_t size = 0;
	method_each_version(version, method)
		size += MAX(version->made_up ? 0 : version_size(version), LEAST_BYTES);
	return size;
}

struct clrtrace_error *page_listings_offer(struct page_listings *listings,
					   const struct process *process,
					   const struct method_row *row, size_t position)
{
	uint64_t as_caller = row->inclusive_weight / CALLEE_DISCOUNT + (row->inclusive != 0);
	uint64_t interest = row->waiting ? 1 : MAX(as_caller, row->self.weight);
	return vec_push(
		&listings->methods,
		(struct offered_method){process, row, position, interest, code_size(row->method)});
}

static int compare_interest(const void *first, const void *second)
{
	const struct offered_method *a = first, *b = second;
	ORDER_BY(b->interest, a->interest);
	ORDER_BY(b->row->self.weight, a->row->self.weight);
	return COMPARE(a->row->method->index, b->row->method->index);
}

// A method that is on no stack is kept only if the user asked for it, or if none is on one.
static void keep_heaviest(struct page_listings *listings, bool asked_for)
{
	vec_sort(&listings->methods, compare_interest);
	size_t kept = 0;
	uint64_t room = DECODED_BYTES;
	vec_each(method, &listings->methods) {
		bool wanted = method->interest || asked_for || !listings->methods.items[0].interest;
		if (kept == LISTED_METHODS || !wanted)
			break;
		if (method->code_size > room)
			continue;
		room -= method->code_size;
		listings->methods.items[kept++] = *method;
	}
	listings->methods.count = kept;
}

struct clrtrace_error *page_listings_fill(struct page_listings *listings,
					  const struct analysis *analysis,
					  const struct symbolize_options *options)
{
	listings->analysis = analysis;
	keep_heaviest(listings, analysis->selection.options->method != NULL);
	vec_each(method, &listings->methods)
		TRY(vec_push(&listings->annotation.methods,
			     (struct annotated_method){.process = method->process,
						       .method = method->row->method,
						       .self = method->row->self}));
	TRY(sources_create(analysis->trace, options, &listings->sources));
	TRY(callees_create(analysis->trace, options, listings->sources, &listings->callees));
	callees_spare_large_trace(listings->callees);
	TRY(annotation_fill(&listings->annotation, analysis, listings->sources));
	return annotation_add_assembly(&listings->annotation, analysis, listings->sources,
				       listings->callees);
}

void page_listings_deinit(struct page_listings *listings)
{
	annotation_deinit(&listings->annotation);
	vec_free(&listings->methods);
	callees_destroy(listings->callees);
	sources_destroy(listings->sources);
}
