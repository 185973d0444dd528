#include "commands/diff/startups.h"

#include "parsers/input/text_file.h"

#include <math.h>

// What tells methods apart, in the order in which it is asked.
enum matched_part {
	PART_NAME,
	PART_SIGNATURE,
	PART_MODULE,
	PART_TYPE_ARGUMENTS,
	PART_COUNT
};

// One method of one run. Runs are numbered through both sides.
struct jitted_entry {
	const struct startup_run_method *method;
	enum side side;
	size_t run;
	const char *parts[PART_COUNT]; // NULL where unknown
};

// How often one run has a method: without what tracing needed, and with it.
struct jitted_tally {
	uint64_t own, all;
};

struct startup_comparison {
	struct startup_diff diff;
	VEC(struct jitted_entry) entries;
	VEC(struct jitted_tally) tallies; // by run
	struct pool parts;
};

static void startup_comparison_deinit(struct startup_comparison *comparison)
{
	each_side(side) {
		struct startup_side *of = &comparison->diff.sides[side];
		vec_each(run, &of->runs)
			startup_run_deinit(run);
		vec_free(&of->runs);
		vec_free(&of->counts);
		vec_free(&of->only);
	}
	vec_free(&comparison->entries);
	vec_free(&comparison->tallies);
	pool_deinit(&comparison->parts);
}

bool diff_has_stored_startup(const struct invocation *invocation, const text_list paths[SIDES])
{
	each_side(side) {
		vec_each(path, &paths[side]) {
			if (startup_file_is_stored(*path, option_text(invocation, "encoding")))
				return true;
		}
	}
	return false;
}

// ---- Reading ----

static bool same_ms(double a, double b)
{
	// JSON keeps nine digits.
	return isnan(a) ? isnan(b) : fabs(a - b) <= 1e-8 * fabs(a);
}

static bool same_bounds(struct startup_bounds a, struct startup_bounds b)
{
	return same_ms(a.from_ms, b.from_ms) && same_ms(a.to_ms, b.to_ms) &&
	       same_text(a.until, b.until);
}

static struct clrtrace_error *read_run(struct request *request, const char *path,
				       struct pattern *until, struct startup_run *run)
{
	const struct selection_options *options = &request->selection;
	bool stored;
	TRY(text_file_is_json(path, &stored));
	if (!stored)
		return startup_run_from_trace(run, request, path, until);
	TRY(startup_run_from_file(run, path, option_text(request->invocation, "encoding"),
				  options));
	if (run->has_losses && option_given(request->invocation, "strict"))
		request->invocation->status = EXIT_CANNOT_TELL;
	bool bounded = until || options->has_from || options->has_to;
	if (options->has_tid || options->benchmark ||
	    (bounded && !same_bounds(run->bounds, startup_bounds_of(options, until))))
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s: a stored start-up cannot be narrowed; give --from, --to and "
				 "--until to `startup` instead",
				 path);
	return NULL;
}

static struct clrtrace_error *read_runs(struct startup_diff *diff, struct request *request,
					const text_list paths[SIDES])
{
	AUTO(pattern_free) struct pattern *until = NULL;
	TRY(option_method_pattern(request->invocation, "--until", &until));
	each_side(side) {
		struct startup_side *of = &diff->sides[side];
		vec_each(path, &paths[side]) {
			TRY(vec_push(&of->runs, (struct startup_run){0}));
			struct startup_run *run = vec_last(&of->runs);
			TRY(read_run(request, *path, until, run));
			if (!same_bounds(run->bounds, diff->sides[SIDE_BASE].runs.items[0].bounds))
				return error_new(CLRTRACE_ERROR_USAGE,
						 "%s and %s do not have the same --from, --to and "
						 "--until",
						 paths[SIDE_BASE].items[0], *path);
			of->incomplete = of->incomplete ? of->incomplete : run->incomplete;
			of->may_end_late |= run->may_end_late;
		}
	}
	return NULL;
}

// ---- Counting ----

static enum pattern_reading choose_reading(const struct startup_diff *diff, struct pattern *pattern)
{
	for (enum pattern_reading reading = 0; pattern && reading < READING_COUNT; reading++) {
		each_side(side) {
			vec_each(run, &diff->sides[side].runs) {
				vec_each(method, &run->methods) {
					if (spelled_method_matches(pattern, reading,
								   &method->spelled))
						return reading;
				}
			}
		}
	}
	return READING_RUNTIME;
}

static void mean_add(struct jitted_mean *mean, const struct startup_run_method *method)
{
	mean->methods++;
	if (method->jit_ns != TIME_UNKNOWN)
		mean->jit_ns += (double)method->jit_ns;
}

static void mean_finish(struct jitted_mean *mean, size_t runs)
{
	mean->jit_ns = mean->methods > 0 && !(mean->jit_ns > 0) ? (double)NAN
								: mean->jit_ns / (double)runs;
	mean->methods /= (double)runs;
}

static struct clrtrace_error *count_side(struct startup_comparison *comparison, enum side side,
					 const struct diff_options *options,
					 enum pattern_reading reading)
{
	struct startup_side *of = &comparison->diff.sides[side];
	vec_each(run, &of->runs) {
		uint64_t count = 0;
		vec_each(method, &run->methods) {
			if (!spelled_method_matches(options->method, reading, &method->spelled))
				continue;
			if (options->module && !method->module && !of->incomplete)
				of->incomplete = "the modules of some methods are unknown";
			if (!pattern_matches(options->module, method->module))
				continue;
			TRY(vec_push(&comparison->entries,
				     (struct jitted_entry){.method = method,
							   .side = side,
							   .run = comparison->tallies.count}));
			if (method->from_tracing)
				continue;
			count++;
			mean_add(&of->total, method);
			mean_add(&of->causes[method->cause], method);
		}
		TRY(vec_push(&of->counts, count));
		TRY(vec_push(&comparison->tallies, (struct jitted_tally){0}));
	}
	mean_finish(&of->total, of->runs.count);
	for (enum jit_cause cause = 0; cause < CAUSE_COUNT; cause++)
		mean_finish(&of->causes[cause], of->runs.count);
	return NULL;
}

// ---- Matching ----

static const char *name_part(const struct startup_run_method *method, enum matched_part part)
{
	const struct spelled_method *spelled = &method->spelled;
	switch (part) {
	case PART_NAME:
		return spelled->full_name;
	case PART_SIGNATURE:
		// That of a dynamic method may have the addresses of types, which differ between
		// runs.
		return spelled->name.signature && !strstr(spelled->name.signature, "pMT:")
			       ? bare_signature(&spelled->name)
			       : NULL;
	case PART_MODULE:
		return method->module;
	default:
		return spelled->type_arguments;
	}
}

// The runtime numbers what it emits as it goes, and the C# compiler numbers what it generates by
// the position of a method in its class. One more of either renumbers all that follow.
static void text_add_unnumbered(struct text *text, const char *name)
{
	static const struct {
		const char *before, *after;
	} ordinals[] = {{"dynamicClass.lambda_method", ""},
			{"dynamicClass.Regex", "_"},
			{">d__", ""},
			{">b__", "_"},
			{"__DisplayClass", "_"},
			{"|", "_"}};
	const char *digits = "0123456789";
	while (*name) {
		size_t length = strcspn(name, digits), number = strspn(name + length, digits);
		bool ordinal = false;
		for (size_t i = 0; i < COUNT_OF(ordinals); i++) {
			size_t size = strlen(ordinals[i].before);
			ordinal |= size <= length &&
				   starts_with(name + length - size, ordinals[i].before) &&
				   starts_with(name + length + number, ordinals[i].after);
		}
		text_add_bytes(text, name, ordinal ? length : length + number);
		name += length + number;
	}
}

static struct clrtrace_error *fill_parts(struct startup_comparison *comparison)
{
	SCOPED(text_deinit) struct text text = {0};
	vec_each(entry, &comparison->entries) {
		for (enum matched_part part = 0; part < PART_COUNT; part++) {
			const char *name = name_part(entry->method, part);
			if (!name)
				continue;
			text_cut(&text, 0);
			text_add_unnumbered(&text, name);
			TRY_ALLOC(entry->parts[part] =
					  pool_add(&comparison->parts, text_string(&text)));
		}
	}
	return text_check(&text);
}

static int compare_entries(const void *first, const void *second)
{
	const struct jitted_entry *a = first, *b = second;
	for (enum matched_part part = 0; part < PART_COUNT; part++)
		ORDER_BY(compare_text(a->parts[part], b->parts[part]), 0);
	ORDER_BY(a->run, b->run);
	return COMPARE(a->method, b->method);
}

static int compare_callers(const void *first, const void *second)
{
	const struct jitted_entry *a = first, *b = second;
	ORDER_BY(compare_text(a->method->caller, b->method->caller), 0);
	return compare_entries(a, b);
}

// Of methods that look alike, one whose caller has most more of them on `side` than on the other.
static const struct startup_run_method *example_of(const struct startup_diff *diff, enum side side,
						   struct jitted_entry *entries, size_t count)
{
	qsort(entries, count, sizeof(*entries), compare_callers);
	const struct startup_run_method *best = NULL;
	double most = 0;
	for (size_t start = 0, end = 0; start < count; start = end) {
		const struct startup_run_method *first = NULL;
		double excess = 0;
		for (; end < count &&
		       same_text(entries[start].method->caller, entries[end].method->caller);
		     end++) {
			const struct jitted_entry *entry = &entries[end];
			excess += (entry->side == side ? 1 : -1) /
				  (double)diff->sides[entry->side].runs.count;
			if (!first && entry->side == side && !entry->method->from_tracing)
				first = entry->method;
		}
		if (first && (!best || excess > most)) {
			best = first;
			most = excess;
		}
	}
	return best;
}

// The entries are of one method, as far as the traces tell.
static struct clrtrace_error *note_change(struct startup_comparison *comparison,
					  struct jitted_entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct jitted_tally *tally = &comparison->tallies.items[entries[i].run];
		tally->all++;
		tally->own += !entries[i].method->from_tracing;
	}
	uint64_t least[SIDES] = {UINT64_MAX, UINT64_MAX}, most[SIDES] = {0};
	for (size_t run = 0; run < comparison->tallies.count; run++) {
		struct jitted_tally *tally = &comparison->tallies.items[run];
		enum side side = run < comparison->diff.sides[SIDE_BASE].runs.count ? SIDE_BASE
										    : SIDE_COMPARE;
		least[side] = MIN(least[side], tally->own);
		most[side] = MAX(most[side], tally->all);
		*tally = (struct jitted_tally){0};
	}
	each_side(side) {
		struct startup_side *of = &comparison->diff.sides[side];
		if (of->only_known && least[side] > most[!side])
			TRY(vec_push(&of->only,
				     (struct jitted_change){
					     example_of(&comparison->diff, side, entries, count),
					     least[side] - most[!side]}));
	}
	return NULL;
}

// The entries agree in all parts before `part`. A part that one of them lacks tells none apart, and
// neither do those after it.
// NOLINTNEXTLINE(misc-no-recursion): it goes PART_COUNT deep.
static struct clrtrace_error *match_entries(struct startup_comparison *comparison,
					    struct jitted_entry *entries, size_t count,
					    enum matched_part part)
{
	bool known = part < PART_COUNT;
	for (size_t i = 0; known && i < count; i++)
		known = entries[i].parts[part];
	if (!known)
		return note_change(comparison, entries, count);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count &&
		       same_text(entries[start].parts[part], entries[end].parts[part]))
			end++;
		TRY(match_entries(comparison, entries + start, end - start, part + 1));
	}
	return NULL;
}

static int compare_changes(const void *first, const void *second)
{
	const struct jitted_change *a = first, *b = second;
	ORDER_BY(b->method->jit_ns, a->method->jit_ns);
	for (enum matched_part part = 0; part < PART_COUNT; part++)
		ORDER_BY(compare_text(name_part(a->method, part), name_part(b->method, part)), 0);
	return 0;
}

// ---- The verdict ----

// Whether `more` jitted more than `less` in every pair of runs, whatever the traces may lack.
static bool surely_more(const struct startup_side *more, const struct startup_side *less)
{
	uint64_t least = UINT64_MAX, most = 0;
	vec_each(count, &more->counts)
		least = MIN(least, *count);
	vec_each(count, &less->counts)
		most = MAX(most, *count);
	return more->only_known && least > most;
}

static void judge(struct startup_diff *diff)
{
	const struct startup_side *base = &diff->sides[SIDE_BASE],
				  *compare = &diff->sides[SIDE_COMPARE];
	double change = compare->total.methods - base->total.methods;
	bool counts = fabs(change) > diff->threshold * base->total.methods;
	diff->verdict = DIFF_INCONCLUSIVE;
	if (counts && surely_more(compare, base))
		diff->verdict = DIFF_REGRESSED;
	else if (counts && surely_more(base, compare))
		diff->verdict = DIFF_IMPROVED;
	else if (base->incomplete || compare->incomplete)
		diff->reason = "a list of jitted methods may be incomplete";
	else if (base->may_end_late || compare->may_end_late)
		diff->reason = "a trace may lack the first use of the method of --until";
	else if (counts)
		diff->reason = "the runs of one side differ as much as the sides do";
	else
		diff->verdict = DIFF_UNCHANGED;
}

static struct clrtrace_error *compare_startups(struct startup_comparison *comparison,
					       const struct diff_options *options)
{
	struct startup_diff *diff = &comparison->diff;
	enum pattern_reading reading = choose_reading(diff, options->method);
	each_side(side)
		TRY(count_side(comparison, side, options, reading));
	TRY(pattern_check(options->method));
	TRY(pattern_check(options->module));
	each_side(side)
		diff->sides[side].only_known =
			!diff->sides[side].may_end_late && !diff->sides[!side].incomplete;
	TRY(fill_parts(comparison));
	vec_sort(&comparison->entries, compare_entries);
	TRY(match_entries(comparison, comparison->entries.items, comparison->entries.count, 0));
	each_side(side)
		vec_sort(&diff->sides[side].only, compare_changes);
	diff->threshold = options->threshold;
	judge(diff);
	return NULL;
}

struct clrtrace_error *diff_startups(struct request *request, const text_list paths[SIDES],
				     const struct diff_options *options)
{
	struct invocation *invocation = request->invocation;
	if (!(invocation->format & (FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN)))
		return error_new(CLRTRACE_ERROR_USAGE,
				 "start-ups are compared as text, json or markdown");
	AUTO(out_close) struct out *out = NULL;
	TRY(invocation_open_output(invocation, &out));
	SCOPED(startup_comparison_deinit) struct startup_comparison comparison = {0};
	struct startup_diff *diff = &comparison.diff;
	TRY(read_runs(diff, request, paths));
	TRY(compare_startups(&comparison, options));
	if (invocation->format == FORMAT_JSON) {
		write_startup_diff_json(out, diff, request->top);
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, out);
		write_startup_diff_page(&page, diff, request_top(request, 20));
	}
	if (diff->verdict == DIFF_REGRESSED && option_given(invocation, "fail-on-regression"))
		invocation->status = EXIT_CHECK_FAILED;
	return out_commit(out);
}
