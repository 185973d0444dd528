// The runtime's side of recording a process that already runs. The steps, in their order:
//
//  1. open: finds the runtime, and changes nothing.
//  2. prepare: starts the events, then takes a snapshot of the code, so that no body falls between.
//     perf starts after this, and so samples none of that work.
//  3. start: settles the session, now that the sampler is known.
//  4. wait: saves events until the time is up, a signal comes or the process ends. Then perf stops.
//  5. finish: takes a second snapshot, for the bytes of new code, and ends the session.
//
// Signals must be held from `prepare` on, so that none cuts the clean-up short.
#pragma once

#include "commands/record/record.h"
#include "commands/record/snapshot.h"

// All zero is closed.
struct attach_target {
	const struct record_options *options;
	struct ipc_client client;
	struct text command_line;
	text_list command;  // its words, then NULL
	const char *folder; // the work folder; borrowed

	struct ipc_session session;
	bool eventpipe_samples;
	bool whole_rundown; // what the session will end with
	struct code_snapshots snapshots;
	bool takes_snapshots, has_own_map;
};

MUST_USE struct clrtrace_error *attach_open(struct attach_target *target,
					    const struct record_options *options);
// Ends a session that is still open.
void attach_deinit(struct attach_target *target);

MUST_USE struct clrtrace_error *attach_prepare(struct attach_target *target, const char *folder);
MUST_USE struct clrtrace_error *attach_start(struct attach_target *target, bool eventpipe_samples);
MUST_USE struct clrtrace_error *attach_wait(struct attach_target *target);
MUST_USE struct clrtrace_error *attach_finish(struct attach_target *target);
