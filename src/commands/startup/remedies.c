// What to try for each cause. A remedy must be able to work: tests/live/test_startup_remedies.py
// follows them, and finds the methods no longer jitted.
#include "commands/startup/causes.h"

// What a remedy depends on, beside the cause and its detail.
enum circumstance {
	IN_FRAMEWORK = 1 << 0,	// the user cannot edit the method, and a publish leaves it as it is
	FOR_FRAMEWORK = 1 << 1, // the same of the code that called it
	IN_COMPOSITE = 1 << 2,	// the process runs one
	IN_JSON = 1 << 3,	// System.Text.Json
	FROM_BYTES = 1 << 4,	// its module has no file
	ON_NET_FRAMEWORK = 1 << 5,
	NO_DETAIL = 1 << 6,
	FOR_ENDPOINT = 1 << 7, // ASP.NET Core made it to call the handler of a minimal API
};

#define COMPOSITE "--self-contained -p:PublishReadyToRun=true -p:PublishReadyToRunComposite=true"
#define FOR_THE_CPU "-p:PublishReadyToRunCrossgen2ExtraArgs=--instruction-set:native"
#define FROM_ITS_FILE \
	"Precompile the module with `-p:PublishReadyToRun=true`, and load it from its file, as " \
	"with `AssemblyLoadContext.LoadFromAssemblyPath`."
#define TARGET_THE_CPU \
	"Compile for the CPU: publish with `" FOR_THE_CPU \
	"`, on a machine like the one that runs it."
#define TARGET_THE_CPU_WITH_FRAMEWORK \
	"Compile the framework for the CPU: publish with `" COMPOSITE " " FOR_THE_CPU \
	"`, on a machine like the one that runs it."

// The first row that fits holds. One without a remedy says that nothing is known to help.
static const struct cause_remedy {
	enum jit_cause cause;
	const char *detail;	// words that it must have, or NULL
	unsigned with, without; // of enum circumstance
	const char *remedy;
} remedies[] = {
	{CAUSE_MODULE_NOT_PRECOMPILED, NULL, FROM_BYTES, ON_NET_FRAMEWORK, FROM_ITS_FILE},
	{CAUSE_UNKNOWN, "loaded from bytes", 0, 0, FROM_ITS_FILE},
	{CAUSE_MODULE_NOT_PRECOMPILED, NULL, 0, ON_NET_FRAMEWORK,
	 "Precompile the module: publish with `-p:PublishReadyToRun=true`. That covers packages "
	 "too, "
	 "unless they are in `PublishReadyToRunExclude`."},
	{CAUSE_MODULE_NOT_PRECOMPILED, NULL, 0, FROM_BYTES | IN_FRAMEWORK,
	 "Precompile the assembly with `ngen install`."},

	{CAUSE_MODULE_REJECTED, "DOTNET_ReadyToRun is 0", 0, 0, "Unset `DOTNET_ReadyToRun`."},
	{CAUSE_MODULE_REJECTED, "DOTNET_ReadyToRun=0", 0, 0,
	 "Unset `DOTNET_ReadyToRun`, or run without the profiler."},
	{CAUSE_MODULE_REJECTED, "collectible", 0, 0,
	 "Load the file once, into an AssemblyLoadContext that is not collectible."},
	{CAUSE_MODULE_REJECTED, "second load", 0, 0,
	 "Load the file once, and share that assembly between the contexts."},
	{CAUSE_MODULE_REJECTED, "for another CPU", 0, 0, TARGET_THE_CPU},
	{CAUSE_MODULE_REJECTED, "it was compiled for", 0, 0,
	 "Publish it again, with the target framework and the `-r` of the runtime that runs it."},

	{CAUSE_GENERIC_INSTANTIATION, "within the version bubble", 0, IN_FRAMEWORK,
	 "Call this very instantiation somewhere in the code of its assembly. Crossgen2 does not "
	 "see "
	 "those that only reflection, or another assembly, asks for."},
	{CAUSE_GENERIC_INSTANTIATION, NULL, 0, IN_COMPOSITE | ON_NET_FRAMEWORK,
	 "Compile the app and the framework as one: publish with `" COMPOSITE
	 "`. That removes most of them, but not those that only reflection asks for, nor all of "
	 "the framework's."},

	{CAUSE_BODY_REJECTED, "Vector<T> of", 0, IN_FRAMEWORK, TARGET_THE_CPU},
	{CAUSE_BODY_REJECTED, "compiled without", 0, IN_FRAMEWORK, TARGET_THE_CPU},
	{CAUSE_BODY_REJECTED, "it needs ", 0, IN_FRAMEWORK, TARGET_THE_CPU},
	{CAUSE_BODY_REJECTED, "Vector<T> of", 0, 0, TARGET_THE_CPU_WITH_FRAMEWORK},
	{CAUSE_BODY_REJECTED, "compiled without", 0, 0, TARGET_THE_CPU_WITH_FRAMEWORK},
	{CAUSE_BODY_REJECTED, NULL, NO_DETAIL, IN_FRAMEWORK,
	 "Pass the module's file with `--images` for the reason. Usually it is the instruction "
	 "set. " TARGET_THE_CPU},

	{CAUSE_AGGRESSIVE_OPTIMIZATION, NULL, 0, IN_FRAMEWORK,
	 "Drop `MethodImplOptions.AggressiveOptimization`. A hot method reaches Tier1 without it."},

	{CAUSE_NOT_COMPILED, "BypassReadyToRun", 0, IN_FRAMEWORK,
	 "Drop the attribute `BypassReadyToRun`."},
	{CAUSE_NOT_COMPILED, "it takes Vector", 0, IN_FRAMEWORK,
	 "Pass the vector by reference, with `in` or `ref`. For a Vector<T>, also publish with "
	 "`" FOR_THE_CPU "`."},
	{CAUSE_NOT_COMPILED, "settles its instruction sets", 0, 0, TARGET_THE_CPU_WITH_FRAMEWORK},

	{CAUSE_INTEROP_STUB, "a callback", 0, 0, NULL},
	{CAUSE_INTEROP_STUB, "a call to COM", 0, 0, NULL},
	{CAUSE_INTEROP_STUB, "a call from COM", 0, 0, NULL},
	{CAUSE_INTEROP_STUB, NULL, 0, IN_FRAMEWORK | FOR_FRAMEWORK | ON_NET_FRAMEWORK,
	 "Declare the call with `[LibraryImport]`, whose source generator writes the marshalling, "
	 "and "
	 "add `[assembly: DisableRuntimeMarshalling]` (.NET 7 and later)."},

	{CAUSE_DYNAMIC, "RegexOptions.Compiled", 0, ON_NET_FRAMEWORK,
	 "Use the source generator: `[GeneratedRegex]` (.NET 7 and later)."},
	{CAUSE_DYNAMIC, "DynamicMethod", IN_JSON, ON_NET_FRAMEWORK,
	 "Use the source generator of System.Text.Json: a `JsonSerializerContext`."},
	{CAUSE_DYNAMIC, "reflection's stub", 0, 0,
	 "Set `Switch.System.Reflection.ForceInterpretedInvoke` to true in runtimeconfig.json. "
	 "Each "
	 "later call by reflection is then slower."},
	{CAUSE_DYNAMIC, "expression tree", FOR_ENDPOINT, 0,
	 // As -p: it would compile nothing anew in a project that was built before.
	 "Use the source generator for minimal APIs: set `EnableRequestDelegateGenerator` to true "
	 "in the project file (.NET 8 and later)."},
	{CAUSE_DYNAMIC, "expression tree", 0, FOR_FRAMEWORK,
	 "Where your code compiles the expression, write a plain lambda instead."},
	{CAUSE_DYNAMIC, "a stub of the runtime", 0, 0, NULL},
	{CAUSE_DYNAMIC, NULL, 0, IN_FRAMEWORK | FOR_FRAMEWORK,
	 "Emitted code is always jitted. Where your code emits it, generate it at build time "
	 "instead."},
};

static bool is_framework(const struct module *module)
{
	static const char *const prefixes[] = {
		"System.",	    "Microsoft.AspNetCore.", "Microsoft.Extensions.",
		"Microsoft.Win32.", "Microsoft.CSharp",	     "mscorlib"};
	for (size_t i = 0; module && module->name && i < COUNT_OF(prefixes); i++) {
		if (starts_with(module->name, prefixes[i]))
			return true;
	}
	return false;
}

static unsigned circumstances_of(const struct process *process, const struct startup_method *method)
{
	const struct module *module = method->jitted->method->module;
	const char *path = module ? module->path : NULL;
	const char *caller = method->caller ? method->caller->name.type : NULL;
	return (is_framework(module) ? IN_FRAMEWORK : 0) |
	       (method->caller && is_framework(method->caller->module) ? FOR_FRAMEWORK : 0) |
	       (module && same_text(module->name, "System.Text.Json") ? IN_JSON : 0) |
	       (path && path_base(path) == path && !ends_with_nocase(path, ".dll") ? FROM_BYTES
										   : 0) |
	       (same_text(caller, "Microsoft.AspNetCore.Http.RequestDelegateFactory") ? FOR_ENDPOINT
										      : 0) |
	       (method->jitted->detail ? 0 : NO_DETAIL) |
	       (process->runtime.framework ? ON_NET_FRAMEWORK : 0);
}

// The SDK names a composite APP.r2r.dll.
static bool is_composite(const char *path)
{
	return path && ends_with_nocase(path, ".r2r.dll");
}

// Whether a type argument is in the namespace that has the name of a module of the app.
static bool has_argument_of_app(const struct process *process, const char *type)
{
	for (const char *at = strchr(type, '['); at; at = strpbrk(at + 1, "[,")) {
		if (starts_with(at + 1, "System."))
			continue;
		vec_each(module, &process->modules) {
			const char *name = (*module)->name;
			if (name && !is_framework(*module) && starts_with(at + 1, name) &&
			    at[1 + strlen(name)] == '.')
				return true;
		}
	}
	return false;
}

// A single file hides its composite. But no other image has the framework's generic code over a
// value type of the app.
static bool runs_composite(const struct process *process)
{
	vec_each(module, &process->modules) {
		if (is_composite((*module)->path) || is_composite((*module)->image.file))
			return true;
	}
	vec_each(item, &process->methods) {
		const struct method *method = *item;
		if (method->versions->tier == TIER_READY_TO_RUN && method->name.type &&
		    starts_with(method->name.type, "System.") &&
		    has_argument_of_app(process, method->name.type))
			return true;
	}
	return false;
}

static const char *remedy_for(const struct jitted_method *jitted, unsigned circumstances)
{
	for (const struct cause_remedy *row = remedies; row < remedies + COUNT_OF(remedies);
	     row++) {
		if (row->cause == jitted->cause && (circumstances & row->with) == row->with &&
		    !(circumstances & row->without) &&
		    (!row->detail || (jitted->detail && strstr(jitted->detail, row->detail))))
			return row->remedy;
	}
	return NULL;
}

void startup_advise(struct startup_process *process)
{
	const struct process *model = process->profile->process;
	unsigned composite = runs_composite(model) ? IN_COMPOSITE : 0;
	vec_each(method, &process->methods)
		method->remedy =
			remedy_for(method->jitted, composite | circumstances_of(model, method));
}
