// Following each lead to its image: every file of that name is tried until one is placed.
#include "parsers/r2r/image_verify.h"
#include "symbolize/r2r/load_address.h"
#include "symbolize/r2r/stages.h"
#include "symbolize/r2r/trust.h"
#include "symbolize/r2r/vote.h"

struct seeking {
	struct scene *scene;
	struct lead *lead;
	struct placement draft; // what is known before the file with the code is
	bool browsing, done;
};

static struct clrtrace_error *refuse(struct seeking *seeking, const struct image *image,
				     bool chosen, const char *why)
{
	if (!chosen)
		return NULL;
	const char *cause = arena_printf(&seeking->scene->arena, "%s %s", image->file->name, why);
	TRY_ALLOC(cause);
	return lead_blame(seeking->scene, seeking->lead, TROUBLE_MISMATCH, cause);
}

// The right assembly, by its identity. Even without a base it has the sizes of its bodies.
static struct clrtrace_error *keep_unplaced(struct seeking *seeking, struct placement *placement)
{
	struct scene *scene = seeking->scene;
	if (placement->likeness == LIKE_UNKNOWN || seeking->lead->trouble == TROUBLE_UNPLACED)
		return NULL;
	library_pin(scene->library, placement->image);
	bool listed = false;
	vec_each(other, &scene->unplaced)
		listed |= (*other)->image == placement->image;
	if (!listed)
		TRY(vec_push(&scene->unplaced, placement));
	return lead_blame(scene, seeking->lead, TROUBLE_UNPLACED, NULL);
}

static struct clrtrace_error *put_to_vote(struct seeking *seeking, struct placement *placement)
{
	struct scene *scene = seeking->scene;
	// The components of a composite share one vote.
	vec_each(ballot, &scene->ballots) {
		seeking->done = ballot->placement->image == placement->image;
		if (seeking->done)
			return NULL;
	}
	// After a whole rundown, an image without an event ran nothing but P/Invoke stubs.
	if (scene->process->coverage.rundown_complete || !vote_is_possible(scene) ||
	    !vote_is_calibrated(placement->image)) {
		seeking->done = placement->likeness != LIKE_UNKNOWN && !scene->entries.count;
		return NULL;
	}
	return vote_propose(scene, placement, &seeking->done);
}

static struct clrtrace_error *try_code(struct seeking *seeking, struct image *image, bool chosen)
{
	struct scene *scene = seeking->scene;
	const char *arch = scene->process->runtime.arch;
	seeking->done =
		(seeking->draft.component || seeking->browsing) && scene_placement_of(scene, image);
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
	TRY(scene_draft(scene, &seeking->draft, &placement));
	TRY(ladder_climb(scene, placement, chosen, &verdict));
	seeking->done = verdict == VERDICT_PLACED;
	if (verdict == VERDICT_REFUTED)
		return refuse(seeking, image, chosen, "does not fit the code that ran");
	if (verdict == VERDICT_PLACED)
		return NULL;
	seeking->lead->unproven |= chosen;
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
	seeking->lead->composite = image;
	library_pin(seeking->scene->library, image);
	return try_code(seeking, image, chosen);
}

typedef struct clrtrace_error *image_trier(struct seeking *seeking, struct image *image,
					   bool chosen);

static struct clrtrace_error *try_file(struct seeking *seeking, struct file **file,
				       image_trier *try_image)
{
	struct scene *scene = seeking->scene;
	bool chosen = !finder_is_guessing(scene->library->finder) && !seeking->browsing;
	struct image *image;
	struct clrtrace_error *error = library_open(scene->library, *file, &image);
	if (!error)
		error = try_image(seeking, image, chosen);
	if (!error && seeking->done && !seeking->browsing)
		file_close(TAKE(*file));
	// A broken file that nobody chose may have nothing to do with this trace.
	if (error && !chosen && !error_is_fatal(error))
		clrtrace_error_free(TAKE(error));
	return lead_survive(scene, seeking->lead, error);
}

static struct clrtrace_error *visit_composite(void *context, struct file **file)
{
	return try_file(context, file, try_composite);
}

static struct clrtrace_error *search(struct seeking *seeking, finder_visitor *visit)
{
	struct scene *scene = seeking->scene;
	struct finder *finder = scene->library->finder;
	TRY(finder_search(finder, scene->process, seeking->draft.path, visit, seeking));
	const struct clrtrace_error *failure = finder_last_failure(finder);
	if (seeking->done)
		return NULL;
	return failure ? lead_blame(scene, seeking->lead, TROUBLE_DAMAGED, failure->message)
		       : lead_blame(scene, seeking->lead, TROUBLE_MISSING, seeking->draft.path);
}

static struct clrtrace_error *seek_owner(struct seeking *seeking, const struct image *component)
{
	SCOPED(text_deinit) struct text path = {0};
	text_add_sibling(&path, seeking->draft.path, component->owner);
	TRY(text_check(&path));
	struct seeking inner = *seeking;
	inner.draft.path = path.bytes;
	inner.draft.likeness = MIN(inner.draft.likeness, LIKE_IL);
	library_pin(seeking->scene->library, component);
	TRY(search(&inner, visit_composite));
	seeking->done = inner.done;
	return NULL;
}

// A machine often has several copies of a file, and the second would fare as the first did.
static bool is_copy_of_unplaced(const struct seeking *seeking, const struct image *image)
{
	vec_each(item, &seeking->scene->unplaced) {
		const struct image *other = (*item)->image;
		if ((*item)->lead == seeking->lead && other->file->start == image->file->start &&
		    other->pe->checksum && other->pe->checksum == image->pe->checksum)
			return true;
	}
	return false;
}

static struct clrtrace_error *try_module(struct seeking *seeking, struct image *image, bool chosen)
{
	const struct module *module = seeking->lead->module;
	struct placement *draft = &seeking->draft;
	*draft = (struct placement){
		.lead = seeking->lead,
		.path = seeking->browsing ? image->file->name : seeking->lead->path,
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
	if (draft->likeness == LIKE_UNKNOWN && events_contradict(seeking->scene, draft))
		return refuse(seeking, image, chosen, "is another build");
	if (image->kind != IMAGE_COMPONENT)
		return try_code(seeking, image, chosen);
	return seeking->browsing ? NULL : seek_owner(seeking, image);
}

static struct clrtrace_error *visit_module(void *context, struct file **file)
{
	struct seeking *seeking = context;
	TRY(try_file(seeking, file, try_module));
	library_trim(seeking->scene->library);
	return NULL;
}

static bool any_adrift(const struct scene *scene)
{
	vec_each(loose, &scene->loose) {
		if (loose_is_adrift(loose))
			return true;
	}
	return false;
}

// Whether some entry-point event lies in no placed image.
static bool any_entry_adrift(const struct scene *scene)
{
	size_t covered = 0;
	vec_each(item, &scene->placed) {
		uint64_t start = code_start((*item)->image, (*item)->base);
		uint64_t end = code_end((*item)->image, (*item)->base);
		covered += vec_partition(&scene->anchors, at, at->version->address < end) -
			   vec_partition(&scene->anchors, at, at->version->address < start);
	}
	return scene->entries.count && covered < scene->anchors.count;
}

static bool is_needed(const struct scene *scene, const struct lead *lead)
{
	// A composite is placed by its first component.
	vec_each(placed, &scene->placed) {
		if ((*placed)->component &&
		    name_key(path_base((*placed)->path)) == name_key(path_base(lead->path)))
			return false;
	}
	if (lead->has_loose || lead->needs_detail || (scene->all_images && lead->anchors.count))
		return true;
	if (lead->module && !lead->module->described)
		return lead->module->area == AREA_MANAGED && any_entry_adrift(scene);
	if (any_entry_adrift(scene))
		return true;
	if (lead->mappings.count)
		return false;
	if (lead->anchors.count)
		return any_adrift(scene);
	return !scene->process->coverage.rundown_complete && vote_is_possible(scene);
}

static struct clrtrace_error *follow(struct scene *scene, struct lead *lead)
{
	if (!is_needed(scene, lead))
		return NULL;
	struct seeking seeking = {.scene = scene, .lead = lead, .draft.path = lead->path};
	TRY(search(&seeking, visit_module));
	const struct module *module = lead->module;
	if (!seeking.done && module &&
	    (module->ready_to_run || guid_known(&module->identity.il_pdb.guid)))
		TRY(symbol_server_search_image(scene->library->server, lead->path,
					       &module->identity, visit_module, &seeking));
	if (seeking.done && lead->trouble != TROUBLE_UNPLACED)
		lead->trouble = TROUBLE_NONE;
	return interrupt_check();
}

// .NET Core 3.1 sends no load event for the core library, which lies beside the framework.
static struct clrtrace_error *add_core_library(struct scene *scene)
{
	const struct module *facade =
		module_named(scene->process, &scene->modules, "System.Runtime");
	if (!facade || !facade->path || !facade->ready_to_run ||
	    module_named(scene->process, &scene->modules, CORE_LIBRARY))
		return NULL;
	SCOPED(text_deinit) struct text path = {0};
	text_add_sibling(&path, facade->path, CORE_LIBRARY ".dll");
	TRY(text_check(&path));
	struct lead *lead;
	return scene_add_lead(scene, NULL, path.bytes, &lead);
}

// A session that joined late and has no rundown never hears of the modules that were there.
static bool modules_are_unknown(const struct scene *scene)
{
	const struct process *process = scene->process;
	return process->runtime.present && !process->mappings.count &&
	       !module_named(process, &scene->modules, CORE_LIBRARY) &&
	       !module_named(process, &scene->modules, "System.Runtime");
}

static struct clrtrace_error *browse(struct scene *scene)
{
	struct seeking seeking = {.scene = scene, .browsing = true};
	TRY(scene_add_lead(scene, NULL, "", &seeking.lead));
	return finder_browse(scene->library->finder, scene->process, visit_module, &seeking);
}

// The more the trace says of a module, the sooner it goes, which leaves less for the vote.
static int rank(const struct lead *lead)
{
	if (lead->module && !lead->module->described)
		return 1;
	return lead->mappings.count || lead->anchors.count ? 0 : 2;
}

struct clrtrace_error *seek_images(struct scene *scene)
{
	TRY(add_core_library(scene));
	for (int turn = 0; turn <= 2; turn++) {
		vec_each(lead, &scene->leads) {
			if (rank(*lead) == turn)
				TRY(follow(scene, *lead));
		}
	}
	TRY(drop_doubtful(scene));
	if (modules_are_unknown(scene) && (vote_is_possible(scene) || any_entry_adrift(scene)))
		TRY(browse(scene));
	TRY(vote_decide(scene));
	// Only now, as the vote counts a file without an identity among the absent ones.
	vec_each(lead, &scene->leads) {
		if ((*lead)->unproven && (*lead)->trouble <= TROUBLE_MISSING)
			TRY(lead_blame(scene, *lead, TROUBLE_UNPLACED, NULL));
	}
	return NULL;
}
