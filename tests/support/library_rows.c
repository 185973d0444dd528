// Prints what the library says of a trace, as rows with tabs. Usage: TRACE FLAGS [IMAGES [CASE]]
#include <clrtrace/clrtrace.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *shown(const char *text)
{
	return text ? text : "NULL";
}

static bool print_sample(void *context, const struct clrtrace_sample *sample)
{
	(void)context;
	printf("sample\t%" PRIu64 "\n", clrtrace_sample_weight(sample));
	return true;
}

static void print_method(const struct clrtrace_method *method)
{
	const char *name = clrtrace_method_name(method);
	printf("method\t%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", name,
	       clrtrace_method_self_weight(method), clrtrace_method_inclusive_weight(method),
	       clrtrace_version_self_weight(clrtrace_version_first(method)));
	printf("cost\t%s\t%g\n", name, clrtrace_method_ns_per_op(method));
	printf("cause\t%s\t%s\t%s\n", name, shown(clrtrace_method_jit_cause(method)),
	       shown(clrtrace_method_jit_cause_detail(method)));
}

static void print_process(const struct clrtrace_process *process)
{
	printf("process\t%" PRIu64 "\n", clrtrace_process_weight(process));
	for (size_t i = 0; i < clrtrace_method_count(process); i++)
		print_method(clrtrace_method_at(process, i));
}

static void print_case(const struct clrtrace_case *measured)
{
	printf("case\t%s\t%s\t%zu\t%g\t%" PRId64 "\n", shown(clrtrace_case_name(measured)),
	       shown(clrtrace_case_job(measured)), clrtrace_case_iterations(measured),
	       clrtrace_case_ns_per_op(measured),
	       clrtrace_process_pid(clrtrace_case_process(measured)));
}

int main(int count, char **arguments)
{
	if (count < 3)
		return 2;
	const char *images[] = {arguments[3], NULL};
	struct clrtrace_options options = {.size = sizeof(options),
					   .images = images,
					   .flags = strtoull(arguments[2], NULL, 0),
					   .benchmark_case = count > 4 ? arguments[4] : NULL};
	struct clrtrace *trace = NULL;
	struct clrtrace_error *error = clrtrace_open(arguments[1], &options, &trace);
	if (!error) {
		printf("unit\t%s\n", shown(clrtrace_weight_unit(trace)));
		for (size_t i = 0; i < clrtrace_process_count(trace); i++)
			print_process(clrtrace_process_at(trace, i));
		for (size_t i = 0; i < clrtrace_case_count(trace); i++)
			print_case(clrtrace_case_at(trace, i));
		error = clrtrace_each_sample(trace, print_sample, NULL);
	}
	int status = error != NULL;
	clrtrace_close(trace);
	clrtrace_error_free(error);
	return status;
}
