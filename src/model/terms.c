#include "model/terms.h"

#include <strings.h>

const char *tier_name(enum tier tier)
{
	static const char *const names[TIER_COUNT] = {
		"ReadyToRun",
		"NGen",
		"NativeAOT",
		"MinOpts",
		"FullOpts",
		"Tier0",
		"Tier0Instrumented",
		"Tier1OSR",
		"Tier1Instrumented",
		"Tier1",
		"Jit",
		"Stub",
		"Native",
		"Unseen",
	};
	return names[tier];
}

enum tier tier_from_name(const char *name, size_t size)
{
	for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
		if (strlen(tier_name(tier)) == size &&
		    strncasecmp(tier_name(tier), name, size) == 0)
			return tier;
	}
	return TIER_COUNT;
}

bool tier_is_jitted(enum tier tier)
{
	return tier >= TIER_MIN_OPTS && tier <= TIER_JIT;
}

bool tier_is_precompiled(enum tier tier)
{
	return tier <= TIER_NATIVE_AOT;
}

const char *evidence_name(enum evidence evidence)
{
	static const char *const names[] = {"event",   "rundown",  "entry_point", "image",
					    "implied", "perf_map", "jitdump",	  "symbols"};
	return names[evidence];
}

const char *placed_by_name(enum placed_by placed_by)
{
	static const char *const names[] = {NULL, "mapping", "method_event", "entry_point", "vote"};
	return names[placed_by];
}

static const struct {
	const char *name, *description;
} unresolved_reasons[UNRESOLVED_REASON_COUNT] = {
	[UNRESOLVED_UNKNOWN_CODE] = {"unknown_code", "no event or image covers the address"},
	[UNRESOLVED_NAMELESS] = {"nameless_method", "the method's events carry no name"},
	[UNRESOLVED_NO_IMAGE] = {"no_image", "precompiled code, and its image was not read"},
	[UNRESOLVED_NO_SYMBOL] = {"no_symbol", "native code without a symbol"},
	[UNRESOLVED_STUB] = {"stub", "a stub between the methods of an image"},
	[UNRESOLVED_RUNTIME_STUB] = {"runtime_stub", "a stub of the runtime"},
};

const char *unresolved_name(enum unresolved_reason reason)
{
	return unresolved_reasons[reason].name;
}

const char *unresolved_description(enum unresolved_reason reason)
{
	return unresolved_reasons[reason].description;
}

const char *area_name(enum area area)
{
	static const char *const names[AREA_COUNT] = {"managed", "jit",	   "runtime",
						      "kernel",	 "native", "unknown"};
	return names[area];
}

enum area area_of_native_file(const char *name)
{
	static const struct {
		const char *file;
		enum area area;
	} known[] = {
		{"clrjit.dll", AREA_JIT},	    {"libclrjit.so", AREA_JIT},
		{"libclrjit.dylib", AREA_JIT},	    {"mscorjit.dll", AREA_JIT},
		{"compatjit.dll", AREA_JIT},	    {"protojit.dll", AREA_JIT},
		{"coreclr.dll", AREA_RUNTIME},	    {"libcoreclr.so", AREA_RUNTIME},
		{"libcoreclr.dylib", AREA_RUNTIME}, {"clr.dll", AREA_RUNTIME},
		{"mscorwks.dll", AREA_RUNTIME},	    {"clrgc.dll", AREA_RUNTIME},
		{"libclrgc.so", AREA_RUNTIME},	    {"clrgcexp.dll", AREA_RUNTIME},
		{"libclrgcexp.so", AREA_RUNTIME},
	};
	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (strcasecmp(name, known[i].file) == 0)
			return known[i].area;
	}
	return AREA_NATIVE;
}

const char *sampler_name(enum sampler sampler)
{
	static const char *const names[] = {"eventpipe", "etw_timer", "etw_pmc", "perf"};
	return names[sampler];
}

const char *jit_cause_name(enum jit_cause cause)
{
	static const char *const names[CAUSE_COUNT] = {
		"unknown",	   "module_not_precompiled",
		"module_rejected", "generic_instantiation",
		"body_rejected",   "aggressive_optimization",
		"not_compiled",	   "interop_stub",
		"dynamic",
	};
	return names[cause];
}

enum jit_cause jit_cause_from_name(const char *name)
{
	enum jit_cause cause = 0;
	while (cause < CAUSE_COUNT && !same_text(jit_cause_name(cause), name))
		cause++;
	return cause;
}
