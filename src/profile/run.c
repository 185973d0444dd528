#include "profile/run.h"

#include "base/hash.h"
#include "profile/leaves.h"

#include <math.h>

void run_destroy(struct run *run)
{
	if (!run)
		return;
	vec_free(&run->iterations);
	vec_free(&run->methods);
	vec_free(&run->unnamed);
	pool_deinit(&run->strings);
	arena_deinit(&run->arena);
	free(run);
}

void run_list_deinit(run_list *runs)
{
	vec_each(run, runs)
		run_destroy(*run);
	vec_free(runs);
}

struct clrtrace_error *run_keep_text(struct run *run, const char **text)
{
	if (*text)
		TRY_ALLOC(*text = pool_add(&run->strings, *text));
	return NULL;
}

static int compare_names(const void *first, const void *second)
{
	return strcmp(*(const char *const *)first, *(const char *const *)second);
}

static struct clrtrace_error *keep_inlinees(struct run *run, struct run_code *code)
{
	const char **names = arena_array(&run->arena, code->inlinee_count + 1, sizeof(*names));
	TRY_ALLOC(names);
	for (size_t i = 0; i < code->inlinee_count; i++)
		TRY_ALLOC(names[i] = pool_add(&run->strings, code->inlinees[i]));
	qsort(names, code->inlinee_count, sizeof(*names), compare_names);
	size_t kept = 0;
	for (size_t i = 0; i < code->inlinee_count; i++) {
		if (!kept || names[kept - 1] != names[i])
			names[kept++] = names[i];
	}
	code->inlinees = names;
	code->inlinee_count = kept;
	return NULL;
}

int run_refusal_order(const void *first, const void *second)
{
	const struct run_refusal *a = first, *b = second;
	ORDER_BY(strcmp(a->name, b->name), 0);
	return strcmp(a->reason, b->reason);
}

static struct clrtrace_error *keep_refusals(struct run *run, struct run_code *code)
{
	TRY_ALLOC(code->refusals = arena_copy(&run->arena, code->refusals,
					      code->refusal_count * sizeof(*code->refusals)));
	for (size_t i = 0; i < code->refusal_count; i++) {
		TRY(run_keep_text(run, &code->refusals[i].name));
		TRY(run_keep_text(run, &code->refusals[i].reason));
	}
	qsort(code->refusals, code->refusal_count, sizeof(*code->refusals), run_refusal_order);
	return NULL;
}

uint64_t run_body_variant(const char *type_arguments, enum tier tier, size_t step)
{
	const char *text = type_arguments ? type_arguments : "";
	return hash_bytes_wide(text, strlen(text), tier == TIER_JIT ? step : 0).low;
}

static struct clrtrace_error *keep_bodies(struct run *run, struct run_method *method)
{
	TRY_ALLOC(method->bodies = arena_copy(&run->arena, method->bodies,
					      method->body_count * sizeof(*method->bodies)));
	for (size_t i = 0; i < method->body_count; i++) {
		struct code_listing *kept = &method->bodies[i].listing, borrowed = *kept;
		if (borrowed.items)
			TRY(code_listing_copy(kept, &borrowed, &run->arena));
	}
	return NULL;
}

struct clrtrace_error *run_add_method(struct run *run, struct run_method method)
{
	// That of a dynamic method may give types by address, which differs in every process: as
	// "pMT: 0x7fd45a8393d0" in events, and as "/* MT: 0x7fd45a8393d0 */" in symbols.
	if (method.name.signature && strstr(method.name.signature, "MT: "))
		method.name.signature = NULL;
	const char **texts[] = {&method.module, &method.full_name, &method.name.type,
				&method.name.method, &method.name.signature};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		TRY(run_keep_text(run, texts[i]));
	struct run_code *code = &method.code;
	code->self = method.self;
	enum tier *sequence = arena_array(&run->arena, code->steps + 1, sizeof(*sequence));
	TRY_ALLOC(sequence);
	for (size_t i = 0; i < code->steps; i++)
		sequence[i] = code->sequence[i];
	code->sequence = sequence;
	if (code->inlinees)
		TRY(keep_inlinees(run, code));
	if (code->refusal_count)
		TRY(keep_refusals(run, code));
	if (method.body_count)
		TRY(keep_bodies(run, &method));
	else
		method.bodies = NULL;
	return vec_push(&run->methods, method);
}

struct clrtrace_error *run_keep_settings(struct run *run, const struct settings *settings)
{
	if (!settings)
		return NULL;
	SCOPED(text_deinit) struct text text = {0};
	text_add_settings(&text, settings);
	TRY(text_check(&text));
	run->settings = text.bytes;
	return run_keep_text(run, &run->settings);
}

void run_add_finding(struct run *run, const char *code)
{
	run->has_losses |= finding_code_effect(code) == EFFECT_LOSS;
	run->not_final_tier |= same_text(code, "not_final_tier");
	run->iterations_lost |= same_text(code, "iterations_lost");
	run->measured_samples_lost |= same_text(code, "measured_samples_lost");
}

double run_lost_samples(const struct run *run)
{
	if (run->iterations_lost)
		return INFINITY;
	return !run->iterations.count || run->measured_samples_lost ? run->lost : 0;
}

int run_method_order(const struct run_method *a, const struct run_method *b)
{
	int order = compare_text(a->full_name, b->full_name);
	order = order ? order : strcmp(bare_signature(&a->name), bare_signature(&b->name));
	return order ? order : compare_text(a->module, b->module);
}

// Of namesakes, the one whose code stands for them all comes first.
static int compare_methods(const void *first, const void *second)
{
	const struct run_method *a = first, *b = second;
	int order = run_method_order(a, b);
	if (order)
		return order;
	ORDER_BY(b->self, a->self);
	ORDER_BY(b->code.steps, a->code.steps);
	ORDER_BY(b->code.size, a->code.size);
	return COMPARE(a->id, b->id);
}

static void add_namesake(struct run_method *into, const struct run_method *namesake)
{
	into->self = add_saturating(into->self, namesake->self);
	into->external = add_saturating(into->external, namesake->external);
	into->code.has_namesakes = true;
	into->weight += namesake->weight;
	into->inclusive.samples += namesake->inclusive.samples;
	into->inclusive.weight += namesake->inclusive.weight;
	into->ns_per_op += namesake->ns_per_op;
	for (enum tier tier = 0; tier < TIER_COUNT; tier++)
		into->by_tier[tier] = add_saturating(into->by_tier[tier], namesake->by_tier[tier]);
}

static int compare_bodies(const void *first, const void *second)
{
	const struct run_body *a = first, *b = second;
	ORDER_BY(b->self, a->self);
	ORDER_BY(b->tier, a->tier);
	ORDER_BY(a->variant, b->variant);
	ORDER_BY(a->fingerprint.code, b->fingerprint.code);
	return COMPARE(a->fingerprint.layout, b->fingerprint.layout);
}

// Gives `first` the bodies of all its namesakes, which follow it.
static struct clrtrace_error *join_bodies(struct run *run, struct run_method *first)
{
	const struct run_method *end = first + 1, *last = vec_last(&run->methods);
	size_t count = first->body_count;
	for (; end <= last && run_method_order(first, end) == 0; end++)
		count += end->body_count;
	if (count > first->body_count) {
		struct run_body *all = arena_array(&run->arena, count, sizeof(*all)), *next = all;
		TRY_ALLOC(all);
		for (const struct run_method *method = first; method < end; method++) {
			for (size_t i = 0; i < method->body_count; i++)
				*next++ = method->bodies[i];
		}
		first->bodies = all;
		first->body_count = count;
	}
	if (count > 1)
		qsort(first->bodies, count, sizeof(*first->bodies), compare_bodies);
	return NULL;
}

double run_mean_weight(const struct run *run)
{
	return run->total ? run->weight / (double)run->total : 0;
}

static void weigh_tally(struct run_tally *tally, double mean)
{
	tally->weight = mean > 0 && tally->weight > 0 ? tally->weight / mean : tally->samples;
}

// No sample weighs less than 1, so a method with samples always has a cost.
static void weigh_samples(struct run *run)
{
	double named = 0;
	vec_each(method, &run->methods)
		named += method->weight;
	if (run->weight > 0)
		run->weight = fmax(run->weight, fmax(named, (double)run->total));
	double mean = run_mean_weight(run);
	bool weighted = mean > 0 && named > 0;
	vec_each(method, &run->methods) {
		double self = (double)method->self;
		method->weighted = weighted && self > 0 ? fmax(method->weight, self) / mean : self;
		weigh_tally(&method->inclusive, mean);
	}
	vec_each(row, &run->unnamed)
		weigh_tally(&row->self, mean);
	if (weighted && !run->partial && run->total > run->named)
		run->hidden *= (run->weight - named) / (double)(run->total - run->named) / mean;
}

struct clrtrace_error *run_finish(struct run *run)
{
	vec_sort(&run->methods, compare_methods);
	struct run_method *methods = run->methods.items;
	uint32_t kept = 0;
	uint64_t listed = 0;
	vec_each(method, &run->methods) {
		listed = add_saturating(listed, method->self);
		if (kept && run_method_order(&methods[kept - 1], method) == 0) {
			add_namesake(&methods[kept - 1], method);
		} else {
			// The namesake with the most samples comes first.
			if (method->self)
				TRY(join_bodies(run, method));
			methods[kept++] = *method;
		}
	}
	run->methods.count = kept;
	run->partial = listed < run->named;
	run->named = MAX(run->named, listed);
	run->total = MAX(run->total, run->named);
	weigh_samples(run);
	return NULL;
}

void run_mark_known_calls(struct run *run)
{
	vec_each(method, &run->methods) {
		if (!method->self)
			continue;
		run->waiting -= MIN(run->waiting, method->waiting ? method->self : 0);
		method->waiting = method_waits(&method->name, method->self, method->external);
		method->safepoint = !method->waiting && is_safepoint_frame(&method->name);
		run->waiting = add_saturating(run->waiting, method->waiting ? method->self : 0);
	}
}

uint64_t run_working_samples(const struct run *run)
{
	return run->total - MIN(run->waiting, run->total);
}

double run_sample_cost(const struct run *run)
{
	double ns = 0, samples = 0;
	vec_each(method, &run->methods) {
		ns += method->ns_per_op;
		samples += method->ns_per_op > 0 ? method->weighted : 0;
	}
	return ns > 0 && samples > 0 ? ns / samples : 1;
}

double run_ns_per_op(const struct run *run)
{
	double ns = 0, operations = 0;
	vec_each(iteration, &run->iterations) {
		ns += iteration->ns;
		operations += iteration->operations;
	}
	return operations > 0 ? ns / operations : (double)NAN;
}

bool run_samples_cpu(const struct run *run)
{
	return run->sample_source &&
	       !same_text(run->sample_source, sampler_name(SAMPLER_EVENTPIPE));
}

static bool has_timed_samples(const struct run *run)
{
	vec_each(method, &run->methods) {
		if (method->ns_per_op > 0)
			return run->sample_interval_ms > 0;
	}
	return false;
}

// Without an interval, the methods' times were derived from the clock.
double run_cpu_ns_per_op(const struct run *run)
{
	if (!run_samples_cpu(run) || !has_timed_samples(run))
		return NAN;
	return (double)run_working_samples(run) * run_sample_cost(run);
}

bool run_was_off_cpu(const struct run *run)
{
	double counting_error = 1 / sqrt((double)run_working_samples(run));
	return run_cpu_ns_per_op(run) * (1 + counting_error) < 0.9 * run_ns_per_op(run);
}

double run_sampler_delay(const struct run *run)
{
	if (run_samples_cpu(run) || !has_timed_samples(run))
		return NAN;
	double operations = 0;
	vec_each(iteration, &run->iterations)
		operations += iteration->operations;
	return run_sample_cost(run) * operations / (run->sample_interval_ms * 1e6);
}
