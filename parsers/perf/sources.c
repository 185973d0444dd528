// One run's samples often come two or three times: perfcollect saves perf.data, a copy with the
// jitted code injected, and that copy as text. They must be counted once.
#include "parsers/perf/session.h"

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
static void drop_strays(struct perf_session *session)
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
		drop_strays(session);
	return NULL;
}
