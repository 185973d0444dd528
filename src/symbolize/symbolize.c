#include "symbolize/symbolize.h"

#include "symbolize/r2r/image_cache.h"
#include "symbolize/search/finder.h"

static void symbolizer_deinit(struct symbolizer *symbolizer)
{
	survey_deinit(&symbolizer->survey);
	finder_destroy(symbolizer->finder);
	stored_symbols_deinit(&symbolizer->stored);
}

static struct clrtrace_error *read_stored(struct symbolizer *symbolizer)
{
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = stored_symbols_read(&symbolizer->stored, symbolizer->trace);
	if (!error || error_is_fatal(error))
		return TAKE(error);
	// No counter of losses rises: those say that events or samples are missing.
	return trace_raise(symbolizer->trace, PID_UNKNOWN,
			   FINDING(STORED_SYMBOLS_UNUSED, error->message));
}

static struct clrtrace_error *run_symbolizers(struct trace *trace,
					      const struct symbolize_options *options)
{
	static struct clrtrace_error *(*const stages[])(struct symbolizer *) = {
		symbolize_type_names, symbolize_images,	    symbolize_from_symbol_facts,
		symbolize_elf,	      symbolize_pdb,	    symbolize_remaining,
		symbolize_thunks,     symbolize_stub_heaps, symbolize_causes,
	};
	SCOPED(image_cache_deinit) struct image_cache images = {0};
	SCOPED(symbolizer_deinit)
	struct symbolizer symbolizer = {.trace = trace, .options = options, .images = &images};
	TRY(survey_init(&symbolizer.survey, trace));
	TRY(read_stored(&symbolizer));
	if (!options->no_images)
		TRY(finder_create(trace, options, &symbolizer.finder));
	images.finder = symbolizer.finder;
	for (size_t i = 0; i < COUNT_OF(stages); i++) {
		vec_each(process, &trace->processes)
			TRY(process_refresh(*process));
		TRY(stages[i](&symbolizer));
	}
	return NULL;
}

struct clrtrace_error *symbolize_trace(struct trace *trace, const struct symbolize_options *options)
{
	TRY(run_symbolizers(trace, options));
	return trace_seal(trace);
}
