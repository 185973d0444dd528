// The words that facts, the model and reports share. The names are fixed JSON values.
#pragma once

#include "base/common.h"

// In the order in which reports list them.
enum tier {
	TIER_READY_TO_RUN,
	TIER_NGEN,
	TIER_NATIVE_AOT,
	TIER_MIN_OPTS,
	TIER_FULL_OPTS,
	TIER_0,
	TIER_0_INSTRUMENTED,
	TIER_1_OSR,
	TIER_1_INSTRUMENTED,
	TIER_1,
	TIER_JIT, // compiled, tier not stated
	TIER_STUB,
	TIER_NATIVE,
	TIER_UNSEEN, // one or more bodies that existed, of which the trace says nothing
	TIER_COUNT
};

const char *tier_name(enum tier tier);

// Ignores letter case. TIER_COUNT if there is no such tier.
enum tier tier_from_name(const char *name, size_t size);

bool tier_is_jitted(enum tier tier);
bool tier_is_precompiled(enum tier tier);

// Whether tiered compilation makes such a body to replace an earlier one.
static inline bool tier_is_promotion(enum tier tier)
{
	return tier >= TIER_0_INSTRUMENTED && tier <= TIER_1;
}

// What a version rests on: its "source" in JSON.
enum evidence {
	EVIDENCE_EVENT,
	EVIDENCE_RUNDOWN,
	EVIDENCE_ENTRY_POINT,
	EVIDENCE_IMAGE,
	EVIDENCE_IMPLIED,
	EVIDENCE_PERF_MAP,
	EVIDENCE_JITDUMP,
	EVIDENCE_SYMBOLS,
};

const char *evidence_name(enum evidence evidence);

// How an image's load address was found. The name of PLACED_NOT is NULL.
enum placed_by {
	PLACED_NOT,
	PLACED_BY_MAPPING,
	PLACED_BY_METHOD_EVENT,
	PLACED_BY_ENTRY_POINT,
	PLACED_BY_VOTE,
};

const char *placed_by_name(enum placed_by placed_by);

// Why an address has no method name.
enum unresolved_reason {
	RESOLVED,
	UNRESOLVED_UNKNOWN_CODE, // nothing in the trace covers it
	UNRESOLVED_NAMELESS,	 // its method's events came without names
	UNRESOLVED_NO_IMAGE,	 // in a managed module whose image was not used
	UNRESOLVED_NO_SYMBOL,	 // in a native module or the kernel
	UNRESOLVED_STUB,	 // in an image, but in no method: a thunk or padding
	UNRESOLVED_RUNTIME_STUB, // in the runtime's heaps of stubs
	UNRESOLVED_REASON_COUNT
};

const char *unresolved_name(enum unresolved_reason reason);
const char *unresolved_description(enum unresolved_reason reason);

static inline bool unresolved_may_be_managed(enum unresolved_reason reason)
{
	return reason == UNRESOLVED_UNKNOWN_CODE || reason == UNRESOLVED_NAMELESS ||
	       reason == UNRESOLVED_NO_IMAGE;
}

// Why a method's first body came from the JIT.
enum jit_cause {
	CAUSE_UNKNOWN,
	CAUSE_MODULE_NOT_PRECOMPILED,
	CAUSE_MODULE_REJECTED,
	CAUSE_GENERIC_INSTANTIATION,
	CAUSE_BODY_REJECTED,
	CAUSE_AGGRESSIVE_OPTIMIZATION,
	CAUSE_NOT_COMPILED,
	CAUSE_INTEROP_STUB,
	CAUSE_DYNAMIC,
	CAUSE_COUNT
};

const char *jit_cause_name(enum jit_cause cause);

// CAUSE_COUNT if there is no such cause.
enum jit_cause jit_cause_from_name(const char *name);

// Whose code an address is.
enum area {
	AREA_MANAGED,
	AREA_JIT,
	AREA_RUNTIME,
	AREA_KERNEL,
	AREA_NATIVE,
	AREA_UNKNOWN,
	AREA_COUNT
};

const char *area_name(enum area area);

// The JIT, the runtime, or other native code, by a file name without its folder.
enum area area_of_native_file(const char *name);

enum sampler {
	SAMPLER_EVENTPIPE,
	SAMPLER_ETW_TIMER,
	SAMPLER_ETW_PMC,
	SAMPLER_PERF
};

const char *sampler_name(enum sampler sampler);

enum maybe {
	MAYBE_UNKNOWN,
	MAYBE_NO,
	MAYBE_YES
};

static inline enum maybe maybe_from(bool value)
{
	return value ? MAYBE_YES : MAYBE_NO;
}

#define PID_UNKNOWN UINT32_MAX	    // a sample's: look its thread up. A finding's: the whole trace.
#define PID_KERNEL (UINT32_MAX - 1) // a mapping's or a symbol's: it is in every process
#define REJIT_ID_UNKNOWN UINT64_MAX
