// PE, ECMA-335 metadata and ReadyToRun. An input is a 16-bit size, an assembly of that size which
// answers for every other that the image asks for, and then the image.
#include "parsers/r2r/call_sites.h"
#include "parsers/r2r/image_names.h"
#include "tests/fuzz/fuzz.h"

// NULL if the bytes are no image.
static struct image *open_image(struct cursor bytes)
{
	AUTO(file_close) struct file *file = fuzz_file("input", bytes.at, cursor_left(&bytes));
	struct image *image = NULL;
	return fuzz_passed(image_open(file, &image)) ? image : NULL;
}

static struct clrtrace_error *find_other(void *context, const char *name, const struct guid *mvid,
					 const struct metadata **metadata)
{
	(void)mvid;
	fuzz_touch(name);
	*metadata = NULL;
	return context ? image_metadata(context, metadata) : NULL;
}

static struct clrtrace_error *read_assembly(struct image *image)
{
	const struct metadata *metadata = NULL;
	TRY(image_metadata(image, &metadata));
	fuzz_touch(assembly_name(metadata));
	assembly_mvid(metadata);
	SCOPED(image_name_deinit) struct image_name name = {0};
	for (uint32_t token = 0x06000000; token < 0x06000020; token++)
		fuzz_passed(image_name_token(metadata, token, &name));
	return NULL;
}

static struct clrtrace_error *read_code(struct image *image, struct image *other)
{
	TRY(image_load_code(image));
	SCOPED(image_name_deinit) struct image_name name = {0};
	vec_each(body, &image->code->bodies) {
		fuzz_passed(image_name_body(image, body,
					    &(struct assembly_source){find_other, other}, &name));
		bool is_site;
		fuzz_passed(image_is_site(image, (uint64_t)body->hot.rva + 8, &is_site));
	}
	vec_each(function, &image->code->functions) {
		FUZZ_REQUIRE(function == image->code->functions.items ||
			     function[-1].end <= function->begin);
		image_locate(image, function->begin);
		image_locate(image, function->end);
	}
	return image_load_sites(image);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor c = cursor_over(bytes, size, 0);
	AUTO(image_close) struct image *other = open_image(cursor_take(&c, cursor_u16(&c)));
	AUTO(image_close) struct image *image = open_image(c);
	if (!image)
		return 0;
	fuzz_passed(read_assembly(image));
	if (image_has_code(image))
		fuzz_passed(read_code(image, other));
	return 0;
}
