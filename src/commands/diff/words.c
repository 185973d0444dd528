// The parts of a diff that all its views format alike.
#include "commands/diff/diff.h"

#include "render/names.h"

#include <stdio.h>

enum {
	INLINEES_NAMED = 3
};

struct brief ratio_as_change(double ratio)
{
	struct brief brief = {""};
	double change = 100 * (ratio - 1);
	if (isinf(ratio))
		snprintf(brief.text, sizeof(brief.text), "new");
	else if (ratio >= 10)
		snprintf(brief.text, sizeof(brief.text), "x%.3g", ratio);
	else if (!isnan(ratio))
		snprintf(brief.text, sizeof(brief.text), "%+.1f%%",
			 fabs(change) < 0.05 ? 0 : change);
	return brief;
}

struct brief change_interval(const struct change *change)
{
	struct brief brief = {""};
	if (isfinite(change->low) && isfinite(change->high))
		snprintf(brief.text, sizeof(brief.text), "%.16s to %.16s",
			 ratio_as_change(change->low).text, ratio_as_change(change->high).text);
	else if (isfinite(change->low) && change->low > 0)
		snprintf(brief.text, sizeof(brief.text), "%.16s or more",
			 ratio_as_change(change->low).text);
	return brief;
}

struct spelled_method spelled_run_method(const struct run_method *method)
{
	return (struct spelled_method){
		method->full_name, method->name,
		.native_module = run_method_is_native(method) ? method->module : NULL};
}

void text_add_run_method(struct text *text, const struct run_method *method)
{
	struct spelled_method spelled = spelled_run_method(method);
	text_add_spelled_method(text, &spelled);
}

void text_add_group(struct text *text, const struct method_group *group)
{
	text_add_run_method(text, group->members.items[0]);
	text_add(text, " with ");
	text_add_run_method(text, group->members.items[1]);
	if (group->members.count > 2)
		text_printf(text, " and %zu more", group->members.count - 2);
}

static void add_steps(struct text *text, const struct run_code *code)
{
	for (size_t i = 0; i < code->steps; i++)
		text_printf(text, "%s%s", i ? " -> " : "", tier_name(code->sequence[i]));
}

void text_add_tier_split(struct text *text, const uint64_t by_tier[TIER_COUNT])
{
	uint64_t total = 0;
	for (enum tier tier = 0; tier < TIER_COUNT; tier++)
		total = add_saturating(total, by_tier[tier]);
	size_t start = text->size;
	for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
		if (by_tier[tier] > total / 100)
			text_printf(text, "%s%s %s", text->size > start ? ", " : "",
				    tier_name(tier), percent(by_tier[tier], total).text);
	}
}

static void add_inlinees(struct text *text, const name_list *names, const refusal_list *refusals,
			 const char *verb)
{
	// Those with a reason come first: the others have often only gone with their caller.
	size_t named = 0;
	for (int explained = 1; explained >= 0; explained--) {
		for (size_t i = 0; i < names->count && named < INLINEES_NAMED; i++) {
			const char *name = names->items[i];
			size_t first = vec_partition(refusals, item, strcmp(item->name, name) < 0);
			size_t end = vec_partition(refusals, item, strcmp(item->name, name) <= 0);
			if ((first < end) != explained)
				continue;
			text_printf(text, "%s%s", named++ ? ", " : "", name);
			if (explained)
				text_printf(text, " (%s: ", verb);
			for (size_t at = first; at < end; at++)
				text_printf(text, "%s%s", refusals->items[at].reason,
					    at + 1 < end ? ", " : ")");
		}
	}
	if (names->count > named)
		text_printf(text, " and %zu more", names->count - named);
}

static void begin_clause(struct text *text, size_t start, const char *words)
{
	text_printf(text, "%s%s", text->size > start ? "; " : "", words);
}

void text_add_code_changes(struct text *text, const struct method_diff *method)
{
	const struct method_side *base = &method->sides[SIDE_BASE];
	const struct method_side *compare = &method->sides[SIDE_COMPARE];
	size_t start = text->size;
	if (method_appeared(method) || method_vanished(method))
		text_add(text, method_appeared(method) ? "appeared" : "vanished");
	if (method->sequence_changed) {
		begin_clause(text, start, "sequence was ");
		add_steps(text, base->code);
		text_add(text, ", now ");
		add_steps(text, compare->code);
	}
	if (method->tiers_changed) {
		begin_clause(text, start, "samples were ");
		text_add_tier_split(text, base->by_tier);
		text_add(text, ", now ");
		text_add_tier_split(text, compare->by_tier);
	}
	if (method->size_changed) {
		begin_clause(text, start, "code was ");
		text_printf(text, "%s, now %s", counted(base->code->size, "byte").text,
			    commas(compare->code->size).text);
	}
	if (method->code == CODE_CHANGED)
		begin_clause(text, start, "instructions changed");
	if (method->constants_differ)
		begin_clause(text, start, "large constants differ");
	if (method->code == CODE_RELOCATED && method_code_changed(method)) {
		begin_clause(text, start, "");
		text_add_relocation(text, method);
	}
	each_side(side) {
		if (!method->inlined_only[side].count)
			continue;
		begin_clause(text, start,
			     side == SIDE_BASE ? "no longer inlines " : "now inlines ");
		add_inlinees(text, &method->inlined_only[side], &method->refused[!side],
			     side == SIDE_BASE ? "refused" : "was refused");
	}
}

void text_add_main_code_change(struct text *text, const struct method_diff *method)
{
	struct method_diff shown = {.method = method->method};
	each_side(side)
		shown.sides[side] = method->sides[side];
	if (method->tiers_changed) {
		shown.tiers_changed = true;
	} else if (method->size_changed) {
		shown.size_changed = true;
	} else {
		shown = *method;
		shown.sequence_changed &= !method_has_new_code(method);
		each_side(side)
			shown.refused[side] = (refusal_list){0};
	}
	text_add_code_changes(text, &shown);
}
