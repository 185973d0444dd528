// Finds each candidate module's image: every file of its name is tried until one is placed.
#include "parsers/r2r/image.h"
#include "symbolize/r2r/load_address.h"

struct candidate_search {
	struct r2r_resolver *resolver;
	struct candidate_module *candidate;
	struct placement draft; // what is known before the file with the code is
	bool any_module;	// every .dll is tried, as the trace does not name the modules
	bool done;
};

static struct clrtrace_error *reject(struct candidate_search *search, const struct image *image,
				     bool expected, const char *why)
{
	if (!expected)
		return NULL;
	const char *cause = arena_printf(&search->resolver->arena, "%s %s", image->file->name, why);
	TRY_ALLOC(cause);
	return candidate_fail(search->resolver, search->candidate, FAILURE_MISMATCH, cause);
}

// The right assembly, by its identity. Even without a base it has the sizes of its bodies.
static struct clrtrace_error *keep_unplaced(struct candidate_search *search,
					    struct placement *placement)
{
	struct r2r_resolver *resolver = search->resolver;
	if (placement->match == MATCH_UNKNOWN || search->candidate->failure == FAILURE_UNPLACED)
		return NULL;
	image_cache_pin(resolver->cache, placement->image);
	bool listed = false;
	vec_each(other, &resolver->unplaced)
		listed |= (*other)->image == placement->image;
	if (!listed)
		TRY(vec_push(&resolver->unplaced, placement));
	return candidate_fail(resolver, search->candidate, FAILURE_UNPLACED, NULL);
}

static struct clrtrace_error *put_to_vote(struct candidate_search *search,
					  struct placement *placement)
{
	struct r2r_resolver *resolver = search->resolver;
	// The components of a composite share one vote.
	vec_each(candidate_base, &resolver->candidate_bases) {
		search->done = candidate_base->placement->image == placement->image;
		if (search->done)
			return NULL;
	}
	// The vote's thresholds were measured for these CPUs only.
	bool calibrated = placement->image->cpu == CPU_X64 || placement->image->cpu == CPU_ARM64;
	// After a complete rundown, an image without an event ran nothing but P/Invoke stubs.
	if (resolver->process->coverage.rundown_complete || !vote_is_possible(resolver) ||
	    !calibrated) {
		search->done = placement->match != MATCH_UNKNOWN && !resolver->entries.count;
		return NULL;
	}
	return vote_propose(resolver, placement, &search->done);
}

static struct clrtrace_error *try_code(struct candidate_search *search, struct image *image,
				       bool expected)
{
	struct r2r_resolver *resolver = search->resolver;
	const char *arch = resolver->process->runtime.arch;
	search->done = (search->draft.component || search->any_module) &&
		       resolver_placement_of(resolver, image);
	if (search->done)
		return NULL;
	TRY(image_load_code(image));
	// A facade only forwards types.
	if (!image->code->bodies.count) {
		search->done = search->draft.match != MATCH_UNKNOWN;
		return NULL;
	}
	// Only Arm is ruled out: a trace may give the machine's CPU for a 32-bit process.
	if (arch && starts_with(arch, "x") && starts_with(image_cpu_name(image->cpu), "arm"))
		return reject(search, image, expected, "was compiled for another CPU");

	struct placement *placement;
	enum fit_result result;
	search->draft.image = image;
	TRY(resolver_new_placement(resolver, &search->draft, &placement));
	TRY(find_load_address(resolver, placement, expected, &result));
	search->done = result == FIT_ACCEPTED;
	if (result == FIT_REJECTED)
		return reject(search, image, expected, "does not fit the code that ran");
	if (result == FIT_ACCEPTED)
		return NULL;
	search->candidate->undecided |= expected;
	TRY(put_to_vote(search, placement));
	return keep_unplaced(search, placement);
}

// A composite lists the build of each component that it was compiled from.
static struct clrtrace_error *try_composite(struct candidate_search *search, struct image *image,
					    bool expected)
{
	struct placement *draft = &search->draft;
	struct guid listed = {{0}}, own = assembly_mvid(draft->metadata);
	draft->component = 0;
	if (image->kind == IMAGE_COMPOSITE)
		TRY(image_find_component(image, assembly_name(draft->metadata), &draft->component));
	TRY(image_manifest_mvid(image, draft->component, &listed));
	if (!draft->component || (guid_known(&listed) && !guid_equal(&listed, &own)))
		return reject(search, image, expected, "was compiled from another build");
	TRY(image_verify(image));
	search->candidate->composite = image;
	image_cache_pin(search->resolver->cache, image);
	return try_code(search, image, expected);
}

typedef struct clrtrace_error *image_attempt(struct candidate_search *search, struct image *image,
					     bool expected);

static struct clrtrace_error *try_file(struct candidate_search *search, struct file **file,
				       image_attempt *try_image)
{
	struct r2r_resolver *resolver = search->resolver;
	bool expected = !finder_in_fallback(resolver->cache->finder) && !search->any_module;
	struct image *image;
	struct clrtrace_error *error = image_cache_open(resolver->cache, *file, &image);
	if (!error)
		error = try_image(search, image, expected);
	if (!error && search->done && !search->any_module)
		file_close(TAKE(*file));
	// A broken file in an unexpected place may have nothing to do with this trace.
	if (error && !expected && !error_is_fatal(error))
		clrtrace_error_free(TAKE(error));
	return candidate_catch(resolver, search->candidate, error);
}

static struct clrtrace_error *visit_composite(void *context, struct file **file)
{
	return try_file(context, file, try_composite);
}

static struct clrtrace_error *search_files(struct candidate_search *search, finder_visitor *visit)
{
	struct r2r_resolver *resolver = search->resolver;
	struct finder *finder = resolver->cache->finder;
	TRY(finder_search(finder, resolver->process, search->draft.path, visit, search));
	const struct clrtrace_error *failure = finder_last_failure(finder);
	if (search->done)
		return NULL;
	return failure ? candidate_fail(resolver, search->candidate, FAILURE_DAMAGED,
					failure->message)
		       : candidate_fail(resolver, search->candidate, FAILURE_MISSING,
					search->draft.path);
}

static struct clrtrace_error *search_composite(struct candidate_search *search,
					       const struct image *component)
{
	SCOPED(text_deinit) struct text path = {0};
	text_add_sibling(&path, search->draft.path, component->owner);
	TRY(text_check(&path));
	struct candidate_search inner = *search;
	inner.draft.path = path.bytes;
	inner.draft.match = MIN(inner.draft.match, MATCH_SAME_IL);
	image_cache_pin(search->resolver->cache, component);
	TRY(search_files(&inner, visit_composite));
	search->done = inner.done;
	return NULL;
}

// A machine often has several copies of a file, and the second would fare as the first did.
static bool is_copy_of_unplaced(const struct candidate_search *search, const struct image *image)
{
	vec_each(item, &search->resolver->unplaced) {
		const struct image *other = (*item)->image;
		if ((*item)->candidate == search->candidate &&
		    other->file->start == image->file->start && other->pe->checksum &&
		    other->pe->checksum == image->pe->checksum)
			return true;
	}
	return false;
}

static struct clrtrace_error *try_module(struct candidate_search *search, struct image *image,
					 bool expected)
{
	const struct module *module = search->candidate->module;
	struct placement *draft = &search->draft;
	*draft = (struct placement){
		.candidate = search->candidate,
		.path = search->any_module ? image->file->name : search->candidate->path,
		.match = module ? image_match_identity(image, &module->identity) : MATCH_UNKNOWN,
		.live = SPAN_ALWAYS,
	};
	if (draft->match == MATCH_OTHER_BUILD)
		return reject(search, image, expected, "is another build");
	if (!image_has_code(image) && image->kind != IMAGE_COMPONENT) {
		// Without a module event to say otherwise, the module may well have had no such
		// code.
		search->done = module && !module->described && draft->match != MATCH_UNKNOWN;
		return search->done ? NULL
				    : reject(search, image, expected, "has no ReadyToRun code");
	}
	if (is_copy_of_unplaced(search, image))
		return NULL;
	TRY(image_verify(image));
	if (image->kind != IMAGE_COMPOSITE)
		TRY(image_metadata(image, &draft->metadata));
	if (draft->match == MATCH_UNKNOWN && events_contradict(search->resolver, draft))
		return reject(search, image, expected, "is another build");
	if (image->kind != IMAGE_COMPONENT)
		return try_code(search, image, expected);
	return search->any_module ? NULL : search_composite(search, image);
}

static struct clrtrace_error *visit_module(void *context, struct file **file)
{
	struct candidate_search *search = context;
	TRY(try_file(search, file, try_module));
	image_cache_trim(search->resolver->cache);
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
	    (resolver->all_images && candidate->method_events.count))
		return true;
	if (candidate->module && !candidate->module->described)
		return candidate->module->area == AREA_MANAGED && any_entry_unmapped(resolver);
	if (any_entry_unmapped(resolver))
		return true;
	if (candidate->mappings.count)
		return false;
	if (candidate->method_events.count)
		return any_unmapped(resolver);
	return !resolver->process->coverage.rundown_complete && vote_is_possible(resolver);
}

static struct clrtrace_error *search_candidate(struct r2r_resolver *resolver,
					       struct candidate_module *candidate)
{
	if (candidate->stored || !is_needed(resolver, candidate))
		return NULL;
	struct candidate_search search = {
		.resolver = resolver, .candidate = candidate, .draft.path = candidate->path};
	TRY(search_files(&search, visit_module));
	const struct module *module = candidate->module;
	if (!search.done && module &&
	    (module->ready_to_run || guid_known(&module->identity.il_pdb.guid)))
		TRY(symbol_server_search_image(resolver->cache->server, candidate->path,
					       &module->identity, visit_module, &search));
	if (search.done && candidate->failure != FAILURE_UNPLACED)
		candidate->failure = FAILURE_NONE;
	return interrupt_check();
}

// .NET Core 3.1 sends no load event for the core library, which lies beside the framework.
static struct clrtrace_error *add_core_library(struct r2r_resolver *resolver)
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

// A session that joined late and has no rundown has no events for the modules loaded before it.
static bool modules_are_unknown(const struct r2r_resolver *resolver)
{
	const struct process *process = resolver->process;
	return process->runtime.present && !process->mappings.count &&
	       !module_named(process, &resolver->modules, CORE_LIBRARY) &&
	       !module_named(process, &resolver->modules, "System.Runtime");
}

static struct clrtrace_error *search_unknown_modules(struct r2r_resolver *resolver)
{
	struct candidate_search search = {.resolver = resolver, .any_module = true};
	TRY(resolver_add_candidate(resolver, NULL, "", &search.candidate));
	return finder_search_all(resolver->cache->finder, resolver->process, visit_module, &search);
}

// The more the trace says of a module, the sooner it goes, which leaves less for the vote.
static int search_order(const struct candidate_module *candidate)
{
	if (candidate->module && !candidate->module->described)
		return 1;
	return candidate->mappings.count || candidate->method_events.count ? 0 : 2;
}

struct clrtrace_error *find_images(struct r2r_resolver *resolver)
{
	TRY(add_core_library(resolver));
	for (int turn = 0; turn <= 2; turn++) {
		vec_each(candidate, &resolver->candidates) {
			if (search_order(*candidate) == turn)
				TRY(search_candidate(resolver, *candidate));
		}
	}
	TRY(drop_doubtful(resolver));
	if (modules_are_unknown(resolver) &&
	    (vote_is_possible(resolver) || any_entry_unmapped(resolver)))
		TRY(search_unknown_modules(resolver));
	TRY(vote_decide(resolver));
	// Only now, as the vote counts a file without an identity among the absent ones.
	vec_each(candidate, &resolver->candidates) {
		if ((*candidate)->undecided && (*candidate)->failure <= FAILURE_MISSING)
			TRY(candidate_fail(resolver, *candidate, FAILURE_UNPLACED, NULL));
	}
	return NULL;
}
