// Tells a runtime-async method from its thunk.
//
// From .NET 11 on a method that returns a task may have a second half of the same name, its async
// variant, which returns the task's result. Often one half is only a thunk that calls the other. An
// image's metadata says so. Without it the tiers do: a thunk is compiled once, and never tiered.
#include "base/hash.h"
#include "parsers/metadata/signature.h"
#include "parsers/r2r/image_names.h"
#include "symbolize/symbolize.h"

enum {
	FIRST_ASYNC_RUNTIME = 11
};

enum async_half {
	HALF_TASK,
	HALF_VARIANT,
	HALF_COUNT
};

struct async_pairing {
	struct idmap tiered[HALF_COUNT]; // by half_key(): the halves of which tiering made a body
	struct text signature;
};

static void async_pairing_deinit(struct async_pairing *pairing)
{
	idmap_deinit(&pairing->tiered[HALF_TASK]);
	idmap_deinit(&pairing->tiered[HALF_VARIANT]);
	text_deinit(&pairing->signature);
}

static unsigned long runtime_major(const struct process *process)
{
	return process->runtime.version ? strtoul(process->runtime.version, NULL, 10) : 0;
}

bool method_may_be_thunk(const struct process *process, const struct method *method)
{
	return runtime_major(process) >= FIRST_ASYNC_RUNTIME && method->name.signature &&
	       strstr(method->name.signature, "System.Threading.Tasks.");
}

// The key that both halves share, if the method is that half; 0 if it cannot be. Only conversion
// operators can otherwise differ in nothing but their result.
static uint64_t half_key(struct async_pairing *pairing, const struct method *method,
			 enum async_half half)
{
	struct method_name name = method->name;
	if (!name.method || !name.signature || method->dynamic || starts_with(name.method, "op_"))
		return 0;
	if (half == HALF_TASK) {
		text_cut(&pairing->signature, 0);
		if (!spell_async_signature(&pairing->signature, name.signature))
			return 0;
		name.signature = text_string(&pairing->signature);
	}
	const char *signature = bare_signature(&name);
	const uint64_t parts[] = {name.type ? pool_id(name.type) : ID_NONE, pool_id(name.method),
				  hash_bytes(signature, strlen(signature))};
	return hash_bytes(parts, sizeof(parts));
}

static bool is_tiered(const struct method *method)
{
	method_each_version(version, method) {
		if (version->tier == TIER_0 || tier_is_promotion(version->tier))
			return true;
	}
	return false;
}

static bool is_only(const struct method *method, enum tier tier)
{
	return method->versions && !method->versions->next && method->versions->tier == tier;
}

static bool other_half_is_tiered(struct async_pairing *pairing, const struct method *method,
				 enum async_half half)
{
	uint64_t key = half_key(pairing, method, half);
	enum async_half other = half == HALF_TASK ? HALF_VARIANT : HALF_TASK;
	return key && idmap_get(&pairing->tiered[other], key) != ID_NONE;
}

static struct clrtrace_error *judge_method(struct async_pairing *pairing, struct trace *trace,
					   const struct method *method)
{
	bool thunk = method->thunk == MAYBE_YES;
	if (method->thunk == MAYBE_UNKNOWN && is_only(method, TIER_FULL_OPTS))
		thunk = other_half_is_tiered(pairing, method, HALF_TASK) ||
			other_half_is_tiered(pairing, method, HALF_VARIANT);
	// Precompiled, it is a thunk or a half of its own that was seldom called.
	if (method->thunk == MAYBE_UNKNOWN && is_only(method, TIER_READY_TO_RUN) &&
	    other_half_is_tiered(pairing, method, HALF_TASK))
		method_mark_unpaired(method);
	if (!thunk || !method->name.method || strstr(method->name.method, RESUMPTION_SUFFIX))
		return NULL;
	return method_name_thunk(trace, method, THUNK_SUFFIX);
}

static struct clrtrace_error *find_thunks(struct trace *trace, const struct process *process)
{
	SCOPED(async_pairing_deinit) struct async_pairing pairing = {0};
	vec_each(method, &process->methods) {
		for (enum async_half half = 0; half < HALF_COUNT && is_tiered(*method); half++) {
			uint64_t key = half_key(&pairing, *method, half);
			if (key)
				TRY(idmap_put(&pairing.tiered[half], key, 0));
		}
	}
	vec_each(method, &process->methods)
		TRY(judge_method(&pairing, trace, *method));
	return text_check(&pairing.signature);
}

struct clrtrace_error *symbolize_thunks(struct symbolizer *symbolizer)
{
	vec_each(process, &symbolizer->trace->processes) {
		unsigned long major = runtime_major(*process);
		if (!major || major >= FIRST_ASYNC_RUNTIME)
			TRY(find_thunks(symbolizer->trace, *process));
	}
	return NULL;
}
