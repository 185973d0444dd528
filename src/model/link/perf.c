// Matches the runtime's events to the perf samples of the same run.
//
// Equal pids prove little: in a container the runtime reports its own, and perf the host's. But the
// JIT's heap lies at a random address, so the process that has mapped it is the same one.
#include "model/link/store.h"
#include "model/sample_log.h"

enum {
	BODIES_TRIED = 32, // for each process; perf may have stopped before some were compiled
	// The search visits every mapping for each body.
	MOST_STEPS = 1 << 28,
};

enum {
	SAMPLED,
	SAMPLED_WITH_HEAP, // perf has also recorded its memory without a file
};

struct pid_matcher {
	struct facts *facts;
	struct idmap sampled; // by perf's pid
	struct idmap tries;   // by the runtime's pid: bodies so far
	uint64_t steps;
	bool matched;
};

static void pid_matcher_deinit(struct pid_matcher *matcher)
{
	idmap_deinit(&matcher->sampled);
	idmap_deinit(&matcher->tries);
}

const struct part_fact *find_part(const struct trace *trace, bool perf)
{
	vec_each(part, &trace->parts) {
		if (part->format->samples_only == perf)
			return part;
	}
	return NULL;
}

static bool is_heap(const struct pid_matcher *matcher, const struct mapping_fact *mapping)
{
	return !mapping->path && !mapping->made_up &&
	       idmap_get(&matcher->sampled, mapping->pid) != ID_NONE;
}

static struct clrtrace_error *list_sampled(struct pid_matcher *matcher)
{
	vec_each(counter, &matcher->facts->trace->counters) {
		vec_each(thread, &counter->log->threads) {
			if (counter->sampler == SAMPLER_PERF)
				TRY(idmap_put(&matcher->sampled, thread->pid, SAMPLED));
		}
	}
	vec_each(mapping, &matcher->facts->mappings) {
		if (is_heap(matcher, mapping))
			TRY(idmap_put(&matcher->sampled, mapping->pid, SAMPLED_WITH_HEAP));
	}
	return NULL;
}

// `expected` if it has a heap at `address`; else the one process that has; else PID_UNKNOWN.
static uint32_t find_owner(struct pid_matcher *matcher, uint64_t address, uint32_t expected)
{
	uint32_t owner = PID_UNKNOWN;
	bool several = false;
	matcher->steps += matcher->facts->mappings.count;
	vec_each(mapping, &matcher->facts->mappings) {
		if (address - mapping->start >= mapping->size || !is_heap(matcher, mapping))
			continue;
		if (mapping->pid == expected)
			return expected;
		several |= owner != PID_UNKNOWN && owner != mapping->pid;
		owner = mapping->pid;
	}
	return several ? PID_UNKNOWN : owner;
}

static struct clrtrace_error *match_by_addresses(struct pid_matcher *matcher)
{
	struct facts *facts = matcher->facts;
	vec_each(note, &facts->code) {
		uint32_t pid = note->code.at.pid, tries = idmap_get(&matcher->tries, pid) + 1;
		if (note->kind != NOTE_CODE || !tier_is_jitted(note->code.tier) ||
		    tries > BODIES_TRIED || matcher->steps > MOST_STEPS)
			continue;
		uint32_t owner = find_owner(matcher, note->code.start, outer_pid(facts, pid));
		TRY(idmap_put(&matcher->tries, pid, owner == PID_UNKNOWN ? tries : BODIES_TRIED));
		if (owner != pid)
			facts_pid_alias(facts, pid, owner);
		matcher->matched |= owner != PID_UNKNOWN;
	}
	return facts_check(facts);
}

// Where one side has no addresses to compare, the pid has to do.
static bool matches_by_pid(const struct pid_matcher *matcher, uint32_t pid)
{
	uint32_t sampled = idmap_get(&matcher->sampled, outer_pid(matcher->facts, pid));
	return sampled == SAMPLED ||
	       (sampled == SAMPLED_WITH_HEAP && idmap_get(&matcher->tries, pid) == ID_NONE);
}

static bool is_from_side_file(const struct symbol_fact *symbol)
{
	return symbol->evidence == EVIDENCE_JITDUMP || symbol->evidence == EVIDENCE_PERF_MAP;
}

// Without perf's mappings, a jitdump or a perf map must list some body that the events list.
static struct clrtrace_error *drop_foreign_symbols(struct facts *facts)
{
	SCOPED(idmap_deinit) struct idmap pid_by_start = {0}, confirmed = {0};
	vec_each(note, &facts->code) {
		if (note->kind == NOTE_CODE && note->code.at.pid != PID_UNKNOWN)
			TRY(idmap_put(&pid_by_start, note->code.start, note->code.at.pid));
	}
	vec_each(symbol, &facts->symbols) {
		if (idmap_get(&pid_by_start, symbol->start) == symbol->pid)
			TRY(idmap_put(&confirmed, symbol->pid, 0));
	}
	size_t kept = 0;
	vec_each(symbol, &facts->symbols) {
		if (!pid_by_start.count || !is_from_side_file(symbol) ||
		    idmap_get(&confirmed, symbol->pid) != ID_NONE)
			facts->symbols.items[kept++] = *symbol;
	}
	if (kept == facts->symbols.count)
		return NULL;
	facts->symbols.count = kept;
	return trace_raise(facts->trace, PID_UNKNOWN, FINDING(SIDE_FILE_FOREIGN));
}

struct clrtrace_error *link_perf(struct facts *facts)
{
	const struct part_fact *events = find_part(facts->trace, false);
	const struct part_fact *perf = find_part(facts->trace, true);
	if (events && !perf && facts->symbols.count)
		return drop_foreign_symbols(facts);
	if (!events || !perf)
		return NULL;
	SCOPED(pid_matcher_deinit) struct pid_matcher matcher = {.facts = facts};
	TRY(list_sampled(&matcher));
	TRY(match_by_addresses(&matcher));

	bool matched = matcher.matched || facts->wrappers.count ||
		       (!facts->code.count && !facts->runtimes.count);
	vec_each(note, &facts->code)
		matched = matched || matches_by_pid(&matcher, note->code.at.pid);
	vec_each(runtime, &facts->runtimes)
		matched = matched || matches_by_pid(&matcher, runtime->at.pid);
	return matched ? NULL
		       : error_different_recordings(
				 events, perf,
				 "their processes do not meet, as perf has no sample of "
				 "the traced one");
}
