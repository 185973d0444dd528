// sources_code() gives the same bytes from stored symbols as from the image.
#include "commands/record/symbols.h"
#include "os/path.h"
#include "profile/load.h"
#include "symbolize/source/sources.h"
#include "unit.h"

#define SAMPLES "samples/precompiled/"

// Adds the code of each of Mill's bodies to `all`, and to the stored body if there is one.
static void read_code(const struct load_options *options, struct text *all)
{
	AUTO(trace_destroy) struct trace *trace = NULL;
	AUTO(sources_destroy) struct sources *sources = NULL;
	assert_ok(trace_load(options, &trace));
	assert_ok(sources_create(trace, &options->symbolize, &sources));
	const struct process *process = trace->processes.items[0];
	struct stored_symbols *reached = options->symbolize.reached;
	vec_each(method, &process->methods) {
		const struct version *version = (*method)->versions;
		if (version->tier != TIER_READY_TO_RUN ||
		    !starts_with((*method)->full_name, "Mill."))
			continue;
		struct precompiled_code code;
		assert_ok(sources_code(sources, process, version, &code));
		assert_non_null(code.bytes);
		assert_int_equal(code.cpu, CPU_X64);
		assert_int_equal(code.image != NULL, reached != NULL);
		text_add_bytes(all, code.bytes, version_size(version));
		if (!reached)
			continue;
		const struct stored_placement *placement;
		stored_body_of(stored_placements_of(reached, trace, process), version, &placement)
			->code = arena_copy(&reached->arena, code.bytes, version_size(version));
	}
}

static void test_code_outlives_its_image(void **state)
{
	(void)state;
	struct path_buffer folder;
	assert_true(folder_create_private(path_printf("%s/stored-XXXXXX", temporary_folder()),
					  &folder));
	AUTO(file_close) struct file *trace = NULL;
	assert_ok(file_open(SAMPLES "traces/hot-cold.nettrace.gz", &trace));
	assert_ok(out_copy_file(trace, path_printf("%s/trace.gz", folder.text).text));

	SCOPED(stored_symbols_deinit) struct stored_symbols reached = {0};
	SCOPED(text_deinit) struct text from_image = {0}, from_archive = {0};
	struct load_options options = {
		.input.path = folder.text,
		.symbolize = {.images = (const char *[]){SAMPLES "images/hot-cold"},
			      .image_count = 1,
			      .all_images = true,
			      .reached = &reached}};
	read_code(&options, &from_image);
	AUTO(out_close) struct out *out = NULL;
	assert_ok(out_open(path_printf("%s/" RECORD_SYMBOLS_NAME, folder.text).text, &out));
	assert_ok(write_stored_symbols(out, &reached));
	options.symbolize = (struct symbolize_options){.no_images = true};
	read_code(&options, &from_archive);
	folder_remove(folder.text);

	assert_true(from_image.size > 0);
	assert_int_equal(from_archive.size, from_image.size);
	assert_memory_equal(from_archive.bytes, from_image.bytes, from_image.size);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(test_code_outlives_its_image)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
