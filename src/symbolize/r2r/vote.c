// The vote: finding an image's base from return addresses alone.
//
// Every frame but the top one follows a call, and few addresses of an image do: its call sites. So
// each unmapped return address votes for the bases that would put it on a site. At a given base, a
// return address inside the image is a hit if it is on a site, else a miss. A base scores by how
// unlikely its hits would be by chance, in bits:
//
//	methods hit * log2(1 / density of sites) - MISS_COST * misses
//		- log2(bases at which the image could cover a frame) - log2(images tried)
//
// A base that is likely on other grounds and has no miss gets more credit: see extend_score().
#include "parsers/r2r/call_sites.h"
#include "symbolize/r2r/load_address.h"

#include <math.h>

enum {
	METHODS_MIN = 4,
	SCORE_MIN = 16,
	// For a base that extend_score() has scored.
	EXTENDED_METHODS_MIN = 2,
	EXTENDED_SITES_MIN = 4,
	EXTENDED_SCORE_MIN = 10,
	ABSENT_IMAGES_MAX = 8,
	MISS_COST = 8,
	RIVAL_MARGIN = 8,   // by which the winner must beat every base that it excludes
	SCORE_CERTAIN = 64, // a score that no other assembly comes near
	CANDIDATE_BASES_MAX = 4096,
};

static bool is_voter(const struct unresolved_address *unresolved)
{
	return unresolved->seen->is_return && unresolved_is_unmapped(unresolved);
}

bool vote_is_possible(const struct r2r_resolver *resolver)
{
	size_t unmapped = 0;
	bool has_voter = false, has_unclaimed = false;
	vec_each(unresolved, &resolver->unresolved) {
		unmapped += unresolved_is_unmapped(unresolved);
		has_voter |= is_voter(unresolved);
		has_unclaimed |= unresolved_is_unmapped(unresolved) && !unresolved->claimed;
		if (has_voter && has_unclaimed && unmapped >= EXTENDED_SITES_MIN)
			return true;
	}
	return false;
}

// The hits of one base so far.
struct base_hits {
	uint64_t base;
	uint32_t hits;
};

struct image_vote {
	struct r2r_resolver *resolver;
	struct placement *placement;
	VEC(uint64_t) voters; // return addresses, ascending and distinct
	// Voters ascend, so a base gets all its hits before its slot comes round again.
	struct base_hits *ring;
	size_t ring_size;
};

static void vote_deinit(struct image_vote *vote)
{
	vec_free(&vote->voters);
	free(vote->ring);
}

static bool is_site(const struct call_sites *sites, uint64_t rva)
{
	const uint32_t *start = &sites->starts[rva % SITE_BUCKETS];
	for (uint32_t i = start[0]; i < start[1]; i++) {
		if (sites->rvas[i] == rva)
			return true;
	}
	return false;
}

// Frames of one method are no independent evidence: similar methods have similar calls.
static uint32_t count_methods(const struct image_vote *vote, uint64_t base, size_t first,
			      size_t end)
{
	const struct image *image = vote->placement->image;
	uint32_t methods = 0;
	const struct image_body *last = NULL;
	for (size_t i = first; i < end; i++) {
		uint64_t rva = vote->voters.items[i] - base;
		struct image_location location = image_locate(image, rva - 1);
		if (location.body && location.body != last && location.part != PART_COLD &&
		    is_site(image->sites, rva)) {
			last = location.body;
			methods++;
		}
	}
	return methods;
}

// What all the frames in an image show, the top ones too.
struct frame_counts {
	uint32_t sites, methods; // that were hit
	uint32_t tops, top_hits;
	bool in_padding;
};

static struct frame_counts count_frames(const struct image_vote *vote, uint64_t base)
{
	const struct r2r_resolver *resolver = vote->resolver;
	const struct image *image = vote->placement->image;
	struct frame_counts counts = {0};
	const struct image_body *last_body = NULL;
	uint64_t last_rva = 0, start = code_start(image, base), end = code_end(image, base);
	each_unresolved_in(unresolved, resolver, start, end) {
		const struct observed_address *seen = unresolved->seen;
		uint64_t rva = seen->address + seen->is_return - base;
		if (rva == last_rva)
			continue;
		last_rva = rva;
		struct image_location location = image_locate(image, seen->address - base);
		bool hit = is_site(image->sites, rva);
		counts.in_padding |= location.part == PART_NONE && !hit;
		counts.tops += !seen->is_return;
		counts.top_hits += !seen->is_return && hit;
		counts.sites += hit;
		if (hit && location.body && location.body != last_body &&
		    location.part != PART_COLD) {
			last_body = location.body;
			counts.methods++;
		}
	}
	return counts;
}

static double log2_of_choices(uint32_t all, uint32_t chosen)
{
	double bits = 0;
	for (uint32_t i = 0; i < chosen; i++)
		bits += log2((double)(all - i) / (i + 1));
	return bits;
}

// A library that spends its time in two or three methods never has enough of them for the plain
// count. So for a base without a miss, a method's further calls count too, at a discount, and so do
// the top frames that follow a call. Other top frames are not misses, but each made a hit likelier.
static void extend_score(const struct image_vote *vote, struct candidate_base *proposal)
{
	const double further_call = 2.0 / 3;
	struct frame_counts counts = count_frames(vote, proposal->base);
	if (counts.in_padding || counts.methods < EXTENDED_METHODS_MIN ||
	    counts.sites < EXTENDED_SITES_MIN)
		return;
	double hits = counts.methods + further_call * (counts.sites - counts.methods);
	double score = -log2(vote->placement->image->sites->density) * hits -
		       log2_of_choices(counts.tops, counts.top_hits);
	proposal->score = MAX(proposal->score, score);
	proposal->extended = true;
}

static struct clrtrace_error *score_base(struct image_vote *vote, struct base_hits count)
{
	const struct image *image = vote->placement->image;
	bool aligned = count.base % LARGE_PAGE_BYTES < PAGE_BYTES;
	bool is_likely = aligned && vote->placement->match != MATCH_UNKNOWN;
	if (count.hits < (is_likely ? 1 : 2))
		return NULL;
	size_t first = vec_partition(&vote->voters, at, *at <= code_start(image, count.base));
	size_t end = vec_partition(&vote->voters, at, *at <= code_end(image, count.base));
	struct candidate_base proposal = {.placement = vote->placement,
					  .base = count.base,
					  .misses = (uint32_t)(end - first) - count.hits};
	if ((uint64_t)proposal.misses * hits_for_a_miss(vote->placement) > count.hits)
		return NULL;
	proposal.methods = count_methods(vote, count.base, first, end);
	proposal.score = -log2(image->sites->density) * proposal.methods -
			 (double)MISS_COST * proposal.misses;
	if (is_likely && !proposal.misses)
		extend_score(vote, &proposal);
	double step = aligned ? LARGE_PAGE_BYTES : PAGE_BYTES;
	proposal.score -= log2(MAX(1, image->code->extent.size / step));
	if (proposal.score < (is_likely ? EXTENDED_SCORE_MIN : SCORE_MIN) - RIVAL_MARGIN)
		return NULL;
	image_cache_pin(vote->resolver->cache, image);
	return vote->resolver->candidate_bases.count < CANDIDATE_BASES_MAX
		       ? vec_push(&vote->resolver->candidate_bases, proposal)
		       : NULL;
}

// Counts the bases that lie `offset` into a page.
static struct clrtrace_error *count_bases(struct image_vote *vote, uint32_t offset)
{
	const struct call_sites *sites = vote->placement->image->sites;
	vec_each(voter, &vote->voters) {
		const uint32_t *start = &sites->starts[(*voter - offset) % SITE_BUCKETS];
		for (uint32_t i = start[0]; i < start[1]; i++) {
			if (*voter <= sites->rvas[i])
				continue;
			uint64_t base = *voter - sites->rvas[i];
			struct base_hits *count =
				&vote->ring[base / SITE_BUCKETS & (vote->ring_size - 1)];
			if (count->base != base) {
				TRY(score_base(vote, *count));
				*count = (struct base_hits){base, 0};
			}
			count->hits++;
		}
	}
	for (size_t i = 0; i < vote->ring_size; i++) {
		TRY(score_base(vote, vote->ring[i]));
		vote->ring[i] = (struct base_hits){0};
	}
	return interrupt_check();
}

static void claim(struct r2r_resolver *resolver, const struct candidate_base *proposal)
{
	uint64_t end = add_saturating(proposal->base, proposal->placement->image->pe->image_size);
	each_unresolved_in(unresolved, resolver, proposal->base, end)
		unresolved->claimed = true;
}

struct clrtrace_error *vote_propose(struct r2r_resolver *resolver, struct placement *placement,
				    bool *convincing)
{
	struct image *image = placement->image;
	SCOPED(vote_deinit) struct image_vote vote = {.resolver = resolver, .placement = placement};
	TRY(image_load_sites(image));
	vec_each(unresolved, &resolver->unresolved) {
		uint64_t address = unresolved->seen->address + 1;
		if (is_voter(unresolved) &&
		    (!vote.voters.count || *vec_last(&vote.voters) != address))
			TRY(vec_push(&vote.voters, address));
	}
	for (vote.ring_size = 4; vote.ring_size < image->code->extent.size / SITE_BUCKETS + 2;)
		vote.ring_size *= 2;
	vote.ring = new_array(vote.ring_size, sizeof(*vote.ring));
	TRY_ALLOC(vote.ring);

	size_t first_new = resolver->candidate_bases.count;
	uint32_t offsets[2];
	for (size_t i = 0, count = base_offsets(image, offsets); i < count; i++)
		TRY(count_bases(&vote, offsets[i]));
	resolver->images_voted++;
	*convincing = false;
	for (size_t i = first_new; i < resolver->candidate_bases.count; i++) {
		const struct candidate_base *proposal = &resolver->candidate_bases.items[i];
		*convincing |= !proposal->misses && proposal->score >= SCORE_MIN + RIVAL_MARGIN;
		if (!proposal->misses && proposal->score >= SCORE_CERTAIN &&
		    placement->match != MATCH_UNKNOWN)
			claim(resolver, proposal);
	}
	return NULL;
}

// Two copies of one file are no rivals.
static bool are_copies(const struct candidate_base *a, const struct candidate_base *b)
{
	const struct image *one = a->placement->image, *other = b->placement->image;
	return a->base == b->base && one->file->size == other->file->size &&
	       one->pe->timestamp == other->pe->timestamp && a->score == b->score;
}

static bool same_module(const struct placement *a, const struct placement *b)
{
	return a->image == b->image || (a->candidate == b->candidate && a->candidate->module);
}

static bool is_beaten(const struct r2r_resolver *resolver, const struct candidate_base *proposal)
{
	const struct placement *own = proposal->placement;
	vec_each(rival, &resolver->candidate_bases) {
		if (rival->score + RIVAL_MARGIN >= proposal->score &&
		    !are_copies(proposal, rival) &&
		    (same_module(own, rival->placement) ||
		     images_overlap(own->image, proposal->base, rival->placement->image,
				    rival->base)))
			return true;
	}
	vec_each(placed, &resolver->placed) {
		if (same_module(own, *placed))
			return true;
	}
	return resolver_is_taken(resolver, own->image, proposal->base);
}

// A false base can win only on frames whose own image took no part, or that are in no image.
static bool has_few_foreign_frames(const struct r2r_resolver *resolver)
{
	const struct coverage *coverage = &resolver->process->coverage;
	const struct counter *counter = resolver->trace->counter;
	size_t absent = 0;
	vec_each(candidate, &resolver->candidates)
		absent += (*candidate)->failure != FAILURE_NONE &&
			  (*candidate)->failure != FAILURE_UNPLACED;
	// The stacks of other samplers have native frames too.
	return absent <= ABSENT_IMAGES_MAX && counter && counter->sampler == SAMPLER_EVENTPIPE &&
	       coverage->from_start && coverage->method_loads &&
	       (coverage->lossless || coverage->only_cut);
}

static bool is_strong(const struct candidate_base *proposal, double score, double extended_min)
{
	return proposal->extended ? score >= extended_min
				  : score >= SCORE_MIN && proposal->methods >= METHODS_MIN;
}

// A file that the trace never mentions is no candidate, so no finding would name it.
static struct clrtrace_error *note_weak_fits(struct r2r_resolver *resolver, double extended_min)
{
	vec_each(proposal, &resolver->candidate_bases) {
		const struct placement *placement = proposal->placement;
		if (*placement->candidate->path ||
		    !is_strong(proposal, proposal->score, extended_min) ||
		    is_beaten(resolver, proposal))
			continue;
		struct candidate_module *candidate;
		TRY(resolver_add_candidate(resolver, NULL, placement->path, &candidate));
		TRY(candidate_fail(resolver, candidate, FAILURE_UNPLACED,
				   "its fit is too weak for the number of files under `--images`"));
	}
	return NULL;
}

struct clrtrace_error *vote_decide(struct r2r_resolver *resolver)
{
	const double extended_min =
		has_few_foreign_frames(resolver) ? EXTENDED_SCORE_MIN : SCORE_MIN;
	vec_each(proposal, &resolver->candidate_bases) {
		double score = proposal->score - log2((double)resolver->images_voted);
		if (!is_strong(proposal, score, extended_min) || is_beaten(resolver, proposal))
			continue;
		struct placement *placement;
		struct fit fit;
		TRY(resolver_new_placement(resolver, proposal->placement, &placement));
		placement->base = proposal->base;
		placement->placed_by = PLACED_BY_VOTE;
		placement->score = round(score * 10) / 10;
		struct clrtrace_error *error = fit_measure(resolver, placement, &fit);
		if (error)
			TRY(candidate_catch(resolver, placement->candidate, error));
		else if (!fit.disagreeing)
			TRY(resolver_place(resolver, placement));
	}
	return note_weak_fits(resolver, extended_min);
}
