// The strategies that read a base from what the trace states, in the order in which they are tried.
#include "symbolize/r2r/load_address.h"
#include "symbolize/search/inode.h"

#include <strings.h>

enum {
	// Bounds the work on a trace whose events fit nowhere.
	TRIES_MAX = 64,
};

size_t base_offsets(const struct image *image, uint32_t offsets[2])
{
	offsets[0] = 0;
	offsets[1] = (uint32_t)(image->file->start % PAGE_BYTES);
	return offsets[1] ? 2 : 1;
}

// ---- The system's mapping of the file ----

// Whether the mapping is that of the image's code, to the page.
static bool base_from_mapping(const struct image *image, const struct mapping *mapping,
			      uint64_t *base)
{
	*base = mapping->start;
	if (mapping->whole_image)
		return true;
	const struct pe_section *code = pe_section_at(image->pe, image->code->extent.rva);
	uint64_t page = image->cpu == CPU_ARM64 ? LARGE_PAGE_BYTES : PAGE_BYTES;
	if (code && mapping->made_up) {
		*base = mapping->start - mapping->file_offset + code->file_offset -
			code->memory.rva;
		return true;
	}
	if (!code || code->file_offset - mapping->file_offset >= page)
		return false;
	uint64_t start = mapping->start + (code->file_offset - mapping->file_offset);
	*base = start - code->memory.rva;
	return start >= code->memory.rva && mapping->end - (start + code->memory.size) < page;
}

// A component's code is in the mappings of its composite.
static const struct candidate_module *mapped_candidate(const struct r2r_resolver *resolver,
						       const struct placement *placement)
{
	if (!placement->component)
		return placement->candidate;
	vec_each(candidate, &resolver->candidates) {
		if (strcasecmp(path_base((*candidate)->path), path_base(placement->path)) == 0)
			return *candidate;
	}
	return NULL;
}

// Leaves `*result` as it is if the mapping cannot be the image's.
static struct clrtrace_error *try_mapping(struct r2r_resolver *resolver,
					  const struct placement *draft,
					  const struct mapping *mapping, bool expected,
					  enum fit_result *result)
{
	uint64_t base;
	if (!base_from_mapping(draft->image, mapping, &base))
		return NULL;
	struct placement *placement;
	TRY(resolver_new_placement(resolver, draft, &placement));
	placement->placed_by = PLACED_BY_MAPPING;
	placement->base = base;
	placement->live = mapping->live;
	placement->made_up = mapping->made_up;
	enum maybe recorded = is_mapped_inode(resolver->trace, mapping->module, draft->image->file);
	TRY(fit_check(resolver, placement, expected && recorded != MAYBE_NO, result));
	// A made-up mapping has no size that could confirm the file.
	if (*result == FIT_ACCEPTED && is_by_name_only(placement) && mapping->made_up)
		*result = FIT_UNDECIDED;
	placement->unverified &= recorded != MAYBE_YES;
	return *result == FIT_ACCEPTED ? resolver_place(resolver, placement) : NULL;
}

// Leaves `*result` as it is if no mapping is evidence for or against the file.
static struct clrtrace_error *by_mapping(struct r2r_resolver *resolver,
					 const struct placement *placement, bool expected,
					 enum fit_result *result)
{
	const struct candidate_module *candidate = mapped_candidate(resolver, placement);
	if (!candidate)
		return NULL;
	vec_each(item, &candidate->mappings) {
		const struct mapping *mapping = *item;
		enum fit_result own = FIT_REJECTED;
		if (!mapping->whole_image && mapping->file_offset == OFFSET_NONE)
			continue;
		if (image_match_identity(placement->image, &candidate->module->identity) !=
		    MATCH_OTHER_BUILD)
			TRY(try_mapping(resolver, placement, mapping, expected, &own));
		if (*result != FIT_ACCEPTED && own != FIT_UNDECIDED)
			*result = own;
	}
	return NULL;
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
					const struct version *version, bool expected, size_t *tries,
					enum fit_result *result)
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
		// Two instantiations of a method can look alike, and then only the page offset
		// decides.
		if (name->generic &&
		    placement->base % PAGE_BYTES != placement->image->file->start % PAGE_BYTES &&
		    placement->base % PAGE_BYTES)
			continue;
		TRY(fit_check(resolver, placement, expected, result));
		if (*result == FIT_ACCEPTED || ++*tries >= TRIES_MAX)
			break;
	}
	return NULL;
}

static bool is_generic(const struct method *method)
{
	return method->generic || method_is_generic_itself(method) ||
	       (method->name.type && strchr(method->name.type, '['));
}

// A generic method's code may lie in another image, so only a plain one can reject the file.
static struct clrtrace_error *by_method_event(struct r2r_resolver *resolver,
					      struct placement *placement, bool expected,
					      enum fit_result *result)
{
	const struct candidate_module *candidate = placement->candidate;
	size_t tries = 0;
	bool has_plain = false;
	for (int generic = 0; generic <= 1 && !has_plain; generic++) {
		vec_each(version, &candidate->method_events) {
			if (is_generic((*version)->method) != generic)
				continue;
			has_plain |= !generic;
			if (*result == FIT_ACCEPTED || tries++ >= TRIES_MAX)
				break;
			TRY(try_event(resolver, placement, *version, expected, &tries, result));
		}
	}
	if (*result != FIT_ACCEPTED) {
		*result = has_plain ? FIT_REJECTED : FIT_UNDECIDED;
		return NULL;
	}
	// Another compilation can put the first method right and the others outside the code.
	vec_each(version, &candidate->method_events) {
		if (!is_generic((*version)->method) &&
		    ((*version)->address < code_start(placement->image, placement->base) ||
		     (*version)->address >= code_end(placement->image, placement->base)))
			*result = FIT_REJECTED;
	}
	placement->placed_by = PLACED_BY_METHOD_EVENT;
	return NULL;
}

// ---- Entry-point events, which give names and an address but no module ----

struct base_counts {
	struct idmap *by_base;
	uint64_t best;
	uint32_t best_count;
};

static struct clrtrace_error *match_entries(struct r2r_resolver *resolver,
					    struct placement *placement,
					    const struct image_body *body, uint32_t offset,
					    struct base_counts *counts)
{
	const char *method = metadata_string(placement->metadata, TABLE_METHOD_DEF, body->entry.row,
					     METHOD_DEF_NAME);
	uint32_t next = idmap_get(&resolver->entries, entry_key(method, body->hot.rva + offset));
	if (next != ID_NONE)
		TRY(resolver_name(resolver, placement, body));
	for (size_t left = TRIES_MAX; next != ID_NONE && left; left--) {
		const struct version *version = resolver->events.items[next].version;
		next = resolver->events.items[next].next_entry;
		if (!image_name_is(&resolver->name, &version->method->name) ||
		    version->address < body->hot.rva)
			continue;
		uint64_t base = (version->address - body->hot.rva) & ~UINT64_C(1);
		if (resolver_is_taken(resolver, placement->image, base))
			continue;
		uint32_t count = idmap_get(counts->by_base, base);
		count = count == ID_NONE ? 1 : count + 1;
		TRY(idmap_put(counts->by_base, base, count));
		if (count > counts->best_count) {
			counts->best = base;
			counts->best_count = count;
		}
	}
	return NULL;
}

static struct clrtrace_error *by_entry_point(struct r2r_resolver *resolver,
					     struct placement *placement, bool expected,
					     enum fit_result *result)
{
	if (!resolver->entries.count || !placement->metadata)
		return NULL;
	SCOPED(idmap_deinit) struct idmap by_base = {0};
	struct base_counts counts = {.by_base = &by_base};
	uint32_t offsets[2];
	for (size_t i = 0, count = base_offsets(placement->image, offsets); i < count; i++) {
		vec_each(body, &placement->image->code->bodies) {
			if (body->entry.signature || body->entry.component == placement->component)
				TRY(match_entries(resolver, placement, body, offsets[i], &counts));
		}
	}
	bool one_will_do = placement->match != MATCH_UNKNOWN && by_base.count == 1 &&
			   counts.best % LARGE_PAGE_BYTES == 0;
	if (counts.best_count < (one_will_do ? 1 : 2))
		return NULL;
	placement->base = counts.best;
	placement->placed_by = PLACED_BY_ENTRY_POINT;
	return fit_check(resolver, placement, expected, result);
}

struct clrtrace_error *find_load_address(struct r2r_resolver *resolver, struct placement *placement,
					 bool expected, enum fit_result *result)
{
	*result = FIT_UNDECIDED;
	TRY(by_mapping(resolver, placement, expected, result));
	if (*result != FIT_UNDECIDED)
		return NULL;
	TRY(by_method_event(resolver, placement, expected, result));
	if (*result == FIT_UNDECIDED)
		TRY(by_entry_point(resolver, placement, expected, result));
	if (*result == FIT_ACCEPTED)
		return resolver_place(resolver, placement);
	placement->placed_by = PLACED_NOT;
	placement->base = 0;
	placement->unverified = false;
	return NULL;
}
