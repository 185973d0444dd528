#include "commands/image/code.h"
#include "commands/request.h"

#include <ctype.h>

enum {
	LISTINGS_SHOWN = 20
};

// Hex, with or without "0x", as debuggers and map files print it.
static struct clrtrace_error *parse_rva(const char *text, struct image_query *query)
{
	char *end;
	unsigned long long value = strtoull(text, &end, 16);
	if (!isxdigit((uint8_t)*text) || *end || value > UINT32_MAX)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--rva: '%s' is not a hexadecimal number of at most 32 bits",
				 text);
	query->has_rva = true;
	query->rva = (uint32_t)value;
	return NULL;
}

// The query borrows from the request.
static struct clrtrace_error *parse_query(const struct request *request, struct image_query *query)
{
	const struct invocation *invocation = request->invocation;
	*query = (struct image_query){
		.path = invocation->operands.items[0],
		.search = request->load.symbolize,
		.method = request->selection.method,
		.module = request->selection.module,
		.top = request->top,
		.instructions = option_given(invocation, "asm"),
	};
	if (invocation->operands.count > 1 &&
	    (!query->instructions || option_given(invocation, "rva")))
		return error_new(CLRTRACE_ERROR_USAGE,
				 "two images are compared with --asm, and without --rva");
	if (option_given(invocation, "rva"))
		TRY(parse_rva(option_text(invocation, "rva"), query));
	if (query->has_rva && (query->method || query->module))
		return error_new(CLRTRACE_ERROR_USAGE, "%s does not go with --rva",
				 query->method ? "--method" : "--module");
	return NULL;
}

static void warn_of_unnamed(const struct invocation *invocation,
			    const struct image_listing *listing)
{
	const struct text *missing = &listing->assemblies.missing;
	if (listing->damage)
		invocation_warn(invocation, "%s, so names may be wrong", listing->damage->message);
	if (listing->unnamed && missing->size)
		invocation_warn(
			invocation, "no name for %s: pass --images with the right build of %s",
			counted(listing->unnamed, "method").text, path_base(missing->bytes));
	else if (listing->unnamed)
		invocation_warn(invocation, "no name for %s: the metadata is damaged",
				counted(listing->unnamed, "method").text);
}

static struct clrtrace_error *open_code(const struct invocation *invocation,
					struct image_listing *listing,
					const struct image_query *query)
{
	TRY(image_listing_init(listing, query));
	const struct image *image = listing->image;
	if ((query->has_rva || query->instructions) && image->kind == IMAGE_COMPONENT)
		return error_new(CLRTRACE_ERROR_USAGE, "%s: its code is in %s, so ask that file",
				 query->path, image->owner);
	if (query->instructions && !image_has_code(image))
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s: has no ReadyToRun code for --asm to list", query->path);
	warn_of_unnamed(invocation, listing);
	return NULL;
}

static struct clrtrace_error *compare_images(const struct request *request,
					     struct image_query query, struct out *out)
{
	const struct invocation *invocation = request->invocation;
	query.top = SIZE_MAX;
	struct image_query other = query;
	other.path = invocation->operands.items[1];
	SCOPED(image_listing_deinit) struct image_listing base = {0};
	SCOPED(image_listing_deinit) struct image_listing compare = {0};
	TRY(open_code(invocation, &base, &query));
	TRY(open_code(invocation, &compare, &other));
	if (base.image->cpu != compare.image->cpu)
		return error_new(CLRTRACE_ERROR_USAGE, "%s and %s are for different processors",
				 query.path, other.path);
	SCOPED(image_comparison_deinit)
	struct image_comparison comparison = {.base = &base, .compare = &compare};
	TRY(image_comparison_init(&comparison));
	if (invocation->format == FORMAT_JSON) {
		write_comparison_json(out, &comparison, request->top);
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, out);
		write_comparison_page(&page, &comparison, request_top(request, LISTINGS_SHOWN));
	}
	return out_commit(out);
}

static struct clrtrace_error *run(struct invocation *invocation)
{
	SCOPED(request_deinit) struct request request = {0};
	struct image_query query;
	SCOPED(image_listing_deinit) struct image_listing listing = {0};
	AUTO(out_close) struct out *out = NULL;
	TRY(request_init(&request, invocation));
	TRY(parse_query(&request, &query));
	TRY(invocation_open_output(invocation, &out));
	if (invocation->operands.count > 1)
		return compare_images(&request, query, out);
	TRY(open_code(invocation, &listing, &query));
	if (invocation->format == FORMAT_JSON) {
		write_image_json(out, &listing);
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, out);
		write_image_page(&page, &listing);
	}
	return out_commit(out);
}

static const struct cli_option options[] = {
	{"rva", "HEX", "show the method, part and offset at this address in the image", 0,
	 ARITY_ONCE},
	{"asm", NULL, "list the instructions, or with two files how they differ", 0, ARITY_ONCE},
	{"images", "PATH", "also look here for the assemblies that its code belongs to", 0,
	 ARITY_REPEATS},
	{0},
};

const struct command image_command = {
	.name = "image",
	.operands = "FILE [FILE]",
	.summary = "list a ReadyToRun image's methods, or name one address in it",
	.description = "Shows an assembly's header, and each precompiled method with its address "
		       "and size.\n"
		       "FILE may be HOLDER:MEMBER, for an assembly in a single-file application or "
		       "a .nupkg.\n"
		       "\n"
		       "  clrtrace image System.Linq.dll --method Where\n"
		       "  clrtrace image System.Private.CoreLib.dll --rva 0x2b2c90\n"
		       "  clrtrace image App.dll --asm --method Parse\n"
		       "  clrtrace image old/App.dll new/App.dll --asm\n"
		       "  clrtrace image publish/app:App.dll --json\n",
	.min_operands = 1,
	.max_operands = 2,
	.shared = SHARED_OUTPUT | SHARED_METHOD | SHARED_TOP,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN,
	.options = options,
	.run = run,
};
