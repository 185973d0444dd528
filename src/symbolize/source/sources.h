// Makes source maps from the trace's IL maps, ReadyToRun images and portable PDBs. A file that is
// missing, mismatched or broken is a finding, raised once for each module, and never an error.
#pragma once

#include "model/source_map.h"
#include "symbolize/symbolize.h"

struct sources;

// Both arguments are borrowed. The trace is sealed, and was read with its IL maps.
MUST_USE struct clrtrace_error *sources_create(const struct trace *trace,
					       const struct symbolize_options *options,
					       struct sources **sources);
void sources_destroy(struct sources *sources);
DEFINE_AUTO(sources_destroy, struct sources)

struct source_mapper sources_mapper(struct sources *sources);

// Those so far. Their text lives as long as `sources`.
const finding_list *sources_findings(const struct sources *sources);
