#include "commands/diff/startups.h"

#include <math.h>

static const char *const side_names[SIDES] = {"base", "compare"};

// The causes that either side has, the greatest change first.
static size_t rank_causes(const struct startup_diff *diff, enum jit_cause ranked[CAUSE_COUNT])
{
	double changes[CAUSE_COUNT];
	size_t count = 0;
	for (enum jit_cause cause = 0; cause < CAUSE_COUNT; cause++) {
		double base = diff->sides[SIDE_BASE].causes[cause].methods,
		       compare = diff->sides[SIDE_COMPARE].causes[cause].methods;
		changes[cause] = fabs(compare - base);
		if (base + compare <= 0)
			continue;
		size_t at = count++;
		for (; at && changes[ranked[at - 1]] < changes[cause]; at--)
			ranked[at] = ranked[at - 1];
		ranked[at] = cause;
	}
	return count;
}

// ---- JSON ----

static void json_mean(struct json *json, const struct jitted_mean *mean)
{
	json_double(json, "methods", mean->methods);
	json_double(json, "jit_ms", mean->jit_ns / 1e6);
}

static void json_side(struct json *json, const char *key, const struct startup_side *side)
{
	json_begin_object(json, key);
	json_mean(json, &side->total);
	json_begin_list(json, "runs");
	for (size_t i = 0; i < side->runs.count; i++) {
		const struct startup_run *run = &side->runs.items[i];
		json_begin_object(json, NULL);
		json_text(json, "path", run->path);
		json_uint(json, "methods", side->counts.items[i]);
		json_text(json, "incomplete", run->incomplete);
		json_bool(json, "may_end_late", run->may_end_late);
		json_end_object(json);
	}
	json_end_list(json);
	json_end_object(json);
}

static void json_only(struct json *json, const char *key, const struct startup_side *side,
		      size_t top)
{
	if (!side->only_known) {
		json_unknown(json, key);
		return;
	}
	json_begin_list(json, key);
	for (size_t i = 0; i < MIN(top, side->only.count); i++) {
		const struct startup_run_method *method = side->only.items[i].method;
		json_begin_object(json, NULL);
		json_text(json, "name", method->spelled.full_name);
		json_text(json, "namespace", method->spelled.name.type);
		json_text(json, "method", method->spelled.name.method);
		json_text(json, "signature", method->spelled.name.signature);
		json_text(json, "type_arguments", method->spelled.type_arguments);
		json_text(json, "module", method->module);
		json_uint(json, "count", side->only.items[i].count);
		json_ms(json, "jit_ms", method->jit_ns);
		json_text(json, "cause", jit_cause_name(method->cause));
		json_text(json, "detail", method->detail);
		json_text(json, "caller", method->caller);
		json_end_object(json);
	}
	json_end_list(json);
}

void write_startup_diff_json(struct out *out, const struct startup_diff *diff, size_t top)
{
	struct json json = json_begin_document(out, "clrtrace.startup-diff/1", 2);
	json_text(&json, "verdict", diff_verdict_name(diff->verdict));
	json_text(&json, "reason", diff->reason);
	json_double(&json, "threshold", diff->threshold);
	each_side(side)
		json_side(&json, side_names[side], &diff->sides[side]);
	enum jit_cause ranked[CAUSE_COUNT];
	json_begin_list(&json, "causes");
	for (size_t i = 0, count = rank_causes(diff, ranked); i < count; i++) {
		json_begin_object(&json, NULL);
		json_text(&json, "cause", jit_cause_name(ranked[i]));
		each_side(side) {
			json_begin_object(&json, side_names[side]);
			json_mean(&json, &diff->sides[side].causes[ranked[i]]);
			json_end_object(&json);
		}
		json_end_object(&json);
	}
	json_end_list(&json);
	json_only(&json, "newly_jitted", &diff->sides[SIDE_COMPARE], top);
	json_only(&json, "no_longer_jitted", &diff->sides[SIDE_BASE], top);
	json_end_object(&json);
}

// ---- For people ----

static struct brief whole(double mean)
{
	return commas((uint64_t)llround(mean));
}

static void page_verdict(struct page *page, const struct startup_diff *diff)
{
	static const enum style styles[] = {[DIFF_REGRESSED] = STYLE_BAD,
					    [DIFF_IMPROVED] = STYLE_GOOD,
					    [DIFF_INCONCLUSIVE] = STYLE_WARNING,
					    [DIFF_UNCHANGED] = STYLE_STRONG};
	const struct startup_side *base = &diff->sides[SIDE_BASE],
				  *compare = &diff->sides[SIDE_COMPARE];
	struct text *text = page_scratch(page);
	text_printf(text, "Verdict: %s. Methods jitted: %s%s before, %s%s after",
		    diff_verdict_name(diff->verdict), base->incomplete ? "at least " : "",
		    whole(base->total.methods).text, compare->incomplete ? "at least " : "",
		    whole(compare->total.methods).text);
	if (diff->reason)
		text_printf(text, "; %s", diff->reason);
	else if (diff->verdict == DIFF_UNCHANGED)
		text_printf(text, ", which is within %g%%", 100 * diff->threshold);
	page_paragraph(page, styles[diff->verdict], "%s.", text_string(text));
	each_side(side) {
		vec_each(run, &diff->sides[side].runs) {
			if (run->incomplete)
				page_item(page, STYLE_WARNING, "incomplete", "%s: %s", run->path,
					  run->incomplete);
		}
	}
}

static void page_causes(struct page *page, const struct startup_diff *diff)
{
	static const struct column columns[] = {
		{"Base", COLUMN_NUMBER},	{"Compare", COLUMN_NUMBER},
		{"Change", COLUMN_NUMBER},	{"Base JIT", COLUMN_NUMBER},
		{"Compare JIT", COLUMN_NUMBER}, {"Cause", COLUMN_TEXT}};
	enum jit_cause ranked[CAUSE_COUNT];
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0, count = rank_causes(diff, ranked); i < count; i++) {
		long long methods[SIDES];
		each_side(side) {
			methods[side] = llround(diff->sides[side].causes[ranked[i]].methods);
			table_text(page, commas((uint64_t)methods[side]).text);
		}
		long long change = methods[SIDE_COMPARE] - methods[SIDE_BASE];
		table_cell(page, "%s%s",
			   change > 0	? "+"
			   : change < 0 ? "-"
					: "",
			   commas((uint64_t)llabs(change)).text);
		each_side(side) {
			double jit_ns = diff->sides[side].causes[ranked[i]].jit_ns;
			table_text(page, jit_ns > 0 ? duration(jit_ns).text : "");
		}
		table_text(page, jit_cause_name(ranked[i]));
	}
	table_end(page);
}

static void page_only(struct page *page, const char *title, const struct startup_side *side,
		      size_t top)
{
	static const struct column columns[] = {{"JIT time", COLUMN_NUMBER},
						{"Times", COLUMN_NUMBER},
						{"Cause", COLUMN_TEXT},
						{"Module", COLUMN_TEXT},
						{"Method", COLUMN_NAME}};
	uint64_t methods = 0;
	vec_each(change, &side->only)
		methods += change->count;
	page_heading(page, "%s: %s", title,
		     !side->only_known ? "cannot tell"
		     : methods	       ? counted(methods, "method").text
				       : "none");
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(top, side->only.count); i++) {
		const struct jitted_change *change = &side->only.items[i];
		const struct startup_run_method *method = change->method;
		table_text(page, method->jit_ns == TIME_UNKNOWN
					 ? ""
					 : duration((double)method->jit_ns).text);
		table_text(page, change->count > 1 ? commas(change->count).text : "");
		table_text(page, jit_cause_name(method->cause));
		table_text(page, method->module);
		table_text(page, page_string(page, text_add_spelled_method, &method->spelled));
	}
	table_end(page);
	if (top && side->only.count > top)
		page_paragraph(page, STYLE_FAINT, "%s more; --top shows them.",
			       commas(side->only.count - top).text);
}

void write_startup_diff_page(struct page *page, const struct startup_diff *diff, size_t top)
{
	page_verdict(page, diff);
	page_causes(page, diff);
	page_only(page, "Newly jitted", &diff->sides[SIDE_COMPARE], top);
	page_only(page, "No longer jitted", &diff->sides[SIDE_BASE], top);
}
