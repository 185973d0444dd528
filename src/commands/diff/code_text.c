// What a diff says to people about instructions.
#include "commands/diff/diff.h"
#include "render/listing_diff.h"

static const uint64_t boundaries[] = {32, 64};

static const struct hot_loop *loop_of(const struct method_diff *method, enum side side)
{
	const struct run_body *body = method->sides[side].body;
	return body && body->fingerprint.loop.instructions ? &body->fingerprint.loop : NULL;
}

// The base's hot loop, if it is the one that is hot now.
static const struct hot_loop *former_loop(const struct method_diff *method)
{
	const struct hot_loop *was = loop_of(method, SIDE_BASE),
			      *now = loop_of(method, SIDE_COMPARE);
	return was && now && was->first == now->first && was->instructions == now->instructions
		       ? was
		       : NULL;
}

bool method_loop_realigned(const struct method_diff *method)
{
	const struct hot_loop *was = method->code == CODE_RELOCATED ? former_loop(method) : NULL;
	for (size_t i = 0; was && i < COUNT_OF(boundaries); i++) {
		if (loop_crossings(was, boundaries[i]) !=
		    loop_crossings(loop_of(method, SIDE_COMPARE), boundaries[i]))
			return true;
	}
	return false;
}

void text_add_relocation(struct text *text, const struct method_diff *method)
{
	const struct hot_loop *was = former_loop(method), *now = loop_of(method, SIDE_COMPARE);
	text_add(text, "same instructions, relocated");
	if (!now)
		return;
	text_printf(text, ": the hot loop (%s at +0x%" PRIx32 ") crosses",
		    counted(now->size, "byte").text, now->offset);
	for (size_t i = 0; i < COUNT_OF(boundaries); i++) {
		uint64_t count = loop_crossings(now, boundaries[i]);
		text_printf(text, "%s %" PRIu64 " %s of %" PRIu64 " bytes", i ? " and" : "", count,
			    count == 1 ? "boundary" : "boundaries", boundaries[i]);
		if (was)
			text_printf(text, " (was %" PRIu64 ")", loop_crossings(was, boundaries[i]));
	}
}

static void write_listing(struct page *page, const struct method_diff *method)
{
	enum tier was = method->sides[SIDE_BASE].body->tier;
	enum tier now = method->sides[SIDE_COMPARE].body->tier;
	page_heading(page, "%s", page_string(page, text_add_run_method, method->method));
	page_paragraph(page, STYLE_PLAIN, "%s%s%s: %s.", tier_name(was), was == now ? "" : ", now ",
		       was == now ? "" : tier_name(now),
		       page_string(page, text_add_listing_changes, &method->listing));
	page_listing_diff(page, &method->listing, "Base", "Compare");
}

void write_diff_listings(struct page *page, const struct diff *diff, size_t top)
{
	size_t listed = 0, known = 0, changed = 0;
	vec_each(method, &diff->methods) {
		known += method->code != CODE_UNKNOWN;
		changed += method->code == CODE_CHANGED || method->constants_differ;
		if (method->listing.items && listed++ < top)
			write_listing(page, method);
	}
	if (listed > top)
		page_paragraph(page, STYLE_FAINT, "%s more; --top %zu shows all.",
			       counted(listed - top, "listing").text, listed);
	if (known && !changed)
		page_paragraph(
			page, STYLE_PLAIN,
			"No listing: none of the %s whose code could be compared has changed.",
			counted(known, "method").text);
}
