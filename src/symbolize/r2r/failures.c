// Findings: which files would name the addresses that are left, and which were not verified.
#include "base/hash.h"
#include "base/sort.h"
#include "symbolize/r2r/resolver.h"

enum {
	FILES_LISTED = 12,
	CAUSES_LISTED = 3,
	// How far from a module's known bodies its other code is taken to lie.
	NEAR_BYTES = 64 * 1024,
};

// What goes unnamed without a file. The worse comes later.
enum failure_impact {
	IMPACT_NONE,
	IMPACT_FRAMES, // callers in samples
	IMPACT_SAMPLES,
};

static struct clrtrace_error *mark_symbols(struct r2r_resolver *resolver)
{
	const struct process *process = resolver->process;
	AUTO(free) struct keyed *order = new_array(process->symbols.count, sizeof(*order));
	TRY_ALLOC(order);
	for (uint32_t i = 0; i < process->symbols.count; i++)
		order[i] = (struct keyed){process->symbols.items[i].start, i};
	TRY(sort_keyed(order, process->symbols.count));
	uint64_t end = 0;
	for (size_t i = 0, next = 0; i < resolver->unresolved.count; i++) {
		uint64_t address = resolver->unresolved.items[i].seen->address;
		for (; next < process->symbols.count && order[next].key <= address; next++)
			end = MAX(end,
				  add_saturating(order[next].key,
						 process->symbols.items[order[next].index].size));
		resolver->unresolved.items[i].has_symbol = address < end;
	}
	return NULL;
}

// Of the unresolved addresses in a range that are in a mapping of `module`, or in none if NULL.
static enum failure_impact impact_in(const struct r2r_resolver *resolver, uint64_t start,
				     uint64_t end, const struct module *module)
{
	enum failure_impact impact = IMPACT_NONE;
	each_unresolved_in(unresolved, resolver, start, end) {
		bool counts = module ? unresolved->mapping && unresolved->mapping->module == module
				     : !unresolved->mapping;
		if (counts && !unresolved->covered && !unresolved->has_symbol &&
		    unresolved->seen->sampled)
			impact = MAX(impact, unresolved->seen->sampled_leaf ? IMPACT_SAMPLES
									    : IMPACT_FRAMES);
	}
	return impact;
}

static enum failure_impact impact_near_events(const struct r2r_resolver *resolver,
					      const struct candidate_module *candidate)
{
	uint64_t start = UINT64_MAX, end = 0;
	vec_each(version, &candidate->method_events) {
		start = MIN(start, (*version)->address);
		end = MAX(end, (*version)->address);
	}
	return impact_in(resolver, start - MIN(start, NEAR_BYTES), add_saturating(end, NEAR_BYTES),
			 NULL);
}

// `unmapped` is the impact of all the addresses that no file accounts for.
static enum failure_impact impact_of(const struct r2r_resolver *resolver,
				     const struct candidate_module *candidate,
				     enum failure_impact unmapped)
{
	const struct module *module = candidate->module;
	if (candidate->unnamed_bodies)
		return IMPACT_SAMPLES;
	// It is most likely a native library.
	if (module && module->area != AREA_MANAGED && !guid_known(&module->identity.il_pdb.guid))
		return IMPACT_NONE;
	enum failure_impact impact = IMPACT_NONE;
	vec_each(mapping, &candidate->mappings)
		impact = MAX(impact,
			     impact_in(resolver, (*mapping)->start, (*mapping)->end, module));
	// A complete rundown leaves only P/Invoke stubs unnamed.
	if (resolver->process->coverage.rundown_complete && !candidate->mappings.count)
		impact = MIN(IMPACT_FRAMES, impact_near_events(resolver, candidate));
	else if (!candidate->mappings.count)
		impact = unmapped;
	return candidate->failure == FAILURE_DAMAGED ? MAX(impact, IMPACT_FRAMES) : impact;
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
					const struct candidate_module *candidate)
{
	const char *path =
		candidate->failure == FAILURE_MISSING ? candidate->cause : candidate->path;
	if (idmap_get(&list->paths, name_key(path)) != ID_NONE)
		return NULL;
	TRY(idmap_put(&list->paths, name_key(path), 0));
	uint64_t folder = hash_bytes(path, (size_t)(path_base(path) - path));
	bool in_full = idmap_get(&list->folders, folder) == ID_NONE ||
		       (candidate->failure == FAILURE_DAMAGED && list->in_full < CAUSES_LISTED);
	if (in_full && list->in_full < FILES_LISTED) {
		text_printf(message, "%s%s", list->in_full++ ? "; " : " ", path);
		if (strcmp(path, candidate->path) == 0)
			add_build(message, candidate->module);
		if (candidate->cause && candidate->failure != FAILURE_MISSING)
			text_printf(message, ", as %s", candidate->cause);
	} else if (list->by_name < FILES_LISTED) {
		text_printf(&list->others, "%s%s", list->by_name++ ? ", " : "; also ",
			    path_base(path));
	} else {
		list->left_out++;
	}
	return idmap_put(&list->folders, folder, 0);
}

static struct clrtrace_error *raise_failure(const struct r2r_resolver *resolver,
					    enum image_failure failure, enum failure_impact impact,
					    const char *files)
{
	struct trace *trace = resolver->trace;
	uint32_t pid = resolver->process->pid;
	if (failure == FAILURE_DAMAGED)
		return trace_raise(trace, pid, FINDING(IMAGE_DAMAGED, files));
	if (failure == FAILURE_UNPLACED)
		return trace_raise(trace, pid, FINDING(IMAGE_UNPLACED, files));
	if (failure == FAILURE_MISSING)
		return impact == IMPACT_SAMPLES
			       ? trace_raise(trace, pid, FINDING(IMAGE_MISSING, files))
			       : trace_raise(trace, pid, FINDING(CALLER_IMAGE_MISSING, files));
	return impact == IMPACT_SAMPLES
		       ? trace_raise(trace, pid, FINDING(IMAGE_MISMATCH, files))
		       : trace_raise(trace, pid, FINDING(CALLER_IMAGE_MISMATCH, files));
}

static struct clrtrace_error *raise_for_failure(const struct r2r_resolver *resolver,
						enum image_failure failure,
						enum failure_impact unmapped)
{
	SCOPED(file_list_deinit) struct file_list list = {0};
	enum failure_impact worst = IMPACT_NONE;
	SCOPED(text_deinit) struct text files = {0};
	vec_each(candidate, &resolver->candidates) {
		enum failure_impact impact = (*candidate)->failure == failure
						     ? impact_of(resolver, *candidate, unmapped)
						     : IMPACT_NONE;
		if (impact)
			TRY(list_file(&list, &files, *candidate));
		worst = MAX(worst, impact);
	}
	if (!worst)
		return NULL;
	TRY(text_check(&list.others));
	text_add(&files, text_string(&list.others));
	if (list.left_out)
		text_printf(&files, " and %zu more", list.left_out);
	TRY(text_check(&files));
	return raise_failure(resolver, failure, worst, text_string(&files));
}

// What shows that a placed file is the one that ran. All but the last leave a doubt.
enum image_evidence {
	BY_NAME,
	BY_IL,
	BY_VOTE,
	VERIFIED,
};

static enum image_evidence evidence_for(const struct placement *placement)
{
	if (placement->unverified)
		return is_by_name_only(placement) ? BY_NAME : BY_IL;
	return is_by_vote_only(placement) ? BY_VOTE : VERIFIED;
}

// An image that no frame or event lies in, and that no method began in, gives no name to doubt.
static bool is_in_use(const struct r2r_resolver *resolver, const struct placement *placement)
{
	uint64_t base = placement->base,
		 end = add_saturating(base, placement->image->pe->image_size);
	each_unresolved_in(unresolved, resolver, base, end)
		return true;
	each_event_in(event, resolver, base, end)
		return true;
	return placement->namesakes.count;
}

static struct clrtrace_error *raise_for_evidence(const struct r2r_resolver *resolver,
						 enum image_evidence evidence)
{
	size_t count = 0;
	SCOPED(text_deinit) struct text files = {0};
	vec_each(item, &resolver->placed) {
		if (evidence_for(*item) == evidence && is_in_use(resolver, *item) &&
		    count++ < FILES_LISTED)
			text_printf(&files, "%s%s", count > 1 ? ", " : " ",
				    path_base((*item)->path));
	}
	if (!count)
		return NULL;
	if (count > FILES_LISTED)
		text_printf(&files, " and %zu more", count - FILES_LISTED);
	TRY(text_check(&files));
	struct trace *trace = resolver->trace;
	uint32_t pid = resolver->process->pid;
	if (evidence == BY_NAME)
		return trace_raise(trace, pid, FINDING(IMAGE_BY_NAME_ONLY, files.bytes));
	if (evidence == BY_IL)
		return trace_raise(trace, pid, FINDING(IMAGE_BY_IL_ONLY, files.bytes));
	return trace_raise(trace, pid, FINDING(IMAGE_BY_VOTE_ONLY, files.bytes));
}

static struct clrtrace_error *raise_for_version(const struct r2r_resolver *resolver)
{
	vec_each(item, &resolver->placed) {
		const struct image *image = (*item)->image;
		if (image->major > R2R_NEWEST_MAJOR)
			return trace_raise(resolver->trace, resolver->process->pid,
					   FINDING(IMAGE_UNTESTED, path_base((*item)->path),
						   image->major, R2R_NEWEST_MAJOR));
	}
	return NULL;
}

struct clrtrace_error *raise_failures(struct r2r_resolver *resolver)
{
	if (!resolver->candidates.count)
		return NULL;
	TRY(mark_symbols(resolver));
	enum failure_impact unmapped = impact_in(resolver, 0, UINT64_MAX, NULL);
	for (enum image_failure failure = FAILURE_MISSING; failure <= FAILURE_UNPLACED; failure++)
		TRY(raise_for_failure(resolver, failure, unmapped));
	for (enum image_evidence evidence = BY_NAME; evidence < VERIFIED; evidence++)
		TRY(raise_for_evidence(resolver, evidence));
	return raise_for_version(resolver);
}
