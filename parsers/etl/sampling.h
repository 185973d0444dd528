// The samples of a recording, by source: the timer, or one hardware counter. All zero is empty.
#pragma once

#include "base/pool.h"
#include "parsers/etl/keys.h"

struct sampling {
	struct join join;
	struct keys keys;
	struct idmap by_number;
	VEC(struct source) sources;
	VEC(struct interval) intervals;
	struct pool names;
	uint32_t files_ended;
	struct idmap without_pid; // once told: the threads of samples that no stack gave a process
};

void sampling_deinit(struct sampling *sampling);

struct raw_sample {
	enum sampler sampler;
	uint16_t number; // of the source; the timer's is 0
	struct owner taken;
	uint64_t address;
	bool in_dpc; // or in an interrupt
};

MUST_USE struct clrtrace_error *sampling_add(struct sampling *sampling,
					     const struct raw_sample *sample);

// From `time_ns` on, the source samples every `interval` events; the timer's are 100 ns each.
// `name` may be empty.
MUST_USE struct clrtrace_error *sampling_set_interval(struct sampling *sampling, int64_t time_ns,
						      uint32_t number, uint32_t interval,
						      const char *name);

void sampling_end_file(struct sampling *sampling);

// Tells the counters, the samples with their stacks, and the stacks that were dropped.
MUST_USE struct clrtrace_error *sampling_emit(struct sampling *sampling, struct facts *facts);
