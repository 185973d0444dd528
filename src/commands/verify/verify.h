// Judges checks against a trace. A check is proved or refuted only by evidence that no missing
// event could overturn; all else is inconclusive.
#pragma once

#include "commands/verify/name_index.h"
#include "commands/verify/tier_pattern.h"
#include "profile/analysis.h"
#include "profile/iterations.h"
#include "profile/jitted.h"
#include "profile/load.h"
#include "render/page.h"

enum check_kind {
	CHECK_SEQUENCE,	  // each method's versions match `sequence`
	CHECK_TIER_SHARE, // `min_share` of each method's samples fell in `tier`
	CHECK_FINAL_TIER, // `min_share` of the samples fell in code that was at its final tier
	CHECK_TIERING,	  // tiered compilation was as `tiering` says
	CHECK_NAMED,	  // `min_share` of the samples have a method name
	CHECK_JITTED,	  // no more methods were jitted first than `jitted` allows
	CHECK_SIZE,	  // each method's last version has at most `max_size` bytes
	CHECK_INLINES,	  // each method's last version inlines a method that `inlinee` matches
};

// A few samples always fall in the harness, which runs too seldom to be promoted.
#define FINAL_TIER_DEFAULT_SHARE 0.99

struct jitted_bound {
	uint64_t max;
	struct pattern *method, *module, *until; // each may be NULL
	enum jit_cause cause;			 // CAUSE_UNKNOWN for any
};

struct check {
	enum check_kind kind;
	struct pattern *method; // NULL for a check of whole processes
	struct tier_pattern *sequence;
	enum tier tier;
	enum maybe tiering;
	double min_share;
	struct jitted_bound jitted;
	uint64_t max_size;
	struct pattern *inlinee;
	struct pattern *benchmark_case; // or NULL
	size_t line;			// in its file, or 0
};

static inline bool check_counts_samples(const struct check *check)
{
	return check->kind == CHECK_TIER_SHARE || check->kind == CHECK_FINAL_TIER ||
	       check->kind == CHECK_NAMED;
}

// Owns the patterns of its checks. All zero is empty.
typedef VEC(struct check) check_list;

void check_list_deinit(check_list *checks);
bool checks_count_jitted(const check_list *checks);

// Sets what a trace must be loaded with for these checks.
void check_list_prepare(const check_list *checks, struct load_options *load);

// Adds the checks of a clrtrace.expect/1 file, or of a bare list of them. A fault in it is a usage
// error that names the line.
MUST_USE struct clrtrace_error *expect_file_read(const char *path, const char *encoding,
						 check_list *checks);

// From best to worst: a whole is as bad as its worst part.
enum proof {
	PROOF_PROVED,
	PROOF_INCONCLUSIVE,
	PROOF_REFUTED
};

const char *proof_name(enum proof proof);

// One method, or one process, that a check applies to.
struct check_match {
	const struct checked_process *checked;
	const struct process *process;
	const struct method *method; // or NULL
	enum proof verdict;
	const char *reason;
	uint64_t samples; // what `share` is a share of
	double share;	  // by weight; or NaN
	uint64_t jitted;  // the methods that surely count against a bound
	uint64_t size;	  // of the last version, or 0 if that is unknown
	bool idle;	  // it has no samples, and none that could fail the check are missing
};

// Each of many checks may match every method, so a result keeps only so many matches.
enum {
	MATCHES_KEPT = 20
};

struct check_result {
	const struct check *check;
	const char *expected; // in words; of a sequence check, its pattern
	enum proof verdict;
	const char *reason;
	size_t match_count;
	VEC(struct check_match) matches; // the worst of them, in that order
	VEC(const char *) near_names;	 // if the pattern matched no method
};

// What the trace does not say about the selected samples of one process.
struct sample_doubts {
	double lost, lost_weight; // the most that may be missing; infinite if nothing bounds it
	struct sample_tally unverified; // named by an image that may not be the build that ran
};

// Which of a process's code the trace lists.
struct listed_code {
	bool all_jitted, all_precompiled;
	// Without method loads: whether a perf map or a jitdump lists jitted code, and the
	// pool_id() of each bare name under which a method lacks its first body.
	bool in_side_file;
	struct idmap names_without_start;
};

// A process that the checks apply to.
struct checked_process {
	const struct analysis *analysis;
	const struct process_profile *profile;
	struct benchmark_case measured;
	const char *label; // of that case; NULL unless only its iterations are selected
	struct sample_doubts doubts;
	struct listed_code listed;
	struct jitted_list jitted; // only if a check needs it
};
typedef VEC(struct checked_process) checked_list;

struct scopes {
	const struct analysis *analysis;
	checked_list processes; // as that selects them
	// For the checks that have a case, unless the analysis has only measured iterations
	// already.
	checked_list measured;
	VEC(struct case_view *) views;
	case_list launches, lost_launches; // of the whole trace; the latter may have been measured
	struct arena arena;
};

struct verification {
	// Set it before verify() if other traces hold the run's other cases.
	bool part_of_run;

	enum proof verdict;
	VEC(struct check_result) results; // one for each check, but for those that are passed over
	size_t passed_over;		  // as their cases are not selected, or in other traces

	struct scopes scopes;
	struct name_index names; // filled only for many checks
	uint64_t near_name_steps;
	struct arena arena;
};

// The result borrows from the analysis and the checks. Start it as all zero, and deinit it always.
MUST_USE struct clrtrace_error *verify(const struct analysis *analysis, const check_list *checks,
				       struct verification *verification);
void verification_deinit(struct verification *verification);

// One check's matches, with their reasons. All zero is empty.
struct match_list {
	VEC(struct check_match) matches;
	struct arena reasons;
	indexed_list named; // all that its pattern matches, also in processes that are not checked
};

void match_list_deinit(struct match_list *list);

// The worst `count` matches of a result, in that order. Past those that it keeps, they are judged
// again.
MUST_USE struct clrtrace_error *list_matches(const struct verification *verification,
					     const struct check_result *result, size_t count,
					     struct match_list *list);

// ---- Scopes, matching and the proofs, for verify.c ----

MUST_USE struct clrtrace_error *scopes_init(struct scopes *scopes, const struct analysis *analysis,
					    const check_list *checks);
void scopes_deinit(struct scopes *scopes);

// The processes that one check applies to.
typedef VEC(const struct checked_process *) check_scope;
MUST_USE struct clrtrace_error *scope_of(const struct scopes *scopes, const struct check *check,
					 check_scope *scope);

bool trace_has_case(const struct scopes *scopes, struct pattern *pattern);
// Whether the trace lost the name, the job or the iterations of a launch that may belong in it.
bool scope_may_lack_case(const struct scopes *scopes, const struct check *check);

MUST_USE struct clrtrace_error *prepare_matching(struct verification *verification,
						 const check_list *checks);
// Adds a match, not yet judged, for each method or process that the check is about.
MUST_USE struct clrtrace_error *find_matches(const struct verification *verification,
					     const struct check *check, const check_scope *scope,
					     struct match_list *list);

MUST_USE struct clrtrace_error *listed_code_init(struct listed_code *listed,
						 const struct process *process);

enum proof prove_sequence(const struct tier_pattern *pattern, const struct checked_process *checked,
			  const struct method *method, const char **reason);

// Why the method may have been compiled again after its last known body, or NULL if it was not.
const char *why_end_is_open(const struct checked_process *checked, const struct method *method);

// Why steps may be missing that leave no gap, as the bodies after them have no numbers; or NULL.
const char *why_steps_may_be_missing(const struct process_profile *profile,
				     const struct method *method);

// Whether the trace could have missed an OSR body after Tier1, which serves a call that began in
// Tier0.
bool may_end_in_late_osr(const struct checked_process *checked, const struct method *method);

// Whether the method may have any other body whose addresses the trace does not give.
bool may_have_hidden_code(const struct checked_process *checked, const struct method *method);

// For `max_size` and `inlines`.
MUST_USE struct clrtrace_error *prove_last_version(const struct checked_process *checked,
						   const struct check *check,
						   struct check_match *match, struct text *reason);

// For processes of one analysis, at least one.
MUST_USE struct clrtrace_error *sample_doubts_fill(struct checked_process *processes, size_t count);

void prove_tier_share(const struct analysis *analysis, const struct checked_process *checked,
		      const struct check *check, struct check_match *match, struct text *reason);
void prove_named_share(const struct checked_process *checked, const struct check *check,
		       struct check_match *match, struct text *reason);

// `named` has the methods of the process that the bound's pattern matches.
MUST_USE struct clrtrace_error *prove_max_jitted(const struct jitted_bound *bound,
						 struct indexed_run named,
						 struct check_match *match, struct text *reason);
void text_add_jitted_bound(struct text *text, const struct jitted_bound *bound);

// Whether a method that the trace does not list could have samples.
bool may_have_hidden_samples(const struct checked_process *checked);

// Why a method that the trace does not list could change the verdict on the matches, or NULL.
const char *why_matches_may_be_missing(const check_scope *scope, const struct check_result *result,
				       const struct match_list *all);

// For a pattern that matched nothing: fills `near_names` with those it was probably meant for.
// Once that has taken long, further patterns get none.
MUST_USE struct clrtrace_error *find_near_names(struct verification *verification,
						const check_scope *scope,
						struct check_result *result);

// As clrtrace.verify/1, and for people.
void write_verify_json(struct out *out, const struct analysis *analysis,
		       const struct verification *verification);

// `top` is how many methods are shown for each check.
void write_verify_page(struct page *page, const struct analysis *analysis,
		       const struct verification *verification, size_t top);
void write_verify_junit(struct out *out, const struct analysis *analysis,
			const struct verification *verification, size_t top);

// "METHOD: EXPECTED", with its case.
void text_add_check(struct text *text, const struct check_result *result);
// The process, after its case if it has a label.
void text_add_checked(struct text *text, const struct checked_process *checked);
