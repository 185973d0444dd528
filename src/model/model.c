#include "model/model.h"

#include "model/sample_log.h"
#include "model/stacks.h"
#include "model/writable.h"

static void process_deinit(struct process *process)
{
	vec_free(&process->threads);
	vec_free(&process->modules);
	idmap_deinit(&process->last_module_by_file);
	vec_free(&process->mappings);
	vec_free(&process->methods);
	vec_free(&process->markers);
	vec_free(&process->intervals);
	vec_free(&process->types);
	vec_free(&process->symbols);
	code_map_deinit(&process->code);
	code_map_deinit(&process->mapped);
}

void trace_destroy(struct trace *trace)
{
	if (!trace)
		return;
	vec_each(process, &trace->processes)
		process_deinit(WRITABLE(*process));
	process_deinit(&trace->kernel);
	vec_each(file, &trace->attachments)
		file_close(*file);
	vec_each(counter, &trace->counters)
		sample_log_destroy(counter->log);
	event_tally_deinit(&trace->event_counts);
	vec_free(&trace->parts);
	vec_free(&trace->findings);
	vec_free(&trace->attachments);
	vec_free(&trace->counters);
	vec_free(&trace->processes);
	idmap_deinit(&trace->pid_aliases);
	vec_free(&trace->locations);
	free(trace->method_of);
	vec_free(&trace->event_stacks);
	stacks_destroy(trace->stacks);
	text_deinit(&trace->scratch);
	pool_deinit(&trace->strings);
	arena_deinit(&trace->arena);
	free(trace);
}

const struct process *trace_process_at(const struct trace *trace, uint32_t pid, int64_t time_ns)
{
	size_t begun = vec_partition(
		&trace->processes, item,
		(*item)->pid < pid || ((*item)->pid == pid && (*item)->live.from_ns <= time_ns));
	// A pid's first lifetime also takes what comes before it.
	for (size_t i = begun ? begun - 1 : 0; i <= begun && i < trace->processes.count; i++) {
		if (trace->processes.items[i]->pid == pid)
			return trace->processes.items[i];
	}
	return NULL;
}

bool trace_is_complete(const struct trace *trace)
{
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		bool damage = kind == LOSS_TRUNCATED || loss_kinds[kind].finding == FINDING_DAMAGED;
		if (damage && trace->losses[kind].count)
			return false;
	}
	return true;
}

uint64_t trace_events_lost(const struct trace *trace)
{
	return add_saturating(trace->losses[LOSS_EVENTS_DROPPED].count,
			      trace->losses[LOSS_RECORDS_DROPPED].count);
}

const char *bare_signature(const struct method_name *name)
{
	const char *signature = name->signature ? name->signature : "";
	signature += starts_with(signature, "instance ") ? strlen("instance ") : 0;
	return signature + (starts_with(signature, "generic ") ? strlen("generic ") : 0);
}

void text_add_full_name(struct text *text, const struct method_name *name)
{
	if (name->type && *name->type) {
		text_add(text, name->type);
		text_add_char(text, '.');
	}
	text_add(text, name->method);
}

bool process_saw_every_load(const struct process *process, const struct method *method)
{
	const struct coverage *coverage = &process->coverage;
	// Threads write their events apart, so even a cut can take one thread's early load and keep
	// another's later one.
	if (!coverage->method_loads || !coverage->lossless)
		return false;
	if (coverage->from_start)
		return !coverage->loads_missed;
	return method->module && method->module->load_seen;
}

bool method_implies_body(const struct process *process, const struct method *method)
{
	const struct version *first = NULL;
	method_each_version(version, method) {
		if (tier_is_precompiled(version->tier) || !version->rejit_id ||
		    version->rejit_id == REJIT_ID_UNKNOWN)
			return false;
		first = first && first->rejit_id < version->rejit_id ? first : version;
	}
	if (!first || method->dynamic)
		return false;
	// The runtime makes such code from precompiled code and nothing else.
	if (first->tier == TIER_1_INSTRUMENTED)
		return true;
	// A profiler's ReJIT before the first call skips a number too, but starts over at Tier0.
	return first->tier == TIER_1 && !process->coverage.entry_points && method->module &&
	       method->module->ready_to_run && process_saw_every_load(process, method);
}

location_id process_find(const struct process *process, uint64_t address, int64_t time_ns,
			 struct span *stable)
{
	struct span unused = SPAN_ALWAYS;
	stable = stable ? stable : &unused;
	location_id location = code_map_find(&process->code, address, time_ns, stable);
	if (location != ID_NONE)
		return location;
	uint32_t mapping = code_map_find(&process->mapped, address, time_ns, stable);
	if (mapping != ID_NONE)
		return process->mappings.items[mapping]->location;
	bool kernel = is_kernel_address(address) || (process->kernel_at_2_gib && address >> 31);
	return kernel ? LOCATION_KERNEL : LOCATION_UNKNOWN;
}
