// The methods that were jitted first, with what each cost, added up by cause. Those that only
// tracing made the runtime compile are listed, and are in no sum.
#pragma once

#include "commands/startup/startup.h"
#include "profile/jitted_window.h"
#include "profile/phases.h"
#include "render/page.h"

#define STARTUP_SCHEMA "clrtrace.startup/1"

enum {
	STARTUP_PAGE_PROCESSES = 23 // beside the primary one
};

struct jit_cost {
	uint64_t methods, timed; // `timed` of them have a JIT time
	int64_t jit_ns;
	// The compiling thread's, from a compilation's start to its load. One that began inside
	// another has its samples to itself.
	struct sample_tally samples;
};

struct startup_method {
	const struct jitted_method *jitted;
	const struct method *caller; // the nearest managed frame, or NULL
	const char *remedy;	     // or NULL
	struct jit_cost cost;
	size_t rank; // from 0 for the costliest
};

// The part of a cause that has one module, or one remedy.
struct cause_part {
	const char *text; // NULL for an unknown module, and where nothing helps
	struct jit_cost cost;
};
typedef VEC(struct cause_part) cause_part_list;

// Each list has the costliest first.
struct startup_cause {
	enum jit_cause cause;
	struct jit_cost cost;
	VEC(const struct startup_method *) methods;
	cause_part_list modules, remedies;
};

struct startup_process {
	const struct process_profile *profile;
	struct jitted_list jitted;
	struct jitted_window window;
	struct phases phases;
	double cpu_ns;	  // of its samples in the span of `phases`; 0 if unknown
	struct span idle; // the longest stretch of that without a sample, if it is long; else empty
	struct phase_slices *slices;	    // NULL unless the HTML page shows this process
	const char *incomplete;		    // why methods may be missing, or NULL
	int64_t end_ns;			    // or TIME_UNKNOWN
	bool sampled;			    // the costs have true samples, and are ranked by them
	struct sample_tally samples;	    // all of the process's in the window, if `sampled`
	VEC(struct startup_method) methods; // the selected ones, in order of first load
	VEC(struct startup_cause) causes;   // the costliest first
	struct jit_cost total, tracing;
	uint64_t unselected; // how many more there are without --method and --module
};

struct startup {
	struct analysis *analysis;
	struct startup_bounds bounds;
	bool sliced; // set it before startup_init(), for the HTML page
	VEC(struct startup_process)
	processes; // those that ran .NET, and used the method of --until
	const struct startup_process *primary; // or NULL
};

// Needs load_with_jit_causes(), and adds its findings to `analysis`. `until` may be NULL. Start it
// as all zero, and deinit it always.
MUST_USE struct clrtrace_error *startup_init(struct startup *startup, struct analysis *analysis,
					     struct pattern *until);
void startup_deinit(struct startup *startup);

// ---- Steps of startup_init() ----

MUST_USE struct clrtrace_error *startup_count_samples(struct startup *startup);
// Only for a trace with true samples.
MUST_USE struct clrtrace_error *startup_measure_cpu_time(struct startup *startup);
MUST_USE struct clrtrace_error *startup_diagnose(struct startup *startup);

// Gives each method what to try so that it is no longer jitted, if anything is known to help.
void startup_advise(struct startup_process *process);

// ---- Output. `top` is how many methods are listed: in all for JSON, else for each cause ----

void write_startup_json(struct out *out, const struct startup *startup, size_t top);
void write_startup_page(struct page *page, const struct startup *startup, size_t top);
void write_startup_html(struct out *out, const struct startup *startup, size_t top);

// What the text and the HTML page both say.
const char *cause_meaning(enum jit_cause cause);
struct brief cause_share(const struct startup_process *process, const struct jit_cost *cost);
void text_add_startup_answer(struct text *text, const struct startup_process *process);
void text_add_startup_left_out(struct text *text, const struct startup_process *process);
bool finding_bears_on_startup(const struct finding *finding);
