#include "commands/image/output.h"

#include "commands/command.h"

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

static void query_deinit(struct image_query *query)
{
	pattern_free(query->method);
	pattern_free(query->module);
}

static struct clrtrace_error *parse_query(const struct invocation *invocation, text_list *images,
					  struct image_query *query)
{
	uint64_t top = SIZE_MAX;
	TRY(option_uint(invocation, "top", SIZE_MAX, &top));
	TRY(option_list(invocation, "images", images));
	query->path = invocation->operands.items[0];
	query->search =
		(struct symbolize_options){.images = images->items, .image_count = images->count};
	query->top = (size_t)top;
	if (option_given(invocation, "rva"))
		TRY(parse_rva(option_text(invocation, "rva"), query));
	TRY(option_pattern(invocation, "--method", &query->method));
	TRY(option_pattern(invocation, "--module", &query->module));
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
	AUTO_VEC text_list images = {0};
	SCOPED(query_deinit) struct image_query query = {0};
	SCOPED(image_listing_deinit) struct image_listing listing = {0};
	AUTO(out_close) struct out *out = NULL;
	TRY(parse_query(invocation, &images, &query));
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
	{"rva", "HEX", "tell the method, part and offset at this address in the image", 0,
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
