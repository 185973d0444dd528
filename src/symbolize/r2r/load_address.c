#include "symbolize/r2r/load_address.h"

enum {
	// Bounds the work on a trace whose events fit nowhere.
	PROPOSALS_MAX = 64,
};

size_t base_offsets(const struct image *image, uint32_t offsets[2])
{
	offsets[0] = 0;
	offsets[1] = (uint32_t)(image->file->start % PAGE_BYTES);
	return offsets[1] ? 2 : 1;
}

// ---- A method event ----

static bool may_be_body_of(const struct placement *placement, const struct image_body *body,
			   const struct version *version)
{
	return body->entry.row == token_row(version->method->token) &&
	       (body->entry.signature || body->entry.component == placement->component);
}

// A base that the runtime can have chosen. Where a bundle's image lies in its page may be unknown.
static bool is_likely_base(const struct version *version, const struct image_body *body)
{
	return version->address >= body->hot.rva && (version->address - body->hot.rva) % 16 <= 1;
}

static struct clrtrace_error *try_event(struct r2r_resolver *resolver, struct placement *placement,
					const struct version *version, bool chosen, size_t *tries,
					enum verdict *verdict)
{
	const struct method *method = version->method;
	vec_each(body, &placement->image->code->bodies) {
		if (!may_be_body_of(placement, body, version) || !is_likely_base(version, body))
			continue;
		TRY(resolver_name(resolver, placement, body));
		const struct image_name *name = &resolver->name;
		if (!name->known || body->shared ||
		    (method->name.type && strcmp(method->name.type, text_string(&name->type)) != 0))
			continue;
		placement->base = (version->address - body->hot.rva) & ~UINT64_C(1);
		// Two instantiations of a method can look alike, and then only the page tells.
		if (name->generic &&
		    placement->base % PAGE_BYTES != placement->image->file->start % PAGE_BYTES &&
		    placement->base % PAGE_BYTES)
			continue;
		TRY(fit_judge(resolver, placement, chosen, verdict));
		if (*verdict == VERDICT_PLACED || ++*tries >= PROPOSALS_MAX)
			break;
	}
	return NULL;
}

static bool is_generic(const struct method *method)
{
	return method->generic || method_is_generic_itself(method) ||
	       (method->name.type && strchr(method->name.type, '['));
}

// A generic method's code may lie in another image, so only a plain one can refute.
static struct clrtrace_error *by_method_event(struct r2r_resolver *resolver,
					      struct placement *placement, bool chosen,
					      enum verdict *verdict)
{
	const struct candidate_module *candidate = placement->candidate;
	size_t tries = 0;
	bool has_plain = false;
	for (int generic = 0; generic <= 1 && !has_plain; generic++) {
		vec_each(version, &candidate->anchors) {
			if (is_generic((*version)->method) != generic)
				continue;
			has_plain |= !generic;
			if (*verdict == VERDICT_PLACED || tries++ >= PROPOSALS_MAX)
				break;
			TRY(try_event(resolver, placement, *version, chosen, &tries, verdict));
		}
	}
	if (*verdict != VERDICT_PLACED) {
		*verdict = has_plain ? VERDICT_REFUTED : VERDICT_OPEN;
		return NULL;
	}
	// Another compilation can put the first method right and the others outside the code.
	vec_each(version, &candidate->anchors) {
		if (!is_generic((*version)->method) &&
		    ((*version)->address < code_start(placement->image, placement->base) ||
		     (*version)->address >= code_end(placement->image, placement->base)))
			*verdict = VERDICT_REFUTED;
	}
	placement->placed_by = PLACED_BY_METHOD_EVENT;
	return NULL;
}

// ---- Entry-point events, which give names and an address but no module ----

struct tally {
	struct idmap counts; // by base
	uint64_t best;
	uint32_t best_count;
};

static void tally_deinit(struct tally *tally)
{
	idmap_deinit(&tally->counts);
}

static struct clrtrace_error *match_entries(struct r2r_resolver *resolver,
					    struct placement *placement,
					    const struct image_body *body, uint32_t offset,
					    struct tally *tally)
{
	const char *method = metadata_string(placement->metadata, TABLE_METHOD_DEF, body->entry.row,
					     METHOD_DEF_NAME);
	uint32_t next = idmap_get(&resolver->entries, entry_key(method, body->hot.rva + offset));
	if (next != ID_NONE)
		TRY(resolver_name(resolver, placement, body));
	for (size_t left = PROPOSALS_MAX; next != ID_NONE && left; left--) {
		const struct version *version = resolver->events.items[next].version;
		next = resolver->events.items[next].next_entry;
		if (!image_name_is(&resolver->name, &version->method->name) ||
		    version->address < body->hot.rva)
			continue;
		uint64_t base = (version->address - body->hot.rva) & ~UINT64_C(1);
		if (resolver_is_taken(resolver, placement->image, base))
			continue;
		uint32_t count = idmap_get(&tally->counts, base);
		count = count == ID_NONE ? 1 : count + 1;
		TRY(idmap_put(&tally->counts, base, count));
		if (count > tally->best_count) {
			tally->best = base;
			tally->best_count = count;
		}
	}
	return NULL;
}

static struct clrtrace_error *by_entry_point(struct r2r_resolver *resolver,
					     struct placement *placement, bool chosen,
					     enum verdict *verdict)
{
	if (!resolver->entries.count || !placement->metadata)
		return NULL;
	SCOPED(tally_deinit) struct tally tally = {0};
	uint32_t offsets[2];
	for (size_t i = 0, count = base_offsets(placement->image, offsets); i < count; i++) {
		vec_each(body, &placement->image->code->bodies) {
			if (body->entry.signature || body->entry.component == placement->component)
				TRY(match_entries(resolver, placement, body, offsets[i], &tally));
		}
	}
	bool one_will_do = placement->likeness != LIKE_UNKNOWN && tally.counts.count == 1 &&
			   tally.best % LARGE_PAGE_BYTES == 0;
	if (tally.best_count < (one_will_do ? 1 : 2))
		return NULL;
	placement->base = tally.best;
	placement->placed_by = PLACED_BY_ENTRY_POINT;
	return fit_judge(resolver, placement, chosen, verdict);
}

struct clrtrace_error *find_load_address(struct r2r_resolver *resolver, struct placement *placement,
					 bool chosen, enum verdict *verdict)
{
	*verdict = VERDICT_OPEN;
	TRY(load_address_from_mapping(resolver, placement, chosen, verdict));
	if (*verdict != VERDICT_OPEN)
		return NULL;
	TRY(by_method_event(resolver, placement, chosen, verdict));
	if (*verdict == VERDICT_OPEN)
		TRY(by_entry_point(resolver, placement, chosen, verdict));
	if (*verdict == VERDICT_PLACED)
		return resolver_place(resolver, placement);
	placement->placed_by = PLACED_NOT;
	placement->base = 0;
	placement->untested = false;
	return NULL;
}
