#include "parsers/perf/session.h"

#include "base/limits.h"
#include "base/text.h"

const struct format_traits perf_traits = {"perf", RECORDER_PERF, .samples_only = true};

// perf's own clock starts near the runtime's and drifts away, so times that overlap prove nothing.
// Early versions of perfcollect used it, and their archives cannot be recorded again.
struct clrtrace_error *session_off_clock(struct perf_session *session, const char *file)
{
	if (session->joined && !session->perfcollect)
		return error_new(
			CLRTRACE_ERROR_INPUT,
			"%s cannot be joined to the trace: their clocks do not meet, as it "
			"was recorded on perf's own or without times. Record with `perf record -k "
			"1 -T`",
			file);
	if (session->joined && !session->off_clock)
		facts_raise(session->facts, FINDING(CLOCKS_DIFFER, file));
	session->off_clock = true;
	return NULL;
}

struct clrtrace_error *session_error_to_loss(struct perf_session *session,
					     struct perf_source *source,
					     struct clrtrace_error *error)
{
	if (!error || error_is_fatal(error) || error->code == CLRTRACE_ERROR_LIMIT ||
	    (session->sources.count == 1 && !session->perfcollect) ||
	    (session->joined && !session->perfcollect))
		return error;
	facts_loss(session->facts, LOSS_BAD_FILE, 1, NULL, OFFSET_NONE, "%s", error->message);
	source->use = USE_NOTHING;
	source->extent.samples = 0;
	error_keep(&session->first_problem, error);
	return NULL;
}

struct clrtrace_error *session_add_mapping(struct perf_session *session,
					   struct perf_mapping mapping, size_t path_size)
{
	if (session->mappings.count == LIMIT_MAPPINGS)
		return error_new(CLRTRACE_ERROR_LIMIT,
				 "perf's samples are past the limit of %d mappings",
				 LIMIT_MAPPINGS);
	TRY_ALLOC(mapping.path = mapping_path(&session->strings, mapping.path, path_size));
	mapping.kind = mapping_kind_of(mapping.path);
	return vec_push(&session->mappings, mapping);
}

// ---- Choosing among the sources ----
// One run's samples often come two or three times: perfcollect saves perf.data, a copy with the
// jitted code injected, and that copy as text. They must be counted once.

// perf script prints microseconds.
enum {
	TEXT_PRECISION_NS = 1000
};

// Two recordings of different processes or events can overlap, but do not share their first sample.
// A text may have been filtered, so for it overlapping is enough.
static bool same_samples(const struct perf_source *a, const struct perf_source *b)
{
	const struct sample_extent *x = &a->extent, *y = &b->extent;
	if (!x->samples || !y->samples)
		return false;
	// A text without times.
	if ((a->text && !x->last_ns) || (b->text && !y->last_ns))
		return x->first_tid == y->first_tid;
	if (a->text == b->text)
		return x->first_ns == y->first_ns && x->first_tid == y->first_tid;
	return x->first_ns < y->last_ns + TEXT_PRECISION_NS &&
	       y->first_ns < x->last_ns + TEXT_PRECISION_NS;
}

// The fuller file; then the one with real addresses; then the one that perf inject did not strip
// of its anonymous mappings.
static bool is_better(const struct perf_source *a, const struct perf_source *b)
{
	if (a->extent.samples != b->extent.samples)
		return a->extent.samples > b->extent.samples;
	if (a->text != b->text)
		return b->text;
	return a->injected != b->injected ? b->injected : a < b;
}

static void drop_duplicates(struct perf_session *session)
{
	vec_each(source, &session->sources) {
		vec_each(rival, &session->sources) {
			if (rival == source || !same_samples(source, rival) ||
			    !is_better(rival, source))
				continue;
			bool names = source->text && !rival->text;
			source->use = MAX(source->use, names ? USE_NAMES : USE_NOTHING);
		}
	}
}

// perfcollect records once. If its text is of other samples than its perf.data, the text is the one
// that PerfView would show.
static void drop_unrelated_data(struct perf_session *session)
{
	const struct perf_source *text = NULL;
	vec_each(source, &session->sources) {
		if (source->text && source->use == USE_SAMPLES && source->extent.samples)
			text = source;
	}
	vec_each(source, &session->sources) {
		if (!text || source->text || source->use != USE_SAMPLES)
			continue;
		source->use = USE_NOTHING;
		facts_raise(session->facts,
			    FINDING(PERF_DATA_IGNORED, source->file->name, text->file->name));
	}
}

struct clrtrace_error *sources_choose(struct perf_session *session)
{
	if (session->sources.count < 2 && !facts_listing(session->facts))
		return NULL;
	vec_each(source, &session->sources)
		TRY(session_error_to_loss(session, source,
					  source->text ? script_measure(source)
						       : data_measure(session, source)));
	drop_duplicates(session);
	if (session->perfcollect)
		drop_unrelated_data(session);
	return NULL;
}
