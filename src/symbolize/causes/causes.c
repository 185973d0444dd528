// The order in which the evidence is weighed.
#include "base/hash.h"
#include "model/cause_details.h"
#include "model/startup.h"
#include "parsers/r2r/obstacles.h"
#include "symbolize/causes/explainer.h"

#include <ctype.h>

#define NEEDS_FILE "only the file that its module ran would tell"

void conclude(struct explainer *explainer, enum jit_cause cause, const char *detail, ...)
{
	explainer->cause = cause;
	explainer->tentative = false;
	text_cut(&explainer->detail, 0);
	va_list arguments;
	va_start(arguments, detail);
	text_vprintf(&explainer->detail, detail, arguments);
	va_end(arguments);
}

// ---- Code without metadata ----

// The runtime and its libraries name what they generate.
static void explain_dynamic(struct explainer *explainer)
{
	static const struct {
		const char *prefix;
		enum jit_cause cause;
		const char *detail;
	} makers[] = {
		{"IL_STUB_PInvoke", CAUSE_INTEROP_STUB, "marshalling for a call to native code"},
		{"IL_STUB_ReversePInvoke", CAUSE_INTEROP_STUB, "marshalling for a callback"},
		{"IL_STUB_StructMarshal", CAUSE_INTEROP_STUB, "marshalling for a structure"},
		{"IL_STUB_CLRtoCOM", CAUSE_INTEROP_STUB, "marshalling for a call to COM"},
		{"IL_STUB_COMtoCLR", CAUSE_INTEROP_STUB, "marshalling for a call from COM"},
		{"IL_STUB_", CAUSE_DYNAMIC, "a stub of the runtime"},
		{"InvokeStub_", CAUSE_DYNAMIC,
		 "reflection's stub for a method that it invokes again"},
		{"lambda_method", CAUSE_DYNAMIC, "a compiled expression tree"},
		{"ResolveService", CAUSE_DYNAMIC, "a factory of dependency injection"},
		{"CallSite.Target", CAUSE_DYNAMIC, "a call site of C#'s `dynamic`"},
		{"", CAUSE_DYNAMIC, "a DynamicMethod"},
	};
	const char *name = explainer->method->name.method;
	if (!name) {
		conclude(explainer, CAUSE_UNKNOWN, "it is dynamic or a stub, and has no name");
		return;
	}
	size_t i = 0;
	while (!starts_with(name, makers[i].prefix))
		i++;
	conclude(explainer, makers[i].cause, "%s", makers[i].detail);
	if (starts_with(name, "Regex") && isdigit((uint8_t)name[strlen("Regex")]))
		conclude(explainer, CAUSE_DYNAMIC, "a Regex with RegexOptions.Compiled");
	const struct version_details *details = explainer->version->details;
	const struct method_name *target =
		details && details->il_stub ? &details->il_stub->target : NULL;
	if (target && target->method && *target->method) {
		text_add(&explainer->detail, ": ");
		text_add_full_name(&explainer->detail, target);
	}
}

// ---- Methods of a module whose precompiled code may be in use ----

// Only a load says whether the runtime refused a body. It has since .NET Core 3.0.
static bool no_body_was_rejected(const struct explainer *explainer)
{
	return explainer->version->evidence == EVIDENCE_EVENT &&
	       explainer->version->rejection == NOT_REJECTED;
}

// An instantiation may lie in the image of any assembly that uses it.
static struct clrtrace_error *search_other_images(struct explainer *explainer, uint32_t row,
						  struct body_search *search)
{
	vec_each(module, &explainer->process->modules) {
		bool in_use = (*module)->described ? (*module)->ready_to_run
						   : (*module)->image.placed_by != PLACED_NOT;
		if (search->body || !in_use || *module == explainer->method->module)
			continue;
		struct module_file *file;
		TRY(file_of_module(explainer, *module, &file));
		TRY(file_find_body(explainer, file, row, search));
	}
	return NULL;
}

static struct clrtrace_error *explain_absent_body(struct explainer *explainer,
						  struct module_file *file, uint32_t row,
						  struct body_search *search)
{
	const struct method *method = explainer->method;
	enum obstacle obstacle;
	conclude(explainer, CAUSE_NOT_COMPILED, "%s", "");
	TRY(image_find_obstacle(file->image, row, &obstacle, &explainer->detail));
	if (obstacle == OBSTACLE_AGGRESSIVE_OPTIMIZATION)
		explainer->cause = CAUSE_AGGRESSIVE_OPTIMIZATION;
	if (obstacle == OBSTACLE_PINVOKE)
		explainer->cause = CAUSE_INTEROP_STUB;
	if (obstacle < OBSTACLE_INSTRUCTION_SET)
		return NULL;
	if (!file->bodies && !(method->module->ready_to_run && no_body_was_rejected(explainer))) {
		conclude(explainer, CAUSE_UNKNOWN, NEEDS_FILE);
		return NULL;
	}
	// That stops every instantiation, or none.
	if (obstacle == OBSTACLE_INSTRUCTION_SET && file->bodies) {
		TRY(file_find_body(explainer, file, row, search));
		if (!search->namesake)
			return NULL;
	}
	// With the shared code of reference types there, nothing but the arguments is in the way.
	if (method_is_instantiation(method) &&
	    (method_has_value_argument(method) || search->canonical ||
	     method_lacks_arguments(method)))
		return explain_instantiation(explainer, file);
	if (method->thunk == MAYBE_YES)
		conclude(explainer, CAUSE_NOT_COMPILED,
			 "it is a thunk of runtime-async, whose IL the runtime writes");
	else if (file->bodies && file->bodies->image->header.flags & R2R_PARTIAL)
		conclude(explainer, CAUSE_NOT_COMPILED,
			 "its image is partial: it has only the methods that a profile lists");
	else if (obstacle == OBSTACLE_NONE)
		conclude(explainer, CAUSE_UNKNOWN, DETAIL_NO_BODY);
	return NULL;
}

static struct clrtrace_error *explain_from_file(struct explainer *explainer,
						struct module_file *file, uint32_t row)
{
	const struct method *method = explainer->method;
	bool rejected = explainer->version->rejection == REJECTED_BY_RUNTIME;
	struct body_search search = {0};
	// Most methods are such instantiations, and for them no table of bodies need be read.
	if (no_body_was_rejected(explainer) && method_has_value_argument(method))
		return explain_absent_body(explainer, file, row, &search);
	TRY(file_find_body(explainer, file, row, &search));
	if (method_is_instantiation(method) && !no_body_was_rejected(explainer))
		TRY(search_other_images(explainer, row, &search));
	// Had the body been the method's own, it would have been used.
	if (search.ambiguous &&
	    (no_body_was_rejected(explainer) ||
	     (!search.checked && module_ran_precompiled(explainer, method->module))))
		search.body = NULL;
	if (search.body && !search.ambiguous)
		return explain_unused_body(explainer, &search);
	if (rejected)
		return NULL;
	if (!search.body)
		return explain_absent_body(explainer, file, row, &search);
	conclude(explainer, CAUSE_UNKNOWN, "the trace lacks its type arguments");
	return NULL;
}

static struct clrtrace_error *explain_from_events(struct explainer *explainer,
						  struct module_file *file)
{
	const struct method *method = explainer->method;
	const struct module *module = method->module;
	if (explainer->version->rejection == REJECTED_BY_RUNTIME)
		return NULL;
	bool in_use = module->ready_to_run && no_body_was_rejected(explainer);
	// No other method starts at Tier1.
	if (in_use && explainer->version->tier == TIER_1) {
		conclude(explainer, CAUSE_AGGRESSIVE_OPTIMIZATION, "its first body is Tier1");
	} else if (in_use && method_has_value_argument(method)) {
		TRY(explain_instantiation(explainer, file));
		explainer->tentative = true;
	} else if (file->image) {
		conclude(explainer, CAUSE_UNKNOWN, "it was not found in %s",
			 path_base(module->path));
	} else {
		conclude(explainer, CAUSE_UNKNOWN, NEEDS_FILE);
	}
	return NULL;
}

static struct clrtrace_error *explain_anew(struct explainer *explainer, struct module_file *file)
{
	const struct method *method = explainer->method;
	const struct module *module = method->module;
	if (module->described ? !module->ready_to_run
			      : file->image && file->image->kind == IMAGE_IL)
		return explain_module(explainer, file);
	if (file->idle)
		return explain_idle_module(explainer, file);
	uint32_t row;
	TRY(file_find_method(explainer, file, &row));
	return row ? explain_from_file(explainer, file, row) : explain_from_events(explainer, file);
}

// ---- Causes in an archive ----

static uint64_t stored_key(const struct stored_cause *cause)
{
	const uint64_t parts[] = {cause->pid, cause->lifetime, cause->token, cause->address};
	return hash_bytes(parts, sizeof(parts));
}

static struct clrtrace_error *keep_cause(const struct explainer *explainer,
					 struct stored_cause cause)
{
	struct stored_symbols *reached = explainer->symbolizer->options->reached;
	if (!reached || reached->causes.count >= LIMIT_STORED_FILES)
		return NULL;
	cause.cause = explainer->cause;
	cause.detail = explainer->detail.size ? explainer->detail.bytes : NULL;
	TRY(stored_keep_text(reached, &cause.detail));
	return vec_push(&reached->causes, cause);
}

// What was stored comes first, unless the user gave images and the module's is found.
static struct clrtrace_error *explain_in_module(struct explainer *explainer)
{
	const struct symbolizer *symbolizer = explainer->symbolizer;
	struct stored_cause wanted = {.pid = explainer->process->pid,
				      .lifetime = explainer->lifetime,
				      .token = explainer->method->token,
				      .address = explainer->version->address};
	uint32_t position = idmap_get(explainer->stored, stored_key(&wanted));
	if (position == ID_NONE || symbolizer->options->image_count) {
		struct module_file *file;
		TRY(file_of_module(explainer, explainer->method->module, &file));
		TRY(explain_anew(explainer, file));
		if (file->image && !file->guessed)
			return keep_cause(explainer, wanted);
	}
	if (position != ID_NONE) {
		const struct stored_cause *stored = &symbolizer->stored.causes.items[position];
		conclude(explainer, stored->cause, "%s", stored->detail ? stored->detail : "");
	}
	return NULL;
}

// ---- A method ----

static struct clrtrace_error *explain(struct explainer *explainer)
{
	const struct method *method = explainer->method;
	const struct module *module = method->module;
	enum rejection rejection = explainer->version->rejection;
	conclude(explainer, rejection ? CAUSE_BODY_REJECTED : CAUSE_UNKNOWN, "%s", "");
	if (method->dynamic)
		explain_dynamic(explainer);
	else if (module && module->dynamic)
		conclude(explainer, CAUSE_DYNAMIC, "its type was made with an AssemblyBuilder");
	else if (rejection == REJECTED_BY_PROFILER)
		conclude(explainer, CAUSE_BODY_REJECTED, "a profiler refused it");
	else if (!module || !module->path)
		text_add(&explainer->detail,
			 rejection ? "" : "the trace does not describe its module");
	else if (!explainer->process->runtime.framework)
		return explain_in_module(explainer);
	else if (module->described && !module->native_path)
		conclude(explainer, CAUSE_MODULE_NOT_PRECOMPILED,
			 "no NGEN image was loaded for it");
	else
		conclude(explainer, CAUSE_UNKNOWN, "NGEN images are not read");
	return NULL;
}

// ---- A process ----

static void explainer_deinit(struct explainer *explainer)
{
	module_files_deinit(explainer);
	idmap_deinit(&explainer->modules);
	idmap_deinit(&explainer->ran_precompiled);
	image_name_deinit(&explainer->name);
	text_deinit(&explainer->scratch);
	text_deinit(&explainer->detail);
	arena_deinit(&explainer->arena);
}

static struct clrtrace_error *survey_modules(struct explainer *explainer)
{
	const struct process *process = explainer->process;
	for (uint32_t i = 0; i < process->modules.count; i++) {
		const struct module *module = process->modules.items[i];
		if (module->name && module->area == AREA_MANAGED &&
		    (module->ready_to_run ||
		     !module_named(process, &explainer->modules, module->name)))
			TRY(idmap_put(&explainer->modules, name_key(module->name), i));
	}
	vec_each(method, &process->methods) {
		if ((*method)->module && method_has_tier(*method, TIER_READY_TO_RUN))
			TRY(idmap_put(&explainer->ran_precompiled, (*method)->module->index, 0));
	}
	return NULL;
}

// The versions are not yet in order.
static const struct version *first_jitted(const struct method *method)
{
	method_each_version(version, method) {
		if (version_is_first_jitted(version))
			return version;
	}
	return NULL;
}

// A module is idle if it ran no precompiled code, and one of its bodies was passed over unrejected.
static struct clrtrace_error *test_for_idle_module(struct explainer *explainer)
{
	const struct method *method = explainer->method;
	const struct module *module = method->module;
	const struct coverage *coverage = &explainer->process->coverage;
	if (!module || !module->ready_to_run || module_ran_precompiled(explainer, module) ||
	    !(coverage->entry_points || coverage->rundown_complete) || method->dynamic ||
	    !no_body_was_rejected(explainer) || method_is_instantiation(method))
		return NULL;
	struct module_file *file;
	struct body_search search = {0};
	uint32_t row;
	TRY(file_of_module(explainer, module, &file));
	TRY(file_find_method(explainer, file, &row));
	if (row && !file->idle)
		TRY(file_find_body(explainer, file, row, &search));
	file->idle |= search.body != NULL;
	return NULL;
}

// A damaged file takes the cause away, unless the runtime stated it.
static struct clrtrace_error *explain_method(struct explainer *explainer)
{
	AUTO(clrtrace_error_free) struct clrtrace_error *error = explain(explainer);
	if (error && error_is_fatal(error))
		return TAKE(error);
	if (error)
		conclude(explainer,
			 explainer->version->rejection ? CAUSE_BODY_REJECTED : CAUSE_UNKNOWN, "%s",
			 error->message);
	TRY(text_check(&explainer->scratch));
	TRY(text_check(&explainer->detail));
	return method_set_cause(explainer->trace, explainer->method, explainer->cause,
				explainer->detail.size ? explainer->detail.bytes : NULL,
				explainer->tentative);
}

static struct clrtrace_error *each_jitted(struct explainer *explainer,
					  struct clrtrace_error *(*visit)(struct explainer *))
{
	vec_each(method, &explainer->process->methods) {
		explainer->method = *method;
		explainer->version = first_jitted(*method);
		AUTO(clrtrace_error_free)
		struct clrtrace_error *error = explainer->version ? visit(explainer) : NULL;
		if (error && error_is_fatal(error))
			return TAKE(error);
		TRY(interrupt_check());
	}
	return NULL;
}

static struct clrtrace_error *explain_process(struct symbolizer *symbolizer,
					      const struct idmap *stored,
					      const struct process *process)
{
	SCOPED(explainer_deinit)
	struct explainer explainer = {.trace = symbolizer->trace,
				      .process = process,
				      .cache = symbolizer->images,
				      .symbolizer = symbolizer,
				      .stored = stored,
				      .lifetime = process_lifetime(symbolizer->trace, process)};
	TRY(survey_modules(&explainer));
	TRY(each_jitted(&explainer, test_for_idle_module));
	return each_jitted(&explainer, explain_method);
}

struct clrtrace_error *symbolize_causes(struct symbolizer *symbolizer)
{
	if (!symbolizer->options->jit_causes)
		return NULL;
	SCOPED(idmap_deinit) struct idmap stored = {0};
	for (uint32_t i = 0; i < symbolizer->stored.causes.count; i++)
		TRY(idmap_put(&stored, stored_key(&symbolizer->stored.causes.items[i]), i));
	vec_each(process, &symbolizer->trace->processes)
		TRY(explain_process(symbolizer, &stored, *process));
	return NULL;
}
