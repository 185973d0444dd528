#include "commands/record/settings.h"

#include <stdio.h>

enum {
	NAME_BYTES = 64
};

// Runtimes before 6 know only the second.
static const char *const prefixes[] = {"DOTNET_", "COMPlus_"};

// clang-format off
static const char *const knobs[] = {
	// Tiers and PGO
	"TieredCompilation", "TieredPGO", "TieredPGO_InstrumentOnlyHotCode",
	"TC_QuickJit", "TC_QuickJitForLoops", "TC_OnStackReplacement", "TC_AggressiveTiering",
	"TC_CallCounting", "TC_CallCountThreshold", "TC_CallCountingDelayMs",
	"TC_BackgroundWorkerTimeoutMs", "TC_DelaySingleProcMultiplier",
	"TC_OnStackReplacement_InitialCounter", "OSR_HitLimit", "ReadPGOData",
	// Precompiled code
	"ReadyToRun", "ReadyToRun_ExcludeList", "ZapDisable",
	// The JIT
	"JitName", "AltJit", "AltJitName", "JITMinOpts", "JitAggressiveInlining", "JitAlignLoops",
	"JitEnableGuardedDevirtualization", "JitGuardedDevirtualizationMaxTypeChecks",
	"JitObjectStackAllocation", "EnableWriteXorExecute",
	// Instruction sets
	"EnableHWIntrinsic", "PreferredVectorBitWidth", "MaxVectorTBitWidth",
	"EnableSSE", "EnableSSE2", "EnableSSE3", "EnableSSSE3", "EnableSSE41", "EnableSSE42",
	"EnableAVX", "EnableAVX2", "EnableAVX512", "EnableAVX512F", "EnableAVX10v1",
	"EnableAVX10v2", "EnableAVXVNNI", "EnableAPX", "EnableBMI1", "EnableBMI2", "EnableFMA",
	"EnableLZCNT", "EnablePOPCNT", "EnableMOVBE", "EnableAES", "EnablePCLMULQDQ", "EnableGFNI",
	"EnableArm64AdvSimd", "EnableArm64Atomics", "EnableArm64Rcpc", "EnableArm64Sve",
};
// clang-format on

static const char *find_value(const struct text *environment, const char *name)
{
	if (!environment)
		return getenv(name);
	for (size_t at = 0; at < environment->size; at += strlen(environment->bytes + at) + 1) {
		const char *variable = environment->bytes + at;
		if (starts_with(variable, name) && variable[strlen(name)] == '=')
			return variable + strlen(name) + 1;
	}
	return NULL;
}

struct clrtrace_error *record_settings_add(record_settings_list *list, int pid,
					   const struct text *environment, struct arena *arena)
{
	TRY(vec_push(list, (struct record_settings){.pid = pid}));
	for (size_t i = 0; i < COUNT_OF(knobs) * COUNT_OF(prefixes); i++) {
		char name[NAME_BYTES];
		snprintf(name, sizeof(name), "%s%s", prefixes[i % COUNT_OF(prefixes)],
			 knobs[i / COUNT_OF(prefixes)]);
		const char *value = find_value(environment, name);
		if (!value)
			continue;
		const char *variable = arena_printf(arena, "%s=%s", name, value);
		TRY_ALLOC(variable);
		TRY(vec_push(&vec_last(list)->variables, variable));
	}
	return NULL;
}

static void write_variables(const struct record_settings *settings, struct json *json)
{
	json_begin_object(json, "settings");
	vec_each(variable, &settings->variables) {
		char name[NAME_BYTES];
		int size = (int)strcspn(*variable, "=");
		snprintf(name, sizeof(name), "%.*s", size, *variable);
		json_text(json, name, *variable + size + 1);
	}
	json_end_object(json);
}

void record_settings_write(const record_settings_list *list, struct json *json)
{
	vec_each(settings, list) {
		if (!settings->pid)
			write_variables(settings, json);
	}
	json_begin_list(json, "processes");
	vec_each(settings, list) {
		if (!settings->pid)
			continue;
		json_begin_object(json, NULL);
		json_int(json, "pid", settings->pid);
		write_variables(settings, json);
		json_end_object(json);
	}
	json_end_list(json);
}

void record_settings_free(record_settings_list *list)
{
	vec_each(settings, list)
		vec_free(&settings->variables);
	vec_free(list);
}
