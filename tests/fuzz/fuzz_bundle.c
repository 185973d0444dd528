// What holds images: a single-file bundle or a NuGet package.
#include "parsers/pe/bundle.h"
#include "parsers/pe/package.h"
#include "tests/fuzz/fuzz.h"

enum {
	MOST_MEMBERS = 8
};

struct package {
	const struct file *file;
	unsigned members;
};

static struct clrtrace_error *read_end(const struct file *member)
{
	uint8_t last;
	return member->size ? file_read(member, member->size - 1, &last, 1) : NULL;
}

static struct clrtrace_error *read_bundle(const struct file *file)
{
	SCOPED(arena_deinit) struct arena arena = {0};
	struct bundle bundle;
	TRY(bundle_read(file, &arena, &bundle));
	for (size_t i = 0; i < MIN(bundle.count, MOST_MEMBERS); i++) {
		AUTO(file_close) struct file *member = NULL;
		if (fuzz_passed(bundle_open_member(file, &bundle.members[i], &member)))
			FUZZ_REQUIRE(fuzz_passed(read_end(member)));
	}
	return NULL;
}

static struct clrtrace_error *read_packed(void *context, const char *path)
{
	struct package *package = context;
	AUTO(file_close) struct file *member = NULL;
	if (package->members++ < MOST_MEMBERS &&
	    fuzz_passed(package_open_member(package->file, path, &member)))
		FUZZ_REQUIRE(fuzz_passed(read_end(member)));
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(file_close) struct file *file = fuzz_file("input", bytes, size);
	bool is_package = false;
	if (fuzz_passed(package_detect(file, &is_package)))
		fuzz_passed(is_package ? package_list(file, read_packed, &(struct package){file, 0})
				       : read_bundle(file));
	return 0;
}
