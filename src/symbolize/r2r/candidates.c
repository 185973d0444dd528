// Following each lead to its image: every file of that name is tried until one is placed.
#include "parsers/r2r/image_verify.h"
#include "symbolize/r2r/load_address.h"
#include "symbolize/r2r/stages.h"
#include "symbolize/r2r/trust.h"
#include "symbolize/r2r/vote.h"

struct seeking {
	struct r2r_resolver *resolver;
	struct candidate_module *candidate;
	struct placement draft; // what is known before the file with the code is
	bool browsing, done;
};

static struct clrtrace_error *refuse(struct seeking *seeking, const struct image *image,
				     bool chosen, const char *why)
{
	if (!chosen)
		return NULL;
	const char *cause =
		arena_printf(&seeking->resolver->arena, "%s %s", image->file->name, why);
	TRY_ALLOC(cause);
	return candidate_fail(seeking->resolver, seeking->candidate, FAILURE_MISMATCH, cause);
}

// The right assembly, by its identity. Even without a base it has the sizes of its bodies.
static struct clrtrace_error *keep_unplaced(struct seeking *seeking, struct placement *placement)
{
	struct r2r_resolver *resolver = seeking->resolver;
	if (placement->likeness == LIKE_UNKNOWN || seeking->candidate->failure == FAILURE_UNPLACED)
		return NULL;
	image_cache_pin(resolver->cache, placement->image);
	bool listed = false;
	vec_each(other, &resolver->unplaced)
		listed |= (*other)->image == placement->image;
	if (!listed)
		TRY(vec_push(&resolver->unplaced, placement));
	return candidate_fail(resolver, seeking->candidate, FAILURE_UNPLACED, NULL);
}

static struct clrtrace_error *put_to_vote(struct seeking *seeking, struct placement *placement)
{
	struct r2r_resolver *resolver = seeking->resolver;
	// The components of a composite share one vote.
	vec_each(candidate_base, &resolver->candidate_bases) {
		seeking->done = candidate_base->placement->image == placement->image;
		if (seeking->done)
			return NULL;
	}
	// After a whole rundown, an image without an event ran nothing but P/Invoke stubs.
	if (resolver->process->coverage.rundown_complete || !vote_is_possible(resolver) ||
	    !vote_is_calibrated(placement->image)) {
		seeking->done = placement->likeness != LIKE_UNKNOWN && !resolver->entries.count;
		return NULL;
	}
	return vote_propose(resolver, placement, &seeking->done);
}

static struct clrtrace_error *try_code(struct seeking *seeking, struct image *image, bool chosen)
{
	struct r2r_resolver *resolver = seeking->resolver;
	const char *arch = resolver->process->runtime.arch;
	seeking->done = (seeking->draft.component || seeking->browsing) &&
			resolver_placement_of(resolver, image);
	if (seeking->done)
		return NULL;
	TRY(image_load_code(image));
	// A facade only forwards types.
	if (!image->code->bodies.count) {
		seeking->done = seeking->draft.likeness != LIKE_UNKNOWN;
		return NULL;
	}
	// Only Arm is told apart: a trace may give the machine's CPU for a 32-bit process.
	if (arch && starts_with(arch, "x") && starts_with(image_cpu_name(image->cpu), "arm"))
		return refuse(seeking, image, chosen, "was compiled for another CPU");

	struct placement *placement;
	enum verdict verdict;
	seeking->draft.image = image;
	TRY(resolver_new_placement(resolver, &seeking->draft, &placement));
	TRY(find_load_address(resolver, placement, chosen, &verdict));
	seeking->done = verdict == VERDICT_PLACED;
	if (verdict == VERDICT_REFUTED)
		return refuse(seeking, image, chosen, "does not fit the code that ran");
	if (verdict == VERDICT_PLACED)
		return NULL;
	seeking->candidate->unproven |= chosen;
	TRY(put_to_vote(seeking, placement));
	return keep_unplaced(seeking, placement);
}

// A composite lists the build of each component that it was compiled from.
static struct clrtrace_error *try_composite(struct seeking *seeking, struct image *image,
					    bool chosen)
{
	struct placement *draft = &seeking->draft;
	struct guid listed = {{0}}, own = assembly_mvid(draft->metadata);
	draft->component = 0;
	if (image->kind == IMAGE_COMPOSITE)
		TRY(image_find_component(image, assembly_name(draft->metadata), &draft->component));
	TRY(image_manifest_mvid(image, draft->component, &listed));
	if (!draft->component || (guid_known(&listed) && !guid_equal(&listed, &own)))
		return refuse(seeking, image, chosen, "was compiled from another build");
	TRY(image_verify(image));
	seeking->candidate->composite = image;
	image_cache_pin(seeking->resolver->cache, image);
	return try_code(seeking, image, chosen);
}

typedef struct clrtrace_error *image_trier(struct seeking *seeking, struct image *image,
					   bool chosen);

static struct clrtrace_error *try_file(struct seeking *seeking, struct file **file,
				       image_trier *try_image)
{
	struct r2r_resolver *resolver = seeking->resolver;
	bool chosen = !finder_is_guessing(resolver->cache->finder) && !seeking->browsing;
	struct image *image;
	struct clrtrace_error *error = image_cache_open(resolver->cache, *file, &image);
	if (!error)
		error = try_image(seeking, image, chosen);
	if (!error && seeking->done && !seeking->browsing)
		file_close(TAKE(*file));
	// A broken file that nobody chose may have nothing to do with this trace.
	if (error && !chosen && !error_is_fatal(error))
		clrtrace_error_free(TAKE(error));
	return candidate_catch(resolver, seeking->candidate, error);
}

static struct clrtrace_error *visit_composite(void *context, struct file **file)
{
	return try_file(context, file, try_composite);
}

static struct clrtrace_error *search(struct seeking *seeking, finder_visitor *visit)
{
	struct r2r_resolver *resolver = seeking->resolver;
	struct finder *finder = resolver->cache->finder;
	TRY(finder_search(finder, resolver->process, seeking->draft.path, visit, seeking));
	const struct clrtrace_error *failure = finder_last_failure(finder);
	if (seeking->done)
		return NULL;
	return failure ? candidate_fail(resolver, seeking->candidate, FAILURE_DAMAGED,
					failure->message)
		       : candidate_fail(resolver, seeking->candidate, FAILURE_MISSING,
					seeking->draft.path);
}

static struct clrtrace_error *seek_owner(struct seeking *seeking, const struct image *component)
{
	SCOPED(text_deinit) struct text path = {0};
	text_add_sibling(&path, seeking->draft.path, component->owner);
	TRY(text_check(&path));
	struct seeking inner = *seeking;
	inner.draft.path = path.bytes;
	inner.draft.likeness = MIN(inner.draft.likeness, LIKE_IL);
	image_cache_pin(seeking->resolver->cache, component);
	TRY(search(&inner, visit_composite));
	seeking->done = inner.done;
	return NULL;
}

// A machine often has several copies of a file, and the second would fare as the first did.
static bool is_copy_of_unplaced(const struct seeking *seeking, const struct image *image)
{
	vec_each(item, &seeking->resolver->unplaced) {
		const struct image *other = (*item)->image;
		if ((*item)->candidate == seeking->candidate &&
		    other->file->start == image->file->start && other->pe->checksum &&
		    other->pe->checksum == image->pe->checksum)
			return true;
	}
	return false;
}

static struct clrtrace_error *try_module(struct seeking *seeking, struct image *image, bool chosen)
{
	const struct module *module = seeking->candidate->module;
	struct placement *draft = &seeking->draft;
	*draft = (struct placement){
		.candidate = seeking->candidate,
		.path = seeking->browsing ? image->file->name : seeking->candidate->path,
		.likeness = module ? image_likeness(image, &module->identity) : LIKE_UNKNOWN,
		.live = SPAN_ALWAYS,
	};
	if (draft->likeness == LIKE_NOT)
		return refuse(seeking, image, chosen, "is another build");
	if (!image_has_code(image) && image->kind != IMAGE_COMPONENT) {
		// Without the runtime's word, the module may well have had no such code.
		seeking->done = module && !module->described && draft->likeness != LIKE_UNKNOWN;
		return seeking->done ? NULL
				     : refuse(seeking, image, chosen, "has no ReadyToRun code");
	}
	if (is_copy_of_unplaced(seeking, image))
		return NULL;
	TRY(image_verify(image));
	if (image->kind != IMAGE_COMPOSITE)
		TRY(image_metadata(image, &draft->metadata));
	if (draft->likeness == LIKE_UNKNOWN && events_contradict(seeking->resolver, draft))
		return refuse(seeking, image, chosen, "is another build");
	if (image->kind != IMAGE_COMPONENT)
		return try_code(seeking, image, chosen);
	return seeking->browsing ? NULL : seek_owner(seeking, image);
}

static struct clrtrace_error *visit_module(void *context, struct file **file)
{
	struct seeking *seeking = context;
	TRY(try_file(seeking, file, try_module));
	image_cache_trim(seeking->resolver->cache);
	return NULL;
}

static bool any_unmapped(const struct r2r_resolver *resolver)
{
	vec_each(unresolved, &resolver->unresolved) {
		if (unresolved_is_unmapped(unresolved))
			return true;
	}
	return false;
}

// Whether some entry-point event lies in no placed image.
static bool any_entry_unmapped(const struct r2r_resolver *resolver)
{
	size_t covered = 0;
	vec_each(item, &resolver->placed) {
		uint64_t start = code_start((*item)->image, (*item)->base);
		uint64_t end = code_end((*item)->image, (*item)->base);
		covered += vec_partition(&resolver->events, at, at->version->address < end) -
			   vec_partition(&resolver->events, at, at->version->address < start);
	}
	return resolver->entries.count && covered < resolver->events.count;
}

static bool is_needed(const struct r2r_resolver *resolver, const struct candidate_module *candidate)
{
	// A composite is placed by its first component.
	vec_each(placed, &resolver->placed) {
		if ((*placed)->component &&
		    name_key(path_base((*placed)->path)) == name_key(path_base(candidate->path)))
			return false;
	}
	if (candidate->has_unresolved || candidate->needs_detail ||
	    (resolver->all_images && candidate->anchors.count))
		return true;
	if (candidate->module && !candidate->module->described)
		return candidate->module->area == AREA_MANAGED && any_entry_unmapped(resolver);
	if (any_entry_unmapped(resolver))
		return true;
	if (candidate->mappings.count)
		return false;
	if (candidate->anchors.count)
		return any_unmapped(resolver);
	return !resolver->process->coverage.rundown_complete && vote_is_possible(resolver);
}

static struct clrtrace_error *follow(struct r2r_resolver *resolver,
				     struct candidate_module *candidate)
{
	if (!is_needed(resolver, candidate))
		return NULL;
	struct seeking seeking = {
		.resolver = resolver, .candidate = candidate, .draft.path = candidate->path};
	TRY(search(&seeking, visit_module));
	const struct module *module = candidate->module;
	if (!seeking.done && module &&
	    (module->ready_to_run || guid_known(&module->identity.il_pdb.guid)))
		TRY(symbol_server_search_image(resolver->cache->server, candidate->path,
					       &module->identity, visit_module, &seeking));
	if (seeking.done && candidate->failure != FAILURE_UNPLACED)
		candidate->failure = FAILURE_NONE;
	return interrupt_check();
}

// .NET Core 3.1 sends no load event for the core library, which lies beside the framework.
static struct clrtrace_error *add_core_cache(struct r2r_resolver *resolver)
{
	const struct module *facade =
		module_named(resolver->process, &resolver->modules, "System.Runtime");
	if (!facade || !facade->path || !facade->ready_to_run ||
	    module_named(resolver->process, &resolver->modules, CORE_LIBRARY))
		return NULL;
	SCOPED(text_deinit) struct text path = {0};
	text_add_sibling(&path, facade->path, CORE_LIBRARY ".dll");
	TRY(text_check(&path));
	struct candidate_module *candidate;
	return resolver_add_candidate(resolver, NULL, path.bytes, &candidate);
}

// A session that joined late and has no rundown never hears of the modules that were there.
static bool modules_are_unknown(const struct r2r_resolver *resolver)
{
	const struct process *process = resolver->process;
	return process->runtime.present && !process->mappings.count &&
	       !module_named(process, &resolver->modules, CORE_LIBRARY) &&
	       !module_named(process, &resolver->modules, "System.Runtime");
}

static struct clrtrace_error *browse(struct r2r_resolver *resolver)
{
	struct seeking seeking = {.resolver = resolver, .browsing = true};
	TRY(resolver_add_candidate(resolver, NULL, "", &seeking.candidate));
	return finder_browse(resolver->cache->finder, resolver->process, visit_module, &seeking);
}

// The more the trace says of a module, the sooner it goes, which leaves less for the vote.
static int rank(const struct candidate_module *candidate)
{
	if (candidate->module && !candidate->module->described)
		return 1;
	return candidate->mappings.count || candidate->anchors.count ? 0 : 2;
}

struct clrtrace_error *find_images(struct r2r_resolver *resolver)
{
	TRY(add_core_cache(resolver));
	for (int turn = 0; turn <= 2; turn++) {
		vec_each(candidate, &resolver->candidates) {
			if (rank(*candidate) == turn)
				TRY(follow(resolver, *candidate));
		}
	}
	TRY(drop_doubtful(resolver));
	if (modules_are_unknown(resolver) &&
	    (vote_is_possible(resolver) || any_entry_unmapped(resolver)))
		TRY(browse(resolver));
	TRY(vote_decide(resolver));
	// Only now, as the vote counts a file without an identity among the absent ones.
	vec_each(candidate, &resolver->candidates) {
		if ((*candidate)->unproven && (*candidate)->failure <= FAILURE_MISSING)
			TRY(candidate_fail(resolver, *candidate, FAILURE_UNPLACED, NULL));
	}
	return NULL;
}
