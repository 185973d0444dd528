// Prints each process's hottest methods with their versions, and when it first ran Tier1 code.
//
//	cc example.c $(pkg-config --cflags --libs clrtrace) -o example
//	./example tiers.nettrace.gz
#include <clrtrace/clrtrace.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct warm_up {
	const struct clrtrace_process *process;
	double first_ms; // negative until a sample is found
};

static bool note_tier1(void *context, const struct clrtrace_sample *sample)
{
	struct warm_up *warm_up = context;
	const struct clrtrace_version *leaf = clrtrace_sample_version(sample, 0);
	double time_ms = clrtrace_sample_time_ms(sample);
	if (leaf && clrtrace_sample_process(sample) == warm_up->process &&
	    strcmp(clrtrace_version_tier(leaf), "Tier1") == 0 &&
	    (warm_up->first_ms < 0 || time_ms < warm_up->first_ms))
		warm_up->first_ms = time_ms;
	return true;
}

static void print_method(const struct clrtrace_method *method)
{
	printf("%6" PRIu64 " %s:", clrtrace_method_self(method), clrtrace_method_name(method));
	for (const struct clrtrace_version *version = clrtrace_version_first(method); version;
	     version = clrtrace_version_next(version))
		printf(" %s", clrtrace_version_tier(version));
	printf("%s\n", clrtrace_method_is_unpaired(method) ? " (steps may be missing)" : "");
}

static struct clrtrace_error *print_process(const struct clrtrace *trace,
					    const struct clrtrace_process *process)
{
	printf("pid %" PRId64 ": %" PRIu64 " samples, tiering %s\n", clrtrace_process_pid(process),
	       clrtrace_process_samples(process), clrtrace_process_tiering(process));
	for (size_t i = 0, shown = 0; shown < 5 && i < clrtrace_method_count(process); i++) {
		const struct clrtrace_method *method = clrtrace_method_at(process, i);
		if (clrtrace_method_is_waiting(method))
			continue;
		print_method(method);
		shown++;
	}
	struct warm_up warm_up = {process, -1};
	struct clrtrace_error *error = clrtrace_each_sample(trace, note_tier1, &warm_up);
	if (warm_up.first_ms >= 0)
		printf("first sample in Tier1 code: %.1f ms\n", warm_up.first_ms);
	return error;
}

int main(int count, char **arguments)
{
	if (count != 2) {
		fprintf(stderr, "usage: example TRACE\n");
		return 2;
	}
	struct clrtrace *trace = NULL;
	struct clrtrace_error *error = clrtrace_open(arguments[1], NULL, &trace);
	for (size_t i = 0; !error && i < clrtrace_process_count(trace); i++)
		error = print_process(trace, clrtrace_process_at(trace, i));
	clrtrace_close(trace);
	if (!error)
		return 0;
	fprintf(stderr, "%s\n", clrtrace_error_message(error));
	clrtrace_error_free(error);
	return 1;
}
