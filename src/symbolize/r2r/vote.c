#include "symbolize/r2r/vote.h"

#include "parsers/r2r/call_sites.h"
#include "symbolize/r2r/load_address.h"

#include <math.h>

enum {
	METHODS_MIN = 4,
	SCORE_MIN = 16,
	// For a close reading: see read_closely().
	CLOSE_METHODS_MIN = 2,
	CLOSE_SITES_MIN = 4,
	CLOSE_SCORE_MIN = 10,
	ABSENT_IMAGES_MAX = 8,
	MISS_COST = 8,
	RIVAL_MARGIN = 8,
	LANDSLIDE = 64, // a score that no other assembly comes near
	CANDIDATE_BASES_MAX = 4096,
};

static bool is_voter(const struct unresolved_address *unresolved)
{
	return unresolved->seen->is_return && unresolved_is_unmapped(unresolved);
}

bool vote_is_possible(const struct r2r_resolver *resolver)
{
	size_t unmapped = 0;
	bool has_voter = false, has_open = false;
	vec_each(unresolved, &resolver->unresolved) {
		unmapped += unresolved_is_unmapped(unresolved);
		has_voter |= is_voter(unresolved);
		has_open |= unresolved_is_unmapped(unresolved) && !unresolved->claimed;
		if (has_voter && has_open && unmapped >= CLOSE_SITES_MIN)
			return true;
	}
	return false;
}

bool vote_is_calibrated(const struct image *image)
{
	return image->cpu == CPU_X64 || image->cpu == CPU_ARM64;
}

// The hits of one base so far.
struct count {
	uint64_t base;
	uint32_t hits;
};

struct poll {
	struct r2r_resolver *resolver;
	struct placement *placement;
	VEC(uint64_t) voters; // return addresses, ascending and distinct
	// Voters ascend, so a base gets all its hits before its slot comes round again.
	struct count *ring;
	size_t ring_size;
};

static void poll_deinit(struct poll *poll)
{
	vec_free(&poll->voters);
	free(poll->ring);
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
static uint32_t count_methods(const struct poll *poll, uint64_t base, size_t first, size_t end)
{
	const struct image *image = poll->placement->image;
	uint32_t methods = 0;
	const struct image_body *last = NULL;
	for (size_t i = first; i < end; i++) {
		uint64_t rva = poll->voters.items[i] - base;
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
struct reading {
	uint32_t sites, methods; // that were hit
	uint32_t tops, top_hits;
	bool in_padding;
};

static struct reading read_frames(const struct poll *poll, uint64_t base)
{
	const struct r2r_resolver *resolver = poll->resolver;
	const struct image *image = poll->placement->image;
	struct reading reading = {0};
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
		reading.in_padding |= location.part == PART_NONE && !hit;
		reading.tops += !seen->is_return;
		reading.top_hits += !seen->is_return && hit;
		reading.sites += hit;
		if (hit && location.body && location.body != last_body &&
		    location.part != PART_COLD) {
			last_body = location.body;
			reading.methods++;
		}
	}
	return reading;
}

static double log2_of_choices(uint32_t all, uint32_t chosen)
{
	double bits = 0;
	for (uint32_t i = 0; i < chosen; i++)
		bits += log2((double)(all - i) / (i + 1));
	return bits;
}

// A library that spends its time in two or three methods never has enough of them for the plain
// count. So where nothing speaks against a base, a method's further calls count too, at a discount,
// and so do the top frames that follow a call. Others are no misses, but each made a hit likelier.
static void read_closely(const struct poll *poll, struct candidate_base *candidate_base)
{
	const double further_call = 2.0 / 3;
	struct reading reading = read_frames(poll, candidate_base->base);
	if (reading.in_padding || reading.methods < CLOSE_METHODS_MIN ||
	    reading.sites < CLOSE_SITES_MIN)
		return;
	double hits = reading.methods + further_call * (reading.sites - reading.methods);
	double score = -log2(poll->placement->image->sites->density) * hits -
		       log2_of_choices(reading.tops, reading.top_hits);
	candidate_base->score = MAX(candidate_base->score, score);
	candidate_base->closely_read = true;
}

static struct clrtrace_error *close_count(struct poll *poll, struct count count)
{
	const struct image *image = poll->placement->image;
	bool aligned = count.base % LARGE_PAGE_BYTES < PAGE_BYTES;
	bool is_likely = aligned && poll->placement->likeness != LIKE_UNKNOWN;
	if (count.hits < (is_likely ? 1 : 2))
		return NULL;
	size_t first = vec_partition(&poll->voters, at, *at <= code_start(image, count.base));
	size_t end = vec_partition(&poll->voters, at, *at <= code_end(image, count.base));
	struct candidate_base candidate_base = {.placement = poll->placement,
						.base = count.base,
						.misses = (uint32_t)(end - first) - count.hits};
	if ((uint64_t)candidate_base.misses * hits_for_a_miss(poll->placement) > count.hits)
		return NULL;
	candidate_base.methods = count_methods(poll, count.base, first, end);
	candidate_base.score = -log2(image->sites->density) * candidate_base.methods -
			       (double)MISS_COST * candidate_base.misses;
	if (is_likely && !candidate_base.misses)
		read_closely(poll, &candidate_base);
	double step = aligned ? LARGE_PAGE_BYTES : PAGE_BYTES;
	candidate_base.score -= log2(MAX(1, image->code->extent.size / step));
	if (candidate_base.score < (is_likely ? CLOSE_SCORE_MIN : SCORE_MIN) - RIVAL_MARGIN)
		return NULL;
	image_cache_pin(poll->resolver->cache, image);
	return poll->resolver->candidate_bases.count < CANDIDATE_BASES_MAX
		       ? vec_push(&poll->resolver->candidate_bases, candidate_base)
		       : NULL;
}

// Counts the bases that lie `offset` into a page.
static struct clrtrace_error *count_bases(struct poll *poll, uint32_t offset)
{
	const struct call_sites *sites = poll->placement->image->sites;
	vec_each(voter, &poll->voters) {
		const uint32_t *start = &sites->starts[(*voter - offset) % SITE_BUCKETS];
		for (uint32_t i = start[0]; i < start[1]; i++) {
			if (*voter <= sites->rvas[i])
				continue;
			uint64_t base = *voter - sites->rvas[i];
			struct count *count =
				&poll->ring[base / SITE_BUCKETS & (poll->ring_size - 1)];
			if (count->base != base) {
				TRY(close_count(poll, *count));
				*count = (struct count){base, 0};
			}
			count->hits++;
		}
	}
	for (size_t i = 0; i < poll->ring_size; i++) {
		TRY(close_count(poll, poll->ring[i]));
		poll->ring[i] = (struct count){0};
	}
	return interrupt_check();
}

static void claim(struct r2r_resolver *resolver, const struct candidate_base *candidate_base)
{
	uint64_t end = add_saturating(candidate_base->base,
				      candidate_base->placement->image->pe->image_size);
	each_unresolved_in(unresolved, resolver, candidate_base->base, end)
		unresolved->claimed = true;
}

struct clrtrace_error *vote_propose(struct r2r_resolver *resolver, struct placement *placement,
				    bool *flawless)
{
	struct image *image = placement->image;
	SCOPED(poll_deinit) struct poll poll = {.resolver = resolver, .placement = placement};
	TRY(image_load_sites(image));
	vec_each(unresolved, &resolver->unresolved) {
		uint64_t address = unresolved->seen->address + 1;
		if (is_voter(unresolved) &&
		    (!poll.voters.count || *vec_last(&poll.voters) != address))
			TRY(vec_push(&poll.voters, address));
	}
	for (poll.ring_size = 4; poll.ring_size < image->code->extent.size / SITE_BUCKETS + 2;)
		poll.ring_size *= 2;
	poll.ring = new_array(poll.ring_size, sizeof(*poll.ring));
	TRY_ALLOC(poll.ring);

	size_t first_candidate_base = resolver->candidate_bases.count;
	uint32_t offsets[2];
	for (size_t i = 0, count = base_offsets(image, offsets); i < count; i++)
		TRY(count_bases(&poll, offsets[i]));
	resolver->images_voted++;
	*flawless = false;
	for (size_t i = first_candidate_base; i < resolver->candidate_bases.count; i++) {
		const struct candidate_base *candidate_base = &resolver->candidate_bases.items[i];
		*flawless |= !candidate_base->misses &&
			     candidate_base->score >= SCORE_MIN + RIVAL_MARGIN;
		if (!candidate_base->misses && candidate_base->score >= LANDSLIDE &&
		    placement->likeness != LIKE_UNKNOWN)
			claim(resolver, candidate_base);
	}
	return NULL;
}

// Two copies of one file are no rivals.
static bool are_twins(const struct candidate_base *a, const struct candidate_base *b)
{
	const struct image *one = a->placement->image, *other = b->placement->image;
	return a->base == b->base && one->file->size == other->file->size &&
	       one->pe->timestamp == other->pe->timestamp && a->score == b->score;
}

static bool same_module(const struct placement *a, const struct placement *b)
{
	return a->image == b->image || (a->candidate == b->candidate && a->candidate->module);
}

static bool is_beaten(const struct r2r_resolver *resolver,
		      const struct candidate_base *candidate_base)
{
	const struct placement *own = candidate_base->placement;
	vec_each(rival, &resolver->candidate_bases) {
		if (rival->score + RIVAL_MARGIN >= candidate_base->score &&
		    !are_twins(candidate_base, rival) &&
		    (same_module(own, rival->placement) ||
		     images_overlap(own->image, candidate_base->base, rival->placement->image,
				    rival->base)))
			return true;
	}
	vec_each(placed, &resolver->placed) {
		if (same_module(own, *placed))
			return true;
	}
	return resolver_is_taken(resolver, own->image, candidate_base->base);
}

// A false base can win only on frames whose own image took no part, or that are in no image.
static bool has_few_strays(const struct r2r_resolver *resolver)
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

static bool is_strong(const struct candidate_base *candidate_base, double score,
		      double close_score_min)
{
	return candidate_base->closely_read
		       ? score >= close_score_min
		       : score >= SCORE_MIN && candidate_base->methods >= METHODS_MIN;
}

// A file that the trace never mentions has no lead, so it would fail unseen.
static struct clrtrace_error *emit_of_near_misses(struct r2r_resolver *resolver,
						  double close_score_min)
{
	vec_each(candidate_base, &resolver->candidate_bases) {
		const struct placement *placement = candidate_base->placement;
		if (*placement->candidate->path ||
		    !is_strong(candidate_base, candidate_base->score, close_score_min) ||
		    is_beaten(resolver, candidate_base))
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
	const double close_score_min = has_few_strays(resolver) ? CLOSE_SCORE_MIN : SCORE_MIN;
	vec_each(candidate_base, &resolver->candidate_bases) {
		double score = candidate_base->score - log2((double)resolver->images_voted);
		if (!is_strong(candidate_base, score, close_score_min) ||
		    is_beaten(resolver, candidate_base))
			continue;
		struct placement *placement;
		struct fit fit;
		TRY(resolver_new_placement(resolver, candidate_base->placement, &placement));
		placement->base = candidate_base->base;
		placement->placed_by = PLACED_BY_VOTE;
		placement->score = round(score * 10) / 10;
		struct clrtrace_error *error = fit_measure(resolver, placement, &fit);
		if (error)
			TRY(candidate_catch(resolver, placement->candidate, error));
		else if (!fit.disagreeing)
			TRY(resolver_place(resolver, placement));
	}
	return emit_of_near_misses(resolver, close_score_min);
}
