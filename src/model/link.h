// From facts to the model: collect facts, then link them once.
#pragma once

#include "model/model.h"

struct facts_options {
	bool il_maps;
	bool code;    // keep the machine code that jitdumps hold
	bool startup; // see model/startup.h
	// If set, gets every record as it is read. `start_ns` is the start of the first file.
	struct clrtrace_error *(*list)(void *context, const struct event *event, int64_t start_ns);
	void *list_context;
};

// `path` is the name under which the trace is reported.
MUST_USE struct clrtrace_error *facts_create(const char *path, const struct facts_options *options,
					     struct facts **facts);
void facts_destroy(struct facts *facts);
DEFINE_AUTO(facts_destroy, struct facts)

// Whether any part or symbol was emitted: whether there is a trace to link.
bool facts_hold_a_trace(const struct facts *facts);

// Sorts the facts and builds the model, which the caller then owns and must still seal.
// `counter` names the source of samples; NULL picks the one that best shows CPU time.
MUST_USE struct clrtrace_error *facts_link(struct facts *facts, const char *counter,
					   struct trace **trace);
