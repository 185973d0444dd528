#include "profile/load.h"

static struct clrtrace_error *read_and_link(const struct load_options *options,
					    struct trace **trace)
{
	AUTO(facts_destroy) struct facts *facts = NULL;
	TRY(facts_create(options->input.path, &options->facts, &facts));
	struct recording_input input = options->input;
	input.look_around = !options->symbolize.no_images && !input.memory;
	input.images = options->symbolize.images;
	input.image_count = input.look_around ? options->symbolize.image_count : 0;
	TRY(recording_read(&input, facts));
	if (!facts_hold_a_trace(facts))
		return error_new(CLRTRACE_ERROR_NOT_A_TRACE,
				 "%s: holds side files of a trace, but no trace",
				 options->input.path);
	return facts_link(facts, options->counter, trace);
}

struct clrtrace_error *trace_load(const struct load_options *options, struct trace **trace)
{
	AUTO(trace_destroy) struct trace *loaded = NULL;
	TRY(read_and_link(options, &loaded));
	TRY(symbolize_trace(loaded, &options->symbolize));
	*trace = TAKE(loaded);
	return NULL;
}
