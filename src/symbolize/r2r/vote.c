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
	BALLOTS_MAX = 4096,
};

static bool is_voter(const struct loose *loose)
{
	return loose->seen->is_return && loose_is_adrift(loose);
}

bool vote_is_possible(const struct scene *scene)
{
	size_t adrift = 0;
	bool has_voter = false, has_open = false;
	vec_each(loose, &scene->loose) {
		adrift += loose_is_adrift(loose);
		has_voter |= is_voter(loose);
		has_open |= loose_is_adrift(loose) && !loose->claimed;
		if (has_voter && has_open && adrift >= CLOSE_SITES_MIN)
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
	struct scene *scene;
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
	const struct scene *scene = poll->scene;
	const struct image *image = poll->placement->image;
	struct reading reading = {0};
	const struct image_body *last_body = NULL;
	uint64_t last_rva = 0, start = code_start(image, base), end = code_end(image, base);
	for (size_t i = vec_partition(&scene->loose, item, item->seen->address < start);
	     i < scene->loose.count && scene->loose.items[i].seen->address < end; i++) {
		const struct observed_address *seen = scene->loose.items[i].seen;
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
static void read_closely(const struct poll *poll, struct ballot *ballot)
{
	const double further_call = 2.0 / 3;
	struct reading reading = read_frames(poll, ballot->base);
	if (reading.in_padding || reading.methods < CLOSE_METHODS_MIN ||
	    reading.sites < CLOSE_SITES_MIN)
		return;
	double hits = reading.methods + further_call * (reading.sites - reading.methods);
	double score = -log2(poll->placement->image->sites->density) * hits -
		       log2_of_choices(reading.tops, reading.top_hits);
	ballot->score = MAX(ballot->score, score);
	ballot->closely_read = true;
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
	struct ballot ballot = {.placement = poll->placement,
				.base = count.base,
				.misses = (uint32_t)(end - first) - count.hits};
	if ((uint64_t)ballot.misses * hits_for_a_miss(poll->placement) > count.hits)
		return NULL;
	ballot.methods = count_methods(poll, count.base, first, end);
	ballot.score =
		-log2(image->sites->density) * ballot.methods - (double)MISS_COST * ballot.misses;
	if (is_likely && !ballot.misses)
		read_closely(poll, &ballot);
	double step = aligned ? LARGE_PAGE_BYTES : PAGE_BYTES;
	ballot.score -= log2(MAX(1, image->code->extent.size / step));
	if (ballot.score < (is_likely ? CLOSE_SCORE_MIN : SCORE_MIN) - RIVAL_MARGIN)
		return NULL;
	library_pin(poll->scene->library, image);
	return poll->scene->ballots.count < BALLOTS_MAX ? vec_push(&poll->scene->ballots, ballot)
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

static void claim(struct scene *scene, const struct ballot *ballot)
{
	uint64_t end = add_saturating(ballot->base, ballot->placement->image->pe->image_size);
	for (size_t i = vec_partition(&scene->loose, item, item->seen->address < ballot->base);
	     i < scene->loose.count && scene->loose.items[i].seen->address < end; i++)
		scene->loose.items[i].claimed = true;
}

struct clrtrace_error *vote_propose(struct scene *scene, struct placement *placement,
				    bool *flawless)
{
	struct image *image = placement->image;
	SCOPED(poll_deinit) struct poll poll = {.scene = scene, .placement = placement};
	TRY(image_load_sites(image));
	vec_each(loose, &scene->loose) {
		uint64_t address = loose->seen->address + 1;
		if (is_voter(loose) && (!poll.voters.count || *vec_last(&poll.voters) != address))
			TRY(vec_push(&poll.voters, address));
	}
	for (poll.ring_size = 4; poll.ring_size < image->code->extent.size / SITE_BUCKETS + 2;)
		poll.ring_size *= 2;
	poll.ring = new_array(poll.ring_size, sizeof(*poll.ring));
	TRY_ALLOC(poll.ring);

	size_t first_ballot = scene->ballots.count;
	uint32_t offsets[2];
	for (size_t i = 0, count = base_offsets(image, offsets); i < count; i++)
		TRY(count_bases(&poll, offsets[i]));
	scene->images_voted++;
	*flawless = false;
	for (size_t i = first_ballot; i < scene->ballots.count; i++) {
		const struct ballot *ballot = &scene->ballots.items[i];
		*flawless |= !ballot->misses && ballot->score >= SCORE_MIN + RIVAL_MARGIN;
		if (!ballot->misses && ballot->score >= LANDSLIDE &&
		    placement->likeness != LIKE_UNKNOWN)
			claim(scene, ballot);
	}
	return NULL;
}

// Two copies of one file are no rivals.
static bool are_twins(const struct ballot *a, const struct ballot *b)
{
	const struct image *one = a->placement->image, *other = b->placement->image;
	return a->base == b->base && one->file->size == other->file->size &&
	       one->pe->timestamp == other->pe->timestamp && a->score == b->score;
}

static bool same_module(const struct placement *a, const struct placement *b)
{
	return a->image == b->image || (a->lead == b->lead && a->lead->module);
}

static bool is_beaten(const struct scene *scene, const struct ballot *ballot)
{
	const struct placement *own = ballot->placement;
	vec_each(rival, &scene->ballots) {
		if (rival->score + RIVAL_MARGIN >= ballot->score && !are_twins(ballot, rival) &&
		    (same_module(own, rival->placement) ||
		     images_overlap(own->image, ballot->base, rival->placement->image,
				    rival->base)))
			return true;
	}
	vec_each(placed, &scene->placed) {
		if (same_module(own, *placed))
			return true;
	}
	return scene_is_taken(scene, own->image, ballot->base);
}

// A false base can win only on frames whose own image took no part, or that are in no image.
static bool has_few_strays(const struct scene *scene)
{
	const struct coverage *coverage = &scene->process->coverage;
	const struct counter *counter = scene->trace->counter;
	size_t absent = 0;
	vec_each(lead, &scene->leads)
		absent += (*lead)->trouble != TROUBLE_NONE && (*lead)->trouble != TROUBLE_UNPLACED;
	// The stacks of other samplers have native frames too.
	return absent <= ABSENT_IMAGES_MAX && counter && counter->sampler == SAMPLER_EVENTPIPE &&
	       coverage->from_start && coverage->method_loads &&
	       (coverage->lossless || coverage->only_cut);
}

static bool is_strong(const struct ballot *ballot, double score, double close_score_min)
{
	return ballot->closely_read ? score >= close_score_min
				    : score >= SCORE_MIN && ballot->methods >= METHODS_MIN;
}

// A file that the trace never mentions has no lead, so it would fail unseen.
static struct clrtrace_error *emit_of_near_misses(struct scene *scene, double close_score_min)
{
	vec_each(ballot, &scene->ballots) {
		const struct placement *placement = ballot->placement;
		if (*placement->lead->path || !is_strong(ballot, ballot->score, close_score_min) ||
		    is_beaten(scene, ballot))
			continue;
		struct lead *lead;
		TRY(scene_add_lead(scene, NULL, placement->path, &lead));
		TRY(lead_blame(scene, lead, TROUBLE_UNPLACED,
			       "its fit is too weak for the number of files under `--images`"));
	}
	return NULL;
}

struct clrtrace_error *vote_decide(struct scene *scene)
{
	const double close_score_min = has_few_strays(scene) ? CLOSE_SCORE_MIN : SCORE_MIN;
	vec_each(ballot, &scene->ballots) {
		double score = ballot->score - log2((double)scene->images_voted);
		if (!is_strong(ballot, score, close_score_min) || is_beaten(scene, ballot))
			continue;
		struct placement *placement;
		struct fit fit;
		TRY(scene_draft(scene, ballot->placement, &placement));
		placement->base = ballot->base;
		placement->placed_by = PLACED_BY_VOTE;
		placement->score = round(score * 10) / 10;
		struct clrtrace_error *error = fit_measure(scene, placement, &fit);
		if (error)
			TRY(lead_survive(scene, placement->lead, error));
		else if (!fit.disagreeing)
			TRY(scene_place(scene, placement));
	}
	return emit_of_near_misses(scene, close_score_min);
}
