// The first rung: the system's mapping of the file.
#include "symbolize/r2r/load_address.h"
#include "symbolize/r2r/trust.h"
#include "symbolize/search/inode.h"

#include <strings.h>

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

// Leaves `*verdict` as it is if the mapping cannot be the image's.
static struct clrtrace_error *try_mapping(struct r2r_resolver *resolver,
					  const struct placement *draft,
					  const struct mapping *mapping, bool chosen,
					  enum verdict *verdict)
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
	TRY(fit_judge(resolver, placement, chosen && recorded != MAYBE_NO, verdict));
	// A made-up mapping has no size that could vouch for the file.
	if (*verdict == VERDICT_PLACED && is_by_name_only(placement) && mapping->made_up)
		*verdict = VERDICT_OPEN;
	placement->untested &= recorded != MAYBE_YES;
	return *verdict == VERDICT_PLACED ? resolver_place(resolver, placement) : NULL;
}

struct clrtrace_error *load_address_from_mapping(struct r2r_resolver *resolver,
						 const struct placement *placement, bool chosen,
						 enum verdict *verdict)
{
	const struct candidate_module *candidate = mapped_candidate(resolver, placement);
	if (!candidate)
		return NULL;
	vec_each(item, &candidate->mappings) {
		const struct mapping *mapping = *item;
		enum verdict own = VERDICT_REFUTED;
		if (!mapping->whole_image && mapping->file_offset == OFFSET_NONE)
			continue;
		if (image_likeness(placement->image, &candidate->module->identity) != LIKE_NOT)
			TRY(try_mapping(resolver, placement, mapping, chosen, &own));
		if (*verdict != VERDICT_PLACED && own != VERDICT_OPEN)
			*verdict = own;
	}
	return NULL;
}
