// Whether what a trace lacks could have made a change.
#include "commands/diff/judge.h"

#define ROUNDING 1e-6 // of the times in a stored report

// A change, seen from the side on which the cost is lower.
struct rise {
	enum side low, high;
	double factor;
};

static struct rise rise_of(double ratio)
{
	return ratio > 1 ? (struct rise){SIDE_BASE, SIDE_COMPARE, ratio}
			 : (struct rise){SIDE_COMPARE, SIDE_BASE, 1 / ratio};
}

// The low side's named samples for each of the high side's, without those of a method that only the
// high side has.
static double scale_of_named(const struct diff *diff, enum side low, enum side high, double own)
{
	double rest = diff->sides[high].samples - diff->sides[high].hidden - own;
	double named = diff->sides[low].samples - diff->sides[low].hidden;
	return rest > 0 && named > 0 ? named / rest
				     : diff->sides[low].samples / diff->sides[high].samples;
}

// The side on which the part costs less has enough more unnamed samples to hold half of the
// difference, as when it lacked an image or a rundown.
bool may_be_hidden(const struct diff_table *table, const struct diff *diff,
		   const struct series *series, double ratio)
{
	struct rise rise = rise_of(ratio);
	double own = series_mean(series, table, rise.low),
	       other = series_mean(series, table, rise.high);
	// What a sample of the high side is worth on the low one.
	double worth = own > 0 ? own * rise.factor / other
			       : scale_of_named(diff, rise.low, rise.high, other);
	return diff->sides[rise.low].hidden - worth * diff->sides[rise.high].hidden >=
	       (worth * other - own) / 2;
}

// A loss takes a stretch of time, in which any one method may have done all its work. That is half
// of a change if the side on which the part costs less lost enough of its samples, or if the
// other side lost enough of those that it is measured against, or their names.
bool may_be_lost(const struct diff_table *table, const struct diff *diff,
		 const struct series *series, double ratio)
{
	struct rise rise = rise_of(ratio);
	const struct diff_side *low = &diff->sides[rise.low], *high = &diff->sides[rise.high];
	double own = series_mean(series, table, rise.low),
	       other = series_mean(series, table, rise.high);
	double missing = own > 0 ? own * (rise.factor - 1) : other;
	if (low->lost >= missing / 2)
		return true;
	// Without them other methods may pass for steady, so the part's own size bounds the
	// reference.
	double reference = fmin(table->reference.weighted[rise.high], other);
	double gone = high->lost + high->hidden - low->hidden;
	return gone > 0 && other <= own * (1 + diff->threshold) &&
	       gone >= reference * (sqrt(rise.factor) - 1);
}

// Whether the mean cost of `side` lies among those of the other side's iterations, of which it
// could thus be a part.
static bool may_be_some_iterations(const struct diff_table *table, const struct diff *diff,
				   enum side side)
{
	bool lost = false, below = false, above = false;
	vec_each(run, &table->runs[side])
		lost |= (*run)->iterations_lost;
	vec_each(run, &table->runs[!side]) {
		vec_each(iteration, &(*run)->iterations) {
			double excess = iteration->ns / iteration->operations /
						diff->sides[side].ns_per_op -
					1;
			below |= excess <= ROUNDING;
			above |= excess >= -ROUNDING;
		}
	}
	return lost && below && above;
}

const char *whole_run_loss(const struct diff_table *table, const struct diff *diff,
			   const struct change *change)
{
	if (diff->per_operation && (may_be_some_iterations(table, diff, SIDE_BASE) ||
				    may_be_some_iterations(table, diff, SIDE_COMPARE)))
		return "lost iterations could explain it";
	// The clock does not depend on the samples.
	if (diff->per_operation && change == &diff->whole)
		return NULL;
	struct rise rise = rise_of(change->ratio);
	const struct diff_side *low = &diff->sides[rise.low], *high = &diff->sides[rise.high];
	if (low->lost >= low->samples * (rise.factor - 1) / 2)
		return "lost samples could explain it";
	// EventPipe's waiting samples are known by their names.
	bool waits = same_text(high->runs.items[0]->sample_source, sampler_name(SAMPLER_EVENTPIPE));
	return waits && high->hidden - low->hidden * rise.factor >=
				       high->samples * (1 - 1 / rise.factor) / 2
		       ? "one side's unnamed samples may be waiting"
		       : NULL;
}

// A report of release 1.0.0 does not say which unnamed samples wait, and neither does a trace in
// which their callers have no name. A change that such samples could explain is none of the code's.
bool may_be_unknown_waits(const struct diff *diff)
{
	struct rise rise = rise_of(diff->whole.ratio);
	const struct diff_side *high = &diff->sides[rise.high];
	double untold = 0, told = 0;
	vec_each(run, &high->runs)
		untold += (*run)->unnamed_waiting ? 0 : (double)((*run)->total - (*run)->named);
	vec_each(run, &diff->sides[rise.low].runs)
		told += (double)(*run)->unnamed_waiting;
	double kept = 1 - untold / (double)high->runs.count / high->samples;
	return told > 0 && untold > 0 && rise.factor * kept <= 1 + diff->threshold;
}
