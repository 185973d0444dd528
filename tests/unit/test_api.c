// The public API on a recorded trace, against the perf map that the runtime wrote in the same run.
#include "clrtrace/clrtrace.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdio.h>

#define TRACE "samples/tiers.nettrace.gz"

static int open_sample(void **state)
{
	struct clrtrace_options options = {.size = sizeof(options), .flags = CLRTRACE_NO_IMAGES};
	assert_ok(clrtrace_open(TRACE, &options, (struct clrtrace **)state));
	return 0;
}

static int close_sample(void **state)
{
	clrtrace_close(*state);
	return 0;
}

static void an_address_resolves_from_its_load_on(void **state)
{
	const struct clrtrace_process *process = clrtrace_process_at(*state, 0);
	FILE *map = fopen("samples/tiers.truth.txt", "r");
	assert_non_null(map);
	int bodies = 0;
	for (char line[1024], *rest; fgets(line, sizeof(line), map); bodies++) {
		uint64_t address = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);
		const struct clrtrace_version *version = clrtrace_process_resolve(
			process, address + size - 1, clrtrace_duration_ms(*state));
		assert_non_null(version);
		assert_int_equal(clrtrace_version_address(version), address);
		assert_int_equal(clrtrace_version_size(version), size);
		assert_non_null(strstr(
			rest,
			strrchr(clrtrace_method_name(clrtrace_version_method(version)), '.') + 1));
		assert_string_equal(clrtrace_version_source(version), "event");
		double load_ms = clrtrace_version_load_ms(version);
		assert_ptr_equal(clrtrace_process_resolve(process, address, load_ms), version);
		assert_null(clrtrace_process_resolve(process, address, load_ms - 1e-6));
	}
	fclose(map);
	assert_true(bodies > 20);
	assert_null(clrtrace_process_resolve(process, 1, 0));
	assert_null(clrtrace_process_resolve(process, 1, NAN));
}

struct count {
	const struct clrtrace_method *method;
	uint64_t total, self, inclusive, limit;
};

static bool count_sample(void *context, const struct clrtrace_sample *sample)
{
	struct count *count = context;
	size_t depth = clrtrace_sample_depth(sample), first = depth;
	for (size_t frame = depth; frame--;) {
		const struct clrtrace_version *version = clrtrace_sample_version(sample, frame);
		first = version && clrtrace_version_method(version) == count->method ? frame
										     : first;
	}
	assert_null(clrtrace_sample_version(sample, depth));
	count->self += depth && first == 0;
	count->inclusive += first < depth;
	return ++count->total != count->limit;
}

static void walking_the_samples_gives_the_counts(void **state)
{
	const struct clrtrace_process *process = clrtrace_process_at(*state, 0);
	for (size_t i = 0; i < 12; i++) {
		struct count count = {.method = clrtrace_method_at(process, i)};
		assert_ok(clrtrace_each_sample(*state, count_sample, &count));
		assert_int_equal(count.total, clrtrace_process_samples(process));
		assert_int_equal(count.self, clrtrace_method_self(count.method));
		assert_int_equal(count.inclusive, clrtrace_method_inclusive(count.method));
	}
	struct count stopped = {.limit = 5};
	assert_ok(clrtrace_each_sample(*state, count_sample, &stopped));
	assert_int_equal(stopped.total, 5);
}

// .NET 10 sends no tiering settings.
static void a_finding_names_its_process(void **state)
{
	const struct clrtrace_process *process = clrtrace_process_at(*state, 0);
	assert_non_null(strstr(clrtrace_process_command_line(process), "Orchard"));
	size_t kind = 0;
	for (size_t i = 0; i < clrtrace_finding_count(*state); i++) {
		const struct clrtrace_finding *finding = clrtrace_finding_at(*state, i);
		kind += same_text(clrtrace_finding_code(finding), "no_tiering_settings") &&
			same_text(clrtrace_finding_severity(finding), "info") &&
			clrtrace_finding_pid(finding) == clrtrace_process_pid(process);
	}
	assert_int_equal(kind, 1);
}

static void an_index_past_its_count_gives_null(void **state)
{
	const struct clrtrace_process *process = clrtrace_process_at(*state, 0);
	assert_null(clrtrace_process_at(*state, clrtrace_process_count(*state)));
	assert_null(clrtrace_method_at(process, clrtrace_method_count(process)));
	assert_null(clrtrace_finding_at(*state, clrtrace_finding_count(*state)));
}

static void assert_refused(const char *path, const void *options, enum clrtrace_code code)
{
	struct clrtrace *trace = (struct clrtrace *)&trace;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = clrtrace_open(path, options, &trace);
	assert_non_null(error);
	assert_int_equal(clrtrace_error_code(error), code);
	assert_null(trace);
}

static void a_failure_has_a_code(void **state)
{
	(void)state;
	assert_refused("samples/absent", NULL, CLRTRACE_ERROR_INPUT);
	assert_refused("samples/README.md", NULL, CLRTRACE_ERROR_NOT_A_TRACE);
	assert_refused(TRACE, &(struct clrtrace_options){0}, CLRTRACE_ERROR_USAGE);
}

static void options_from_a_later_header_work_while_they_are_zero(void **state)
{
	(void)state;
	struct {
		struct clrtrace_options known;
		uint64_t later;
	} options = {{.size = sizeof(options), .flags = CLRTRACE_NO_IMAGES}, 0};
	struct clrtrace *trace = NULL;
	assert_ok(clrtrace_open(TRACE, &options.known, &trace));
	clrtrace_close(trace);
	options.later = 1;
	assert_refused(TRACE, &options, CLRTRACE_ERROR_USAGE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_address_resolves_from_its_load_on),
		cmocka_unit_test(walking_the_samples_gives_the_counts),
		cmocka_unit_test(a_finding_names_its_process),
		cmocka_unit_test(an_index_past_its_count_gives_null),
		cmocka_unit_test(a_failure_has_a_code),
		cmocka_unit_test(options_from_a_later_header_work_while_they_are_zero),
	};
	return cmocka_run_group_tests(tests, open_sample, close_sample);
}
