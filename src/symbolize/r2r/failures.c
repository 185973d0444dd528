// Findings: which files would name the addresses that are left, and what was taken on trust.
#include "base/hash.h"
#include "base/sort.h"
#include "symbolize/r2r/stages.h"
#include "symbolize/r2r/trust.h"

enum {
	FILES_LISTED = 12,
	CAUSES_LISTED = 3,
	// How far from a module's known bodies its other code is taken to lie.
	NEAR_BYTES = 64 * 1024,
};

// What is at stake. The worse comes later.
enum stake {
	STAKE_NONE,
	STAKE_FRAMES, // callers in samples
	STAKE_SAMPLES,
};

struct troubles {
	struct scene *scene;
	bool *named;	   // by position in `loose`: a later resolver has a symbol for it
	enum stake adrift; // of all the addresses that no file accounts for
	struct text message, remedy;
};

static void troubles_deinit(struct troubles *troubles)
{
	free(troubles->named);
	text_deinit(&troubles->message);
	text_deinit(&troubles->remedy);
}

static struct clrtrace_error *mark_symbols(struct troubles *troubles)
{
	const struct scene *scene = troubles->scene;
	const struct process *process = scene->process;
	AUTO(free) struct keyed *order = new_array(process->symbols.count, sizeof(*order));
	troubles->named = new_array(scene->loose.count, sizeof(*troubles->named));
	TRY_ALLOC(order && troubles->named);
	for (uint32_t i = 0; i < process->symbols.count; i++)
		order[i] = (struct keyed){process->symbols.items[i].start, i};
	TRY(sort_keyed(order, process->symbols.count));
	uint64_t end = 0;
	for (size_t i = 0, next = 0; i < scene->loose.count; i++) {
		uint64_t address = scene->loose.items[i].seen->address;
		for (; next < process->symbols.count && order[next].key <= address; next++)
			end = MAX(end,
				  add_saturating(order[next].key,
						 process->symbols.items[order[next].index].size));
		troubles->named[i] = address < end;
	}
	return NULL;
}

// Of the loose addresses in a range that are in a mapping of `module`, or adrift if that is NULL.
static enum stake stake_in(const struct troubles *troubles, uint64_t start, uint64_t end,
			   const struct module *module)
{
	const struct scene *scene = troubles->scene;
	enum stake stake = STAKE_NONE;
	for (size_t i = vec_partition(&scene->loose, item, item->seen->address < start);
	     i < scene->loose.count && scene->loose.items[i].seen->address < end; i++) {
		const struct loose *loose = &scene->loose.items[i];
		bool counts = module ? loose->mapping && loose->mapping->module == module
				     : !loose->mapping;
		if (counts && !loose->covered && !troubles->named[i] && loose->seen->sampled)
			stake = MAX(stake,
				    loose->seen->sampled_leaf ? STAKE_SAMPLES : STAKE_FRAMES);
	}
	return stake;
}

static enum stake stake_near_anchors(const struct troubles *troubles, const struct lead *lead)
{
	uint64_t start = UINT64_MAX, end = 0;
	vec_each(version, &lead->anchors) {
		start = MIN(start, (*version)->address);
		end = MAX(end, (*version)->address);
	}
	return stake_in(troubles, start - MIN(start, NEAR_BYTES), add_saturating(end, NEAR_BYTES),
			NULL);
}

static enum stake stake_of(const struct troubles *troubles, const struct lead *lead)
{
	const struct module *module = lead->module;
	if (lead->unnamed_bodies)
		return STAKE_SAMPLES;
	// It is most likely a native library.
	if (module && module->area != AREA_MANAGED && !guid_known(&module->identity.il_pdb.guid))
		return STAKE_NONE;
	enum stake stake = STAKE_NONE;
	vec_each(mapping, &lead->mappings)
		stake = MAX(stake, stake_in(troubles, (*mapping)->start, (*mapping)->end, module));
	// A whole rundown leaves only P/Invoke stubs unnamed.
	if (troubles->scene->process->coverage.rundown_complete && !lead->mappings.count)
		stake = MIN(STAKE_FRAMES, stake_near_anchors(troubles, lead));
	else if (!lead->mappings.count)
		stake = troubles->adrift;
	return lead->trouble == TROUBLE_DAMAGED ? MAX(stake, STAKE_FRAMES) : stake;
}

// "(Version=10.0.0.0, PDB id 0d7c...)", as far as the trace says.
static void add_build(struct text *text, const struct module *module)
{
	const char *version =
		module && module->assembly_name ? strstr(module->assembly_name, "Version=") : NULL;
	bool has_pdb = module && guid_known(&module->identity.il_pdb.guid);
	if (!version && !has_pdb)
		return;
	text_add(text, " (");
	if (version) {
		version += strlen("Version=");
		text_printf(text, "version %.*s%s", (int)strcspn(version, ","), version,
			    has_pdb ? ", " : "");
	}
	if (has_pdb) {
		text_add(text, "PDB id ");
		text_add_guid(text, &module->identity.il_pdb.guid);
	}
	text_add_char(text, ')');
}

// The files of one finding. The first of each folder is given in full, so that a long list of the
// framework's files cannot hide the application's.
struct file_list {
	struct idmap folders, paths;
	struct text others;
	size_t in_full, by_name, left_out;
};

static void file_list_deinit(struct file_list *list)
{
	idmap_deinit(&list->folders);
	idmap_deinit(&list->paths);
	text_deinit(&list->others);
}

static struct clrtrace_error *list_file(struct file_list *list, struct text *message,
					const struct lead *lead)
{
	const char *path = lead->trouble == TROUBLE_MISSING ? lead->cause : lead->path;
	if (idmap_get(&list->paths, name_key(path)) != ID_NONE)
		return NULL;
	TRY(idmap_put(&list->paths, name_key(path), 0));
	uint64_t folder = hash_bytes(path, (size_t)(path_base(path) - path));
	bool in_full = idmap_get(&list->folders, folder) == ID_NONE ||
		       (lead->trouble == TROUBLE_DAMAGED && list->in_full < CAUSES_LISTED);
	if (in_full && list->in_full < FILES_LISTED) {
		text_printf(message, "%s%s", list->in_full++ ? "; " : " ", path);
		if (strcmp(path, lead->path) == 0)
			add_build(message, lead->module);
		if (lead->cause && lead->trouble != TROUBLE_MISSING)
			text_printf(message, ", as %s", lead->cause);
	} else if (list->by_name < FILES_LISTED) {
		text_printf(&list->others, "%s%s", list->by_name++ ? ", " : "; also ",
			    path_base(path));
	} else {
		list->left_out++;
	}
	return idmap_put(&list->folders, folder, 0);
}

static void add_remedy(struct text *remedy, const struct runtime *runtime, enum trouble trouble)
{
	if (trouble == TROUBLE_UNPLACED) {
		text_add(remedy, "Record for longer, with a rundown, or with the runtime's keyword "
				 "0x2000000000, which tells each precompiled method's address.");
		return;
	}
	text_add(remedy,
		 "Pass `--images` with the very files that the process ran: a copy of their "
		 "folder, the single-file executable, or the runtime pack's .nupkg.");
	// .NET Core 3.1 and older call themselves 4.0.
	if (runtime->version && !starts_with(runtime->version, "4."))
		text_printf(remedy,
			    " The runtime was .NET %s%s%s, and each vendor's build differs.",
			    runtime->version, runtime->arch ? " on " : "",
			    runtime->arch ? runtime->arch : "");
}

static struct clrtrace_error *add_finding(struct troubles *troubles, const char *code,
					  enum severity severity)
{
	TRY(text_check(&troubles->message));
	TRY(text_check(&troubles->remedy));
	return trace_add_finding(troubles->scene->trace,
				 &(struct finding){code, severity, troubles->scene->process->pid,
						   troubles->message.bytes,
						   troubles->remedy.bytes});
}

static void begin_finding(struct troubles *troubles, const char *opening)
{
	text_cut(&troubles->message, 0);
	text_cut(&troubles->remedy, 0);
	text_add(&troubles->message, opening);
}

static struct clrtrace_error *report(struct troubles *troubles, enum trouble trouble)
{
	static const struct {
		const char *code, *opening;
	} kinds[] = {
		[TROUBLE_MISSING] = {"image_missing", "Some addresses have no name, and these "
						      "images of precompiled code were not found:"},
		[TROUBLE_MISMATCH] = {"image_mismatch",
				      "Some addresses have no name, and only other builds of these "
				      "images of precompiled code were found:"},
		[TROUBLE_DAMAGED] = {"image_damaged",
				     "These images of precompiled code could not be read:"},
		[TROUBLE_UNPLACED] =
			{"image_unplaced",
			 "Some addresses have no name. The trace shows too little of these "
			 "images to tell where they were loaded, or that they are the builds that "
			 "ran:"},
	};
	SCOPED(file_list_deinit) struct file_list list = {0};
	enum stake worst = STAKE_NONE;
	begin_finding(troubles, kinds[trouble].opening);
	vec_each(lead, &troubles->scene->leads) {
		enum stake stake =
			(*lead)->trouble == trouble ? stake_of(troubles, *lead) : STAKE_NONE;
		if (stake)
			TRY(list_file(&list, &troubles->message, *lead));
		worst = MAX(worst, stake);
	}
	if (!worst)
		return NULL;
	TRY(text_check(&list.others));
	text_add(&troubles->message, text_string(&list.others));
	if (list.left_out)
		text_printf(&troubles->message, " and %zu more", list.left_out);
	text_add_char(&troubles->message, '.');
	add_remedy(&troubles->remedy, &troubles->scene->process->runtime, trouble);
	bool serious = trouble == TROUBLE_DAMAGED ||
		       (worst == STAKE_SAMPLES && trouble != TROUBLE_UNPLACED);
	return add_finding(troubles, kinds[trouble].code,
			   serious ? SEVERITY_WARNING : SEVERITY_INFO);
}

// What a file in use was taken on, where that leaves a doubt.
enum trust {
	TRUST_NAME,
	TRUST_IL,
	TRUST_VOTE,
	TRUST_WHOLE,
};

static enum trust trust_of(const struct placement *placement)
{
	if (placement->untested)
		return is_by_name_only(placement) ? TRUST_NAME : TRUST_IL;
	return placement->likeness == LIKE_UNKNOWN && placement->placed_by == PLACED_BY_VOTE
		       ? TRUST_VOTE
		       : TRUST_WHOLE;
}

static struct clrtrace_error *report_trust(struct troubles *troubles, enum trust trust)
{
	static const char *const openings[] = {
		[TRUST_NAME] = "The trace has no identity for these images and too few stacks to "
			       "test them, so only name and size vouch for them:",
		[TRUST_IL] = "These images have the right IL, but the trace has too few stacks to "
			     "test that they were compiled to the code that ran:",
		[TRUST_VOTE] = "The trace has no identity for these images, so only the fit of its "
			       "return addresses vouches for them:",
	};
	size_t count = 0;
	begin_finding(troubles, openings[trust]);
	vec_each(item, &troubles->scene->placed) {
		if (trust_of(*item) == trust && count++ < FILES_LISTED)
			text_printf(&troubles->message, "%s%s", count > 1 ? ", " : " ",
				    path_base((*item)->path));
	}
	if (!count)
		return NULL;
	if (count > FILES_LISTED)
		text_printf(&troubles->message, " and %zu more", count - FILES_LISTED);
	text_add_char(&troubles->message, '.');
	text_printf(&troubles->remedy,
		    "Make sure that these are the files that the process ran, as another build can "
		    "give wrong names. Or record %s.",
		    trust == TRUST_IL ? "stacks, or a rundown"
				      : "the runtime's loader events (keyword 0x8) from the start");
	return add_finding(troubles, "image_unverified",
			   trust == TRUST_VOTE ? SEVERITY_INFO : SEVERITY_WARNING);
}

struct clrtrace_error *report_troubles(struct scene *scene)
{
	if (!scene->leads.count)
		return NULL;
	SCOPED(troubles_deinit) struct troubles troubles = {.scene = scene};
	TRY(mark_symbols(&troubles));
	troubles.adrift = stake_in(&troubles, 0, UINT64_MAX, NULL);
	for (enum trouble trouble = TROUBLE_MISSING; trouble <= TROUBLE_UNPLACED; trouble++)
		TRY(report(&troubles, trouble));
	for (enum trust trust = TRUST_NAME; trust < TRUST_WHOLE; trust++)
		TRY(report_trust(&troubles, trust));
	return NULL;
}
