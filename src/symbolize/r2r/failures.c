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
enum impact {
	IMPACT_NONE,
	IMPACT_FRAMES, // callers in samples
	IMPACT_SAMPLES,
};

struct failures {
	struct r2r_resolver *resolver;
	bool *named;	      // by position in `loose`: a later resolver has a symbol for it
	enum impact unmapped; // of all the addresses that no file accounts for
	struct text files;    // of one finding
};

static void failures_deinit(struct failures *failures)
{
	free(failures->named);
	text_deinit(&failures->files);
}

static struct clrtrace_error *mark_symbols(struct failures *failures)
{
	const struct r2r_resolver *resolver = failures->resolver;
	const struct process *process = resolver->process;
	AUTO(free) struct keyed *order = new_array(process->symbols.count, sizeof(*order));
	failures->named = new_array(resolver->unresolved.count, sizeof(*failures->named));
	TRY_ALLOC(order && failures->named);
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
		failures->named[i] = address < end;
	}
	return NULL;
}

// Of the loose addresses in a range that are in a mapping of `module`, or adrift if that is NULL.
static enum impact impact_in(const struct failures *failures, uint64_t start, uint64_t end,
			     const struct module *module)
{
	const struct r2r_resolver *resolver = failures->resolver;
	enum impact impact = IMPACT_NONE;
	for (size_t i = vec_partition(&resolver->unresolved, item, item->seen->address < start);
	     i < resolver->unresolved.count && resolver->unresolved.items[i].seen->address < end;
	     i++) {
		const struct unresolved_address *unresolved = &resolver->unresolved.items[i];
		bool counts = module ? unresolved->mapping && unresolved->mapping->module == module
				     : !unresolved->mapping;
		if (counts && !unresolved->covered && !failures->named[i] &&
		    unresolved->seen->sampled)
			impact = MAX(impact, unresolved->seen->sampled_leaf ? IMPACT_SAMPLES
									    : IMPACT_FRAMES);
	}
	return impact;
}

static enum impact impact_near_anchors(const struct failures *failures,
				       const struct candidate_module *candidate)
{
	uint64_t start = UINT64_MAX, end = 0;
	vec_each(version, &candidate->anchors) {
		start = MIN(start, (*version)->address);
		end = MAX(end, (*version)->address);
	}
	return impact_in(failures, start - MIN(start, NEAR_BYTES), add_saturating(end, NEAR_BYTES),
			 NULL);
}

static enum impact impact_of(const struct failures *failures,
			     const struct candidate_module *candidate)
{
	const struct module *module = candidate->module;
	if (candidate->unnamed_bodies)
		return IMPACT_SAMPLES;
	// It is most likely a native library.
	if (module && module->area != AREA_MANAGED && !guid_known(&module->identity.il_pdb.guid))
		return IMPACT_NONE;
	enum impact impact = IMPACT_NONE;
	vec_each(mapping, &candidate->mappings)
		impact = MAX(impact,
			     impact_in(failures, (*mapping)->start, (*mapping)->end, module));
	// A whole rundown leaves only P/Invoke stubs unnamed.
	if (failures->resolver->process->coverage.rundown_complete && !candidate->mappings.count)
		impact = MIN(IMPACT_FRAMES, impact_near_anchors(failures, candidate));
	else if (!candidate->mappings.count)
		impact = failures->unmapped;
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

static struct clrtrace_error *raise_failure(const struct failures *failures, enum failure failure,
					    enum impact impact)
{
	struct trace *trace = failures->resolver->trace;
	uint32_t pid = failures->resolver->process->pid;
	const char *files = text_string(&failures->files);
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

static struct clrtrace_error *report(struct failures *failures, enum failure failure)
{
	SCOPED(file_list_deinit) struct file_list list = {0};
	enum impact worst = IMPACT_NONE;
	text_cut(&failures->files, 0);
	vec_each(candidate, &failures->resolver->candidates) {
		enum impact impact = (*candidate)->failure == failure
					     ? impact_of(failures, *candidate)
					     : IMPACT_NONE;
		if (impact)
			TRY(list_file(&list, &failures->files, *candidate));
		worst = MAX(worst, impact);
	}
	if (!worst)
		return NULL;
	TRY(text_check(&list.others));
	text_add(&failures->files, text_string(&list.others));
	if (list.left_out)
		text_printf(&failures->files, " and %zu more", list.left_out);
	TRY(text_check(&failures->files));
	return raise_failure(failures, failure, worst);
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

static struct clrtrace_error *report_trust(struct failures *failures, enum trust trust)
{
	size_t count = 0;
	text_cut(&failures->files, 0);
	vec_each(item, &failures->resolver->placed) {
		if (trust_of(*item) == trust && count++ < FILES_LISTED)
			text_printf(&failures->files, "%s%s", count > 1 ? ", " : " ",
				    path_base((*item)->path));
	}
	if (!count)
		return NULL;
	if (count > FILES_LISTED)
		text_printf(&failures->files, " and %zu more", count - FILES_LISTED);
	TRY(text_check(&failures->files));
	struct trace *trace = failures->resolver->trace;
	uint32_t pid = failures->resolver->process->pid;
	if (trust == TRUST_NAME)
		return trace_raise(trace, pid, FINDING(IMAGE_BY_NAME_ONLY, failures->files.bytes));
	if (trust == TRUST_IL)
		return trace_raise(trace, pid, FINDING(IMAGE_BY_IL_ONLY, failures->files.bytes));
	return trace_raise(trace, pid, FINDING(IMAGE_BY_VOTE_ONLY, failures->files.bytes));
}

struct clrtrace_error *raise_failures(struct r2r_resolver *resolver)
{
	if (!resolver->candidates.count)
		return NULL;
	SCOPED(failures_deinit) struct failures failures = {.resolver = resolver};
	TRY(mark_symbols(&failures));
	failures.unmapped = impact_in(&failures, 0, UINT64_MAX, NULL);
	for (enum failure failure = FAILURE_MISSING; failure <= FAILURE_UNPLACED; failure++)
		TRY(report(&failures, failure));
	for (enum trust trust = TRUST_NAME; trust < TRUST_WHOLE; trust++)
		TRY(report_trust(&failures, trust));
	return NULL;
}
