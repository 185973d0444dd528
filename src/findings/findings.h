// A finding says what a trace cannot show, why, and how to record it. findings/table.h has every
// word of each. Other code raises one by name, with the facts that its message takes:
//
//	TRY(trace_raise(trace, pid, FINDING(STACKS_NOT_UNWOUND, file_name)));
#pragma once

#include "base/arena.h"
#include "base/vec.h"

enum severity {
	SEVERITY_ERROR,
	SEVERITY_WARNING,
	SEVERITY_INFO
};
const char *severity_name(enum severity severity);

// What a finding means for --strict and for a batch's status.
enum finding_effect {
	EFFECT_NONE,
	EFFECT_INCOMPLETE, // unless it is mere information, the batch calls the trace incomplete
	EFFECT_LOSS,	   // the same, and --strict objects
};

struct finding_code {
	const char *name;
	enum finding_effect effect;
	const char *meaning; // for the manual
};
// Ends with NULL.
extern const struct finding_code *const finding_codes[];
// EFFECT_NONE for a code that this version does not know.
enum finding_effect finding_code_effect(const char *name);

// Who wrote the trace, which decides the remedy.
enum recorder {
	RECORDER_EVENTPIPE, // dotnet-trace collect, the runtime's own settings, BenchmarkDotNet
	RECORDER_ETW,
	RECORDER_PERF,		// also perfcollect and LTTng
	RECORDER_COLLECT_LINUX, // dotnet-trace collect-linux
	RECORDER_CLRTRACE,	// clrtrace record
	RECORDER_COUNT
};

// What the trace shows of how a process was recorded. No remedy asks for what was already there.
enum recorded {
	RECORDED_FROM_START = 1 << 0,
	RECORDED_LOADS = 1 << 1,	// the JIT keyword at level 5
	RECORDED_ENTRY_POINTS = 1 << 2, // the CompilationDiagnostic keyword
	RECORDED_TIERING = 1 << 3,	// the Compilation keyword
	RECORDED_MODULE_LOADS = 1 << 4, // the Loader keyword
	RECORDED_RUNDOWN = 1 << 5,	// whole or not
	RECORDED_WHOLE_RUNDOWN = 1 << 6,
	RECORDED_PERF_SAMPLES = 1 << 7,
	RECORDED_CUT = 1 << 8,	       // a file ends early
	RECORDED_RUNTIME = 1 << 9,     // any event of it
	RECORDED_IL_MAPS = 1 << 10,    // their keyword; known only where the maps are kept
	RECORDED_EVENT_LOSS = 1 << 11, // the runtime's session dropped events
	RECORDED_PERF_LOSS = 1 << 12,  // perf dropped records
};

// Remedies for a recording that has all of `with` and none of `without`, both of enum recorded.
struct special_remedy {
	unsigned with, without;
	unsigned only; // a bit for each enum recorder that it is for; 0 is all
	// One that is NULL is the same as the first. If that is NULL too, this case does not apply.
	const char *remedies[RECORDER_COUNT];
};

// One way in which a code comes about.
struct finding_kind {
	const struct finding_code *code;
	enum severity severity;
	bool names_runtime; // its remedy needs the files of the very runtime that ran
	bool offers_images; // its remedy adds --images where that would help
	bool json_only;	    // it cost nothing and has no remedy, so views for people leave it out
	const char *remedies[RECORDER_COUNT]; // one that is NULL is the same as the first
	struct special_remedy instead[6];     // the first that applies takes their place
};

enum finding_id {
#define KIND(name, ...) FINDING_##name,
#include "findings/table.h"
	FINDING_COUNT
};
extern const struct finding_kind finding_kinds[FINDING_COUNT];

// Constants, so that the compiler checks the facts against each.
#define KIND(name, code, severity, message, ...) static const char MESSAGE_##name[] = message;
#include "findings/table.h"

#define FINDING(name, ...) FINDING_##name, MESSAGE_##name, ##__VA_ARGS__

struct finding {
	enum finding_id id;
	const char *code;
	enum severity severity;
	uint32_t pid; // PID_UNKNOWN for the whole trace
	const char *message;
	const char *remedy; // NULL until finding_advise()
};
typedef VEC(struct finding) finding_list;

// For a message that takes no facts.
struct finding finding_of(uint32_t pid, enum finding_id id, const char *message);
// The message goes to `arena`, repaired if a fact is not UTF-8.
MUST_USE PRINTF_LIKE(5, 0) struct clrtrace_error *findings_add(finding_list *findings,
							       struct arena *arena, uint32_t pid,
							       enum finding_id id,
							       const char *message, va_list facts);

// How a process was recorded, as far as a remedy depends on it. Strings are NULL when unknown.
struct recording_setup {
	enum recorder recorder;
	unsigned recorded;	// of enum recorded
	bool images_would_help; // unnamed code is known to be precompiled, and its files are
				// lacking
	const char *runtime_version, *arch;
};
// Sets the remedy, which may go to `arena`.
MUST_USE struct clrtrace_error *
finding_advise(struct finding *finding, const struct recording_setup *setup, struct arena *arena);
const char *finding_remedy(enum finding_id id, const struct recording_setup *setup);

static inline bool finding_is_for_people(const struct finding *finding)
{
	return !finding_kinds[finding->id].json_only;
}

static inline bool finding_is_a_loss(const struct finding *finding)
{
	return finding_kinds[finding->id].code->effect == EFFECT_LOSS;
}

static inline bool finding_makes_incomplete(const struct finding *finding)
{
	return finding_kinds[finding->id].code->effect != EFFECT_NONE &&
	       finding->severity != SEVERITY_INFO;
}
