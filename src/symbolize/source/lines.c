// A method's source lines, from the portable PDB whose id is the one that its module had.
#include "symbolize/r2r/image_cache.h"
#include "symbolize/source/store.h"

struct portable_pdb_search {
	struct pdb_identity wanted;
	struct portable_pdb *found;
	struct clrtrace_error *rejection; // of the first candidate
	bool quiet;			  // keep no more rejections
};

static void portable_pdb_search_deinit(struct portable_pdb_search *search)
{
	portable_pdb_close(search->found);
	clrtrace_error_free(search->rejection);
}

// Takes over `error`, which is how the candidate opened. Takes `file` too if the search is over.
static struct clrtrace_error *check_candidate(struct portable_pdb_search *search,
					      struct clrtrace_error *error, struct file **file)
{
	if (error && error_is_fatal(error))
		return error;
	if (search->found && !guid_equal(&search->found->guid, &search->wanted.guid)) {
		error = error_new(CLRTRACE_ERROR_INPUT, "%s is of another build", (*file)->name);
		portable_pdb_close(TAKE(search->found));
	}
	if (search->quiet)
		clrtrace_error_free(error);
	else
		error_keep(&search->rejection, error);
	if (search->found)
		file_close(TAKE(*file));
	return NULL;
}

static struct clrtrace_error *try_separate(void *context, struct file **file)
{
	struct portable_pdb_search *search = context;
	return check_candidate(search, portable_pdb_open(*file, &search->found), file);
}

static struct clrtrace_error *try_embedded(void *context, struct file **file)
{
	struct portable_pdb_search *search = context;
	AUTO(pe_close) struct pe *pe = NULL;
	TRY(pe_open(*file, &pe));
	struct clrtrace_error *error = portable_pdb_open_embedded(pe, &search->found);
	pe_close(TAKE(pe));
	return check_candidate(search, error, file);
}

// Where the trace has no module event, an image that was placed knows its PDB.
static struct clrtrace_error *identify(struct sources *sources, const struct process *process,
				       const struct module *module, struct pdb_identity *identity)
{
	*identity = module->identity.il_pdb;
	struct image *image = NULL;
	if (!guid_known(&identity->guid))
		TRY(sources_image(sources, process, module, &image));
	if (!image || image->kind != IMAGE_PLAIN)
		return NULL;
	vec_each(pdb, &image->pe->pdbs) {
		if (pdb->portable)
			*identity = (struct pdb_identity){pdb->guid, pdb->age, pdb->path};
	}
	return NULL;
}

// The recorded path of a PDB is where the compiler wrote it. A deployed one is beside its assembly.
static struct clrtrace_error *search_pdb(struct sources *sources, const struct process *process,
					 const struct module *module,
					 struct portable_pdb_search *search)
{
	const char *assembly = module->path ? module->path : "", *recorded = search->wanted.path;
	SCOPED(text_deinit) struct text beside = {0};
	if (recorded && *recorded) {
		text_add_sibling(&beside, assembly, path_base(recorded));
	} else if (module->name) {
		text_add_sibling(&beside, assembly, module->name);
		text_add(&beside, ".pdb");
	}
	TRY(text_check(&beside));
	const struct {
		const char *path;
		finder_visitor *visit;
	} attempts[] = {
		{text_string(&beside), try_separate},
		{assembly, try_embedded},
		{recorded, try_separate},
	};
	for (size_t i = 0; i < COUNT_OF(attempts) && !search->found; i++) {
		if (attempts[i].path && *attempts[i].path)
			TRY(finder_search(sources->finder, process, attempts[i].path,
					  attempts[i].visit, search));
	}
	return NULL;
}

static struct clrtrace_error *raise_no_lines(struct sources *sources, const struct process *process,
					     const struct module *module, bool missing,
					     const char *cause)
{
	bool *raised = &sources->modules[module->index].pdb_finding_raised;
	const char *name = module->name ? module->name : "a module";
	return missing ? sources_raise(sources, raised, process->pid,
				       FINDING(PORTABLE_PDB_MISSING, name, cause))
		       : sources_raise(sources, raised, process->pid,
				       FINDING(PORTABLE_PDB_MISMATCH, name, cause));
}

static struct clrtrace_error *open_pdb(struct sources *sources, const struct process *process,
				       const struct module *module)
{
	SCOPED(portable_pdb_search_deinit) struct portable_pdb_search search = {0};
	TRY(identify(sources, process, module, &search.wanted));
	if (!guid_known(&search.wanted.guid))
		return raise_no_lines(sources, process, module, true,
				      "the trace does not say which PDB is its own");
	TRY(search_pdb(sources, NULL, module, &search));
	// Installs and the NuGet cache are full of other builds, which are not worth reporting.
	search.quiet = true;
	TRY(search_pdb(sources, process, module, &search));
	if (!search.found)
		return raise_no_lines(sources, process, module, !search.rejection,
				      search.rejection ? search.rejection->message
						       : "its PDB was not found");
	struct module_files *files = &sources->modules[module->index];
	files->documents =
		new_array((size_t)search.found->metadata.tables[TABLE_DOCUMENT].count + 1,
			  sizeof(*files->documents));
	TRY_ALLOC(files->documents);
	const char *recorded = search.wanted.path;
	files->pdb_name = recorded && *recorded
				  ? arena_string(&sources->strings.arena, path_base(recorded))
				  : arena_printf(&sources->strings.arena, "%s.pdb",
						 module->name ? module->name : "");
	TRY_ALLOC(files->pdb_name);
	files->pdb = TAKE(search.found);
	return NULL;
}

struct clrtrace_error *sources_pdb(struct sources *sources, const struct process *process,
				   const struct module *module, struct module_pdb *pdb)
{
	struct module_files *files = &sources->modules[module->index];
	if (!files->pdb_sought)
		TRY(open_pdb(sources, process, module));
	files->pdb_sought = true;
	*pdb = (struct module_pdb){files->pdb_name,
				   files->pdb ? cursor_over(files->pdb->bytes, files->pdb->size, 0)
					      : cursor_over(NULL, 0, 0)};
	return NULL;
}

static struct clrtrace_error *name_document(struct sources *sources, struct module_files *files,
					    uint32_t row)
{
	SCOPED(text_deinit) struct text path = {0};
	TRY(portable_pdb_document(files->pdb, row, &path));
	files->documents[row] = pool_add_bytes(&sources->strings, text_string(&path), path.size);
	TRY_ALLOC(files->documents[row]);
	return NULL;
}

static struct clrtrace_error *read_points(struct sources *sources, struct module_files *files,
					  uint32_t token)
{
	AUTO_VEC sequence_point_list points = {0};
	TRY(portable_pdb_points(files->pdb, token, &points));
	vec_each(point, &points) {
		if (!files->documents[point->document])
			TRY(name_document(sources, files, point->document));
		TRY(vec_push(&sources->map.points,
			     (struct source_point){point->il_offset, point->line,
						   files->documents[point->document]}));
	}
	sources->map.pdb = files->pdb->name;
	return NULL;
}

struct clrtrace_error *sources_map_lines(struct sources *sources, const struct process *process,
					 const struct method *method)
{
	struct module_files *files = &sources->modules[method->module->index];
	TRY(sources_pdb(sources, process, method->module, &(struct module_pdb){0}));
	if (!files->pdb)
		return NULL;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = read_points(sources, files, method->token);
	if (!error || error_is_fatal(error))
		return TAKE(error);
	sources->map.points.count = 0;
	return raise_no_lines(sources, process, method->module, false, error->message);
}
