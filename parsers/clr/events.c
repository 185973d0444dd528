// Which provider and id is which event. The runtime's two providers use the same ids for different
// things, and a nettrace gives their events neither names nor fields.
#include "parsers/clr/layouts.h"

#include <strings.h>

static const struct {
	const char *name;
	struct guid guid;
} providers[] = {
	[CLR_PROVIDER_RUNTIME] =
		{"Microsoft-Windows-DotNETRuntime",
		 {"\x23\x0d\x3c\xe1\xbc\xcc\x12\x4e\x93\x1b\xd9\xcc\x2e\xee\x27\xe4"}},
	[CLR_PROVIDER_RUNDOWN] =
		{"Microsoft-Windows-DotNETRuntimeRundown",
		 {"\x1c\x02\x69\xa6\x50\xc4\x09\x46\xa0\x35\x5a\xf5\x9a\xf4\xdf\x18"}},
	[CLR_PROVIDER_EVENTPIPE] = {"Microsoft-DotNETCore-EventPipe", {{0}}},
	[CLR_PROVIDER_BENCHMARK] =
		{"BenchmarkDotNet.EngineEventSource",
		 {"\x90\x08\x2d\xb7\x18\x7a\x01\x5b\x3b\xbd\x89\xaf\x5f\x3b\x95\x4f"}},
};

enum clr_provider clr_provider_by_name(const char *name)
{
	for (enum clr_provider provider = CLR_PROVIDER_RUNTIME; provider < COUNT_OF(providers);
	     provider++) {
		if (strcasecmp(name, providers[provider].name) == 0)
			return provider;
	}
	return CLR_PROVIDER_NONE;
}

enum clr_provider clr_provider_by_guid(const struct guid *guid)
{
	for (enum clr_provider provider = CLR_PROVIDER_RUNTIME; provider < COUNT_OF(providers);
	     provider++) {
		if (guid_equal(guid, &providers[provider].guid) && guid_known(guid))
			return provider;
	}
	return CLR_PROVIDER_NONE;
}

const char *clr_provider_name(enum clr_provider provider)
{
	return providers[provider].name;
}

// A marker's name or value is the last field of its event.
static const struct clr_field plain[] = {{"ClrInstanceID", CLR_U16, 1, true}, {0}};
static const struct clr_field pause[] = {{"ClrInstanceID", CLR_U16, 0, true}, {0}};
static const struct clr_field settings[] = {
	{"ClrInstanceID", CLR_U16, 0, true}, {"Flags", CLR_HEX32, 0, false}, {0}};
static const struct clr_field resume[] = {
	{"ClrInstanceID", CLR_U16, 0, true}, {"NewMethodCount", CLR_U32, 0, false}, {0}};
static const struct clr_field batch_start[] = {
	{"ClrInstanceID", CLR_U16, 0, true}, {"PendingMethodCount", CLR_U32, 0, false}, {0}};
static const struct clr_field batch_stop[] = {{"ClrInstanceID", CLR_U16, 0, true},
					      {"PendingMethodCount", CLR_U32, 0, true},
					      {"JittedMethodCount", CLR_U32, 0, false},
					      {0}};
static const struct clr_field benchmark[] = {{"benchmarkName", CLR_STRING, 0, false}, {0}};
static const struct clr_field iteration[] = {{"totalOperations", CLR_U64, 0, false}, {0}};

static void emit_marker(const struct clr_payload *payload)
{
	struct marker marker = {.at = payload->at, .kind = (enum marker_kind)payload->detail};
	for (const struct event_field *field = payload->fields; field->name; field++) {
		if (field->kind == FIELD_TEXT)
			marker.name = field->text;
		else if (!same_text(field->name, "ClrInstanceID"))
			marker.value = field->number;
	}
	facts_marker(payload->facts, &marker);
}

#define METHOD clr_method_layout, clr_emit_method
#define VERBOSE clr_verbose_method_layout, clr_emit_verbose_method
#define IL_MAP clr_il_map_layout, clr_emit_il_map
#define MODULE clr_module_layout, clr_emit_module
#define ASSEMBLY clr_assembly_layout, clr_emit_assembly
#define REFUSAL clr_refusal_layout, clr_emit_inlining, .detail = true, .keeps_payload = true
#define RUNTIME CLR_PROVIDER_RUNTIME
#define RUNDOWN CLR_PROVIDER_RUNDOWN
#define BENCHMARK CLR_PROVIDER_BENCHMARK
#define STARTUP .use = CLR_FOR_STARTUP, .keeps_payload = true

static const struct clr_event_type types[] = {
	{RUNTIME, 137, "MethodDCStart", METHOD, .detail = EVENT_RUNDOWN},
	{RUNTIME, 138, "MethodDCEnd", METHOD, .detail = EVENT_RUNDOWN},
	{RUNTIME, 139, "MethodDCStartVerbose", VERBOSE, .detail = EVENT_RUNDOWN},
	{RUNTIME, 140, "MethodDCEndVerbose", VERBOSE, .detail = EVENT_RUNDOWN},
	{RUNTIME, 141, "MethodLoad", METHOD, .detail = EVENT_LOAD},
	{RUNTIME, 142, "MethodUnload", METHOD, .detail = EVENT_UNLOAD},
	{RUNTIME, 143, "MethodLoadVerbose", VERBOSE, .detail = EVENT_LOAD},
	{RUNTIME, 144, "MethodUnloadVerbose", VERBOSE, .detail = EVENT_UNLOAD},
	{RUNTIME, 145, "MethodJittingStarted", clr_jitting_layout, clr_emit_jitting, .detail = 0},
	{RUNTIME, 149, "ModuleDCStart", MODULE, .detail = EVENT_RUNDOWN},
	{RUNTIME, 150, "ModuleDCEnd", MODULE, .detail = EVENT_RUNDOWN},
	{RUNTIME, 152, "ModuleLoad", MODULE, .detail = EVENT_LOAD},
	{RUNTIME, 153, "ModuleUnload", MODULE, .detail = EVENT_UNLOAD},
	{RUNTIME, 154, "AssemblyLoad", ASSEMBLY, .detail = 0},
	{RUNTIME, 155, "AssemblyUnload", ASSEMBLY, .detail = 0},
	{RUNTIME, 159, "R2RGetEntryPoint", clr_entry_point_layout, clr_emit_entry_point,
	 .detail = 0},
	{RUNTIME, 160, "R2RGetEntryPointStart", clr_lookup_start_layout, clr_emit_start,
	 INTERVAL_LOOKUP, .use = CLR_FOR_STARTUP},
	{RUNTIME, 185, "MethodJitInliningSucceeded", clr_inlining_layout, clr_emit_inlining,
	 .detail = 0},
	{RUNTIME, 186, "MethodJitInliningFailedAnsi", REFUSAL},
	{RUNTIME, 187, "RuntimeInformationStart", clr_runtime_layout, clr_emit_runtime,
	 .detail = true},
	{RUNTIME, 190, "MethodILToNativeMap", IL_MAP, .detail = false},
	{RUNTIME, 192, "MethodJitInliningFailed", REFUSAL},
	{RUNTIME, 280, "TieredCompilationSettings", settings, emit_marker,
	 .detail = MARKER_TIERING_SETTINGS},
	{RUNTIME, 281, "TieredCompilationPause", pause, emit_marker,
	 .detail = MARKER_TIERING_PAUSE},
	{RUNTIME, 282, "TieredCompilationResume", resume, emit_marker,
	 .detail = MARKER_TIERING_RESUME},
	{RUNTIME, 283, "TieredCompilationBackgroundJitStart", batch_start, emit_marker,
	 .detail = MARKER_BATCH_START},
	{RUNTIME, 284, "TieredCompilationBackgroundJitStop", batch_stop, emit_marker,
	 .detail = MARKER_BATCH_STOP},

	{RUNTIME, 15, "BulkType", clr_bulk_type_layout, clr_emit_bulk_type, .keeps_payload = true},
	{RUNTIME, 72, "MethodDetails", clr_method_details_layout, clr_emit_method_details,
	 .keeps_payload = true},
	{RUNTIME, 73, "TypeLoadStart", clr_type_load_start_layout, clr_emit_start,
	 INTERVAL_TYPE_LOAD, STARTUP},
	{RUNTIME, 74, "TypeLoadStop", clr_type_load_stop_layout, clr_emit_type_load_stop,
	 .keeps_payload = true},
	{RUNTIME, 88, "ILStubGenerated", clr_il_stub_layout, clr_emit_il_stub, STARTUP},
	{RUNTIME, 290, "AssemblyLoadStart", clr_assembly_load_start_layout, clr_emit_assembly_load,
	 false, STARTUP},
	{RUNTIME, 291, "AssemblyLoadStop", clr_assembly_load_stop_layout, clr_emit_assembly_load,
	 true, STARTUP},

	{RUNDOWN, 141, "MethodDCStart", METHOD, .detail = EVENT_RUNDOWN},
	{RUNDOWN, 142, "MethodDCEnd", METHOD, .detail = EVENT_RUNDOWN},
	{RUNDOWN, 143, "MethodDCStartVerbose", VERBOSE, .detail = EVENT_RUNDOWN},
	{RUNDOWN, 144, "MethodDCEndVerbose", VERBOSE, .detail = EVENT_RUNDOWN},
	{RUNDOWN, 146, "DCEndComplete", plain, emit_marker, .detail = MARKER_RUNDOWN_END},
	{RUNDOWN, 148, "DCEndInit", plain, emit_marker, .detail = MARKER_RUNDOWN_BEGIN},
	{RUNDOWN, 149, "MethodDCStartILToNativeMap", IL_MAP, .detail = false},
	{RUNDOWN, 150, "MethodDCEndILToNativeMap", IL_MAP, .detail = true},
	{RUNDOWN, 153, "ModuleDCStart", MODULE, .detail = EVENT_RUNDOWN},
	{RUNDOWN, 154, "ModuleDCEnd", MODULE, .detail = EVENT_RUNDOWN},
	{RUNDOWN, 155, "AssemblyDCStart", ASSEMBLY, .detail = 0},
	{RUNDOWN, 156, "AssemblyDCEnd", ASSEMBLY, .detail = 0},
	{RUNDOWN, 187, "RuntimeInformationDCStart", clr_runtime_layout, clr_emit_runtime,
	 .detail = false},
	{RUNDOWN, 280, "TieredCompilationSettingsDCStart", settings, emit_marker,
	 .detail = MARKER_TIERING_SETTINGS},

	{CLR_PROVIDER_EVENTPIPE, 1, "ProcessInfo", clr_process_layout, clr_emit_process,
	 .detail = 0},

	{BENCHMARK, 1, "BenchmarkStart", benchmark, emit_marker, .detail = MARKER_BENCHMARK_START},
	{BENCHMARK, 2, "BenchmarkStop", benchmark, emit_marker, .detail = MARKER_BENCHMARK_STOP},
	{BENCHMARK, 15, "WorkloadActualStart", iteration, emit_marker,
	 .detail = MARKER_ITERATION_START},
	{BENCHMARK, 16, "WorkloadActualStop", iteration, emit_marker,
	 .detail = MARKER_ITERATION_STOP},
	{0},
};

// By name, unless that is NULL.
static const struct clr_event_type *find_type(enum clr_provider provider, uint32_t id,
					      const char *name)
{
	const struct clr_event_type *const tables[] = {types, clr_listed_types};
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		for (const struct clr_event_type *type = tables[i]; type->name; type++) {
			if (type->provider == provider &&
			    (name ? same_text(type->name, name) : type->id == id))
				return type;
		}
	}
	return NULL;
}

const struct clr_event_type *clr_event_by_id(enum clr_provider provider, uint32_t id)
{
	return find_type(provider, id, NULL);
}

const struct clr_event_type *clr_event_by_name(enum clr_provider provider, const char *name)
{
	return find_type(provider, 0, name);
}
