// The whole way from an input to a sealed model: read, link, resolve.
#pragma once

#include "model/link.h"
#include "parsers/recording.h"
#include "symbolize/symbolize.h"

struct load_options {
	struct recording_input input;
	struct facts_options facts;
	struct symbolize_options symbolize;
	const char *counter;
};

static inline void load_with_jit_causes(struct load_options *options)
{
	options->facts.startup = true;
	options->symbolize.jit_causes = true;
}

MUST_USE struct clrtrace_error *trace_load(const struct load_options *options,
					   struct trace **trace);
