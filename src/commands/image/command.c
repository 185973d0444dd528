#include "commands/image/image.h"
#include "commands/request.h"

#include <ctype.h>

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
	};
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

static struct clrtrace_error *run(struct invocation *invocation)
{
	SCOPED(request_deinit) struct request request = {0};
	struct image_query query;
	SCOPED(image_listing_deinit) struct image_listing listing = {0};
	AUTO(out_close) struct out *out = NULL;
	TRY(request_init(&request, invocation));
	TRY(parse_query(&request, &query));
	TRY(invocation_open_output(invocation, &out));
	TRY(image_listing_init(&listing, &query));
	if (query.has_rva && listing.image->kind == IMAGE_COMPONENT)
		return error_new(CLRTRACE_ERROR_USAGE, "%s: its code is in %s, so ask that file",
				 query.path, listing.image->owner);
	if (invocation->format == FORMAT_JSON) {
		write_image_json(out, &listing);
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, out);
		write_image_page(&page, &listing);
	}
	warn_of_unnamed(invocation, &listing);
	return out_commit(out);
}

static const struct cli_option options[] = {
	{"rva", "HEX", "show the method, part and offset at this address in the image", 0,
	 ARITY_ONCE},
	{"images", "PATH", "also look here for the assemblies that its code belongs to", 0,
	 ARITY_REPEATS},
	{0},
};

const struct command image_command = {
	.name = "image",
	.operands = "FILE",
	.summary = "list a ReadyToRun image's methods, or name one address in it",
	.description = "Shows an assembly's header, and each precompiled method with its address "
		       "and size.\n"
		       "FILE may be HOLDER:MEMBER, for an assembly in a single-file application or "
		       "a .nupkg.\n"
		       "\n"
		       "  clrtrace image System.Linq.dll --method Where\n"
		       "  clrtrace image System.Private.CoreLib.dll --rva 0x2b2c90\n"
		       "  clrtrace image publish/app:App.dll --json\n",
	.min_operands = 1,
	.max_operands = 1,
	.shared = SHARED_OUTPUT | SHARED_METHOD | SHARED_TOP,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN,
	.options = options,
	.run = run,
};
