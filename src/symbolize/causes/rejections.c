// Why the runtime did not use precompiled code: that of a whole module, or one body.
#include "parsers/r2r/fixups.h"
#include "symbolize/causes/explainer.h"

// ---- Modules ----

static const char *setting_value(const struct explainer *explainer, const char *name)
{
	const struct settings *settings = process_settings(explainer->trace, explainer->process);
	for (size_t i = 0; settings && i < settings->count; i++) {
		const char *variable = strchr(settings->items[i].name, '_');
		if (variable && same_text(variable + 1, name))
			return settings->items[i].value;
	}
	return NULL;
}

// What the process's other modules show.
struct neighbours {
	bool any_in_use;
	bool same_file_in_use, same_folder_in_use;
	const struct module *core;
};

static struct neighbours neighbours_of(const struct process *process, const struct module *module)
{
	struct neighbours found = {0};
	vec_each(item, &process->modules) {
		const struct module *other = *item;
		if (other->described && same_text(other->name, CORE_LIBRARY))
			found.core = other;
		found.any_in_use |= other->ready_to_run;
		if (!other->ready_to_run || !other->path || !module->path)
			continue;
		found.same_file_in_use |= other->path == module->path;
		found.same_folder_in_use |= in_same_folder(other->path, module->path);
	}
	return found;
}

// The core library's image is one that the runtime accepts.
static struct clrtrace_error *
compare_with_core(struct explainer *explainer, const struct image *image, const struct module *core)
{
	struct module_file *file;
	TRY(file_of_module(explainer, core, &file));
	const struct image *good = file->image;
	if (!good || !good->os || !image->os)
		return NULL;
	if (good->cpu != image->cpu || good->os != image->os)
		conclude(explainer, CAUSE_MODULE_REJECTED, "it was compiled for %s-%s", image->os,
			 image_cpu_name(image->cpu));
	else if (good->major != image->major)
		conclude(
			explainer, CAUSE_MODULE_REJECTED,
			"it was compiled for another runtime: its format is ReadyToRun %u, and the "
			"runtime's is %u",
			image->major, good->major);
	return NULL;
}

static struct clrtrace_error *explain_rejected_module(struct explainer *explainer,
						      const struct module_file *file,
						      const struct neighbours *neighbours)
{
	const struct module *module = file->module;
	const char *why = "the runtime does not use its precompiled code; "
			  "DOTNET_ReadyToRunLogFile would say why";
	if (same_text(setting_value(explainer, "ReadyToRun"), "0"))
		why = "DOTNET_ReadyToRun is 0";
	else if (!neighbours->any_in_use)
		why = "no module's precompiled code is used; candidates: DOTNET_ReadyToRun=0, a "
		      "profiler";
	else if (module->collectible == MAYBE_YES)
		why = "it was loaded into a collectible context";
	else if (neighbours->same_file_in_use)
		why = "it is a second load of its file, and only the first runs precompiled code";
	else if (file->image && neighbours->core) {
		conclude(explainer, CAUSE_MODULE_REJECTED, "%s", why);
		return compare_with_core(explainer, file->image, neighbours->core);
	}
	conclude(explainer, CAUSE_MODULE_REJECTED, "%s", why);
	return NULL;
}

struct clrtrace_error *explain_module(struct explainer *explainer, const struct module_file *file)
{
	const struct module *module = file->module;
	struct neighbours neighbours = neighbours_of(explainer->process, module);
	bool is_il = file->image && file->image->kind == IMAGE_IL;
	bool is_precompiled = file->image && !is_il;
	// A guessed file counts only if the module had no other reason to be refused: its
	// neighbours were not, and they were published with it.
	bool rejectable = module->collectible == MAYBE_YES || !neighbours.same_folder_in_use;
	if (neighbours.same_file_in_use ||
	    (module == neighbours.core && !neighbours.any_in_use && !is_il) ||
	    (is_precompiled && (!file->guessed || !neighbours.any_in_use)))
		return explain_rejected_module(explainer, file, &neighbours);
	if (is_il && (!file->guessed || !rejectable))
		conclude(explainer, CAUSE_MODULE_NOT_PRECOMPILED, "%s has only IL",
			 path_base(module->path));
	else
		conclude(explainer, CAUSE_UNKNOWN, "candidates: its module has only IL, or %s",
			 path_base(module->path) == module->path
				 ? "was rejected as it was loaded from bytes"
			 : module->collectible == MAYBE_YES ? "was rejected as it is collectible"
							    : "was rejected; its file would tell");
	return NULL;
}

// ---- Bodies ----

// Adds the names of those in `sets` and not in `settled`. Gives how many there were.
static unsigned add_sets(struct text *text, bool present, const struct instruction_sets *sets,
			 const struct instruction_sets *settled)
{
	const char *added[INSTRUCTION_SETS_MAX];
	const char *opening = present ? "it needs " : "it was compiled without ";
	unsigned count = 0;
	for (unsigned set = 0; set < INSTRUCTION_SETS_MAX; set++) {
		const char *name = instruction_set_name(set);
		bool wanted = sets->has[set] && !settled->has[set] &&
			      !(present && instruction_set_is_universal(set)) &&
			      !instruction_set_vector_bits(set);
		for (unsigned i = 0; i < count && name; i++)
			wanted &= !same_text(added[i], name);
		if (!wanted)
			continue;
		text_printf(text, "%s%s",
			    count	 ? ", "
			    : text->size ? "; "
					 : "",
			    count ? "" : opening);
		if (name)
			text_add(text, name);
		else
			text_printf(text, "instruction set %u", set);
		added[count++] = name;
	}
	return count;
}

static unsigned add_phrase(struct text *text, bool wanted, const char *phrase)
{
	if (wanted)
		text_printf(text, "%s%s", text->size ? "; " : "", phrase);
	return wanted;
}

// Lists the checks that can have failed. Those in `passed` did not. Gives how many there are.
static unsigned add_checks(struct text *text, const struct fixup_checks *checks,
			   const struct fixup_checks *passed)
{
	unsigned count = 0;
	for (unsigned set = 0; set < INSTRUCTION_SETS_MAX; set++) {
		unsigned bits = instruction_set_vector_bits(set);
		if (bits && checks->present.has[set] && !passed->present.has[set]) {
			count += add_phrase(text, true, "it was compiled for a Vector<T> of ");
			text_printf(text, "%u bits", bits);
		}
	}
	// Vector<T> is then the type whose layout is checked.
	bool layout = checks->type_layout && !count;
	struct instruction_sets absent = checks->absent;
	instruction_sets_keep_bases(&absent);
	count += add_sets(text, false, &absent, &passed->absent);
	count += add_sets(text, true, &checks->present, &passed->present);
	count += add_phrase(text, layout, "a type has another layout");
	count += add_phrase(text, checks->field_offset, "a field has another offset");
	count += add_phrase(text, checks->virtual_override, "a virtual call has another target");
	return count + add_phrase(text, checks->inlined_il, "another assembly's IL has changed");
}

// An image whose eager checks fail stays loaded, and none of its code is used.
struct clrtrace_error *explain_idle_module(struct explainer *explainer,
					   const struct module_file *file)
{
	struct fixup_checks eager;
	struct text *list = &explainer->scratch;
	TRY(image_read_eager_checks(file->bodies->image, &eager));
	text_cut(list, 0);
	unsigned count = add_checks(list, &eager, &(struct fixup_checks){0});
	if (count)
		conclude(explainer, CAUSE_MODULE_REJECTED, "it was compiled for another CPU; %s%s",
			 count > 1 ? "candidates: " : "", text_string(list));
	else
		conclude(explainer, CAUSE_UNKNOWN,
			 "its file has precompiled code, and none of it ran");
	return NULL;
}

struct clrtrace_error *explain_unused_body(struct explainer *explainer,
					   const struct body_search *search)
{
	const struct module *module = explainer->method->module;
	struct fixup_checks checks, eager;
	TRY(image_read_checks(search->image, search->body->entry.fixups, &checks));
	TRY(image_read_eager_checks(search->image, &eager));
	struct text *list = &explainer->scratch;
	text_cut(list, 0);
	unsigned count = add_checks(list, &checks, &eager);
	bool rejected = explainer->version->rejection == REJECTED_BY_RUNTIME;
	bool stated = explainer->version->evidence == EVIDENCE_EVENT;
	bool module_ran = module_ran_precompiled(explainer, module);
	if (count && (rejected || (!stated && module_ran)))
		conclude(explainer, CAUSE_BODY_REJECTED, "%s%s", count > 1 ? "candidates: " : "",
			 text_string(list));
	else if (!rejected)
		conclude(explainer, CAUSE_UNKNOWN,
			 "its image has a body for it, which was not used");
	return NULL;
}
