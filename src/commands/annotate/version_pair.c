#include "commands/annotate/version_pair.h"

#include "render/listing_diff.h"

static bool parse_choice(const char *text, size_t size, struct version_choice *choice)
{
	bool number = strspn(text, "0123456789") == size;
	*choice = (struct version_choice){tier_from_name(text, size),
					  number ? strtoul(text, NULL, 10) : 0};
	return choice->tier != TIER_COUNT || choice->step;
}

struct clrtrace_error *parse_version_choices(const char *text, struct version_choice choices[2])
{
	size_t size = strcspn(text, ",");
	const char *second = text + size + strspn(text + size, ", ");
	if (parse_choice(text, size, &choices[0]) &&
	    parse_choice(second, strlen(second), &choices[1]))
		return NULL;
	return error_new(CLRTRACE_ERROR_USAGE,
			 "--versions takes two tiers, or places in the sequence, as in "
			 "ReadyToRun,Tier1 or 1,3, not '%s'",
			 text);
}

static const struct annotated_version *choose(const struct annotated_method *method,
					      struct version_choice choice)
{
	if (choice.step)
		return choice.step <= method->versions.count
			       ? &method->versions.items[choice.step - 1]
			       : NULL;
	const struct annotated_version *chosen = NULL;
	vec_each(annotated, &method->versions) {
		if (annotated->version->tier == choice.tier &&
		    (!chosen || annotated->self.weight >= chosen->self.weight))
			chosen = annotated;
	}
	return chosen;
}

static struct clrtrace_error *list_with_samples(const struct annotated_version *annotated,
						struct arena *arena, struct code_listing *listing)
{
	const struct assembly *assembly = annotated->assembly;
	AUTO(free) struct callee *callees = new_array(assembly->count + 1, sizeof(*callees));
	TRY_ALLOC(callees);
	for (size_t i = 0; i < assembly->count; i++)
		callees[i] = assembly->rows[i].callee;
	// Only a fingerprint would need the processor and the addresses.
	TRY(code_listing_init(listing, &(struct machine_code){0}, &assembly->disassembly, callees,
			      assembly->source, arena));
	vec_each(sampled, &annotated->instructions)
		code_listing_add_samples(listing, sampled->cold, sampled->offset,
					 (double)sampled->self.samples);
	return NULL;
}

struct clrtrace_error *annotation_pair_versions(struct annotation *annotation,
						const struct version_choice choices[2],
						struct arena *arena)
{
	vec_each(method, &annotation->methods) {
		struct version_pair *pair = method->pair = arena_new(arena, struct version_pair);
		TRY_ALLOC(pair);
		struct code_listing listings[2] = {0};
		for (size_t i = 0; i < COUNT_OF(listings); i++) {
			pair->sides[i] = choose(method, choices[i]);
			if (pair->sides[i] && pair->sides[i]->assembly)
				TRY(list_with_samples(pair->sides[i], arena, &listings[i]));
		}
		if (listings[0].items && listings[1].items)
			TRY(listing_diff_init(&pair->listing, &listings[0], &listings[1], arena));
	}
	return NULL;
}

void write_version_pair_json(struct json *json, const struct annotated_method *method)
{
	const struct version_pair *pair = method->pair;
	json_begin_list(json, "compared");
	for (size_t i = 0; i < COUNT_OF(pair->sides); i++)
		json_uint_if(json, NULL, pair->sides[i],
			     pair->sides[i] ? (uint64_t)(pair->sides[i] - method->versions.items)
					    : 0);
	json_end_list(json);
	json_listing_diff(json, &pair->listing, true);
}

void write_version_pair_page(struct page *page, const struct annotated_method *method)
{
	const struct annotated_version *base = method->pair->sides[0];
	const struct annotated_version *other = method->pair->sides[1];
	const struct listing_diff *listing = &method->pair->listing;
	if (!base || !other) {
		struct text *sequence = page_scratch(page);
		vec_each(annotated, &method->versions)
			text_printf(sequence, "%s%s", sequence->size ? " -> " : "",
				    tier_name(annotated->version->tier));
		page_paragraph(page, STYLE_WARNING, "It lacks one of the two: its sequence is %s.",
			       text_string(sequence));
		return;
	}
	const char *was = tier_name(base->version->tier), *now = tier_name(other->version->tier);
	if (!listing->items) {
		page_paragraph(page, STYLE_WARNING, "The bytes of its %s version are missing.",
			       base->assembly ? now : was);
		return;
	}
	page_paragraph(page, STYLE_STRONG, "From %s to %s: %s.", was, now,
		       page_string(page, text_add_listing_changes, listing));
	page_listing_diff(page, listing, was, now);
}
