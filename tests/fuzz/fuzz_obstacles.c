// IL, attributes and fix-ups: what says why a method was jitted. An input is an image.
#include "parsers/r2r/fixups.h"
#include "parsers/r2r/image_code.h"
#include "parsers/r2r/obstacles.h"
#include "tests/fuzz/fuzz.h"

enum {
	METHODS_READ = 64
};

static void read_methods(struct image *image)
{
	for (uint32_t row = 0; row < METHODS_READ; row++) {
		SCOPED(text_deinit) struct text detail = {0};
		enum obstacle obstacle;
		if (fuzz_passed(image_find_obstacle(image, row, &obstacle, &detail)))
			FUZZ_REQUIRE((obstacle == OBSTACLE_NONE) == !detail.size);
	}
}

static struct clrtrace_error *read_checks(struct image *image)
{
	struct fixup_checks checks;
	TRY(image_read_eager_checks(image, &checks));
	TRY(image_load_code(image));
	for (size_t i = 0; i < MIN(image->code->bodies.count, (size_t)METHODS_READ); i++) {
		TRY(image_read_checks(image, image->code->bodies.items[i].entry.fixups, &checks));
		instruction_sets_keep_bases(&checks.absent);
	}
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(file_close) struct file *file = fuzz_file("input", bytes, size);
	AUTO(image_close) struct image *image = NULL;
	if (!fuzz_passed(image_open(file, &image)))
		return 0;
	read_methods(image);
	if (image_has_code(image))
		fuzz_passed(read_checks(image));
	return 0;
}
