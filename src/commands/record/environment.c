#include "commands/record/record.h"

#include "base/text.h"
#include "base/vec.h"
#include "os/path.h"

#include <stdio.h>

#define KEYWORD_LOADER UINT64_C(0x8)
#define KEYWORD_JIT UINT64_C(0x10)
#define KEYWORD_INLINING UINT64_C(0x1000)
#define KEYWORD_IL_MAPS UINT64_C(0x20000)
#define KEYWORD_TIERING UINT64_C(0x1000000000)
#define KEYWORD_ENTRY_POINTS UINT64_C(0x2000000000)
#define KEYWORD_BINDER UINT64_C(0x4)
#define KEYWORD_INTEROP UINT64_C(0x2000)
#define KEYWORD_TYPES UINT64_C(0x80000)
#define KEYWORD_TYPE_NAMES UINT64_C(0x1000000)
#define KEYWORD_METHOD_DETAILS UINT64_C(0x4000000000)
#define KEYWORD_TYPE_LOADS UINT64_C(0x8000000000)
#define KEYWORDS_STARTUP \
	(KEYWORD_BINDER | KEYWORD_INTEROP | KEYWORD_TYPES | KEYWORD_TYPE_NAMES | \
	 KEYWORD_METHOD_DETAILS | KEYWORD_TYPE_LOADS)

struct eventpipe_provider {
	const char *name;
	int name_size;
	uint64_t keywords;
	int level;
};

int record_trace_pid(const char *name)
{
	char *end;
	long pid = strtol(name, &end, 10);
	return pid > 0 && pid <= INT32_MAX && same_text(end, ".nettrace") ? (int)pid : 0;
}

static bool is_provider(const char *text)
{
	int end = 0;
	sscanf(text, "%*[^:, ]:0%*1[xX]%*16[0-9a-fA-F]:%*1[0-5]%n", &end);
	if (!end)
		sscanf(text, "%*[^:, ]:0:%*1[0-5]%n", &end);
	return end && !text[end];
}

struct clrtrace_error *record_check_providers(const struct record_options *options)
{
	vec_each(given, &options->providers)
		if (!is_provider(*given))
			return error_new(CLRTRACE_ERROR_USAGE,
					 "the provider '%s' is not NAME:KEYWORDS:LEVEL, as in "
					 "System.Net.Http:0xff:4",
					 *given);
	return NULL;
}

typedef VEC(struct eventpipe_provider) provider_list;

// The runtime heeds only the first entry of each name, so later ones are joined to that.
static struct clrtrace_error *add_provider(provider_list *list, const char *text)
{
	const char *colon = strchr(text, ':');
	char *end;
	struct eventpipe_provider added = {text, (int)(colon - text), strtoull(colon + 1, &end, 16),
					   0};
	added.level = end[1] - '0';
	vec_each(known, list) {
		if (strncmp(known->name, text, (size_t)added.name_size + 1) == 0) {
			known->keywords |= added.keywords;
			known->level = MAX(known->level, added.level);
			return NULL;
		}
	}
	return vec_push(list, added);
}

struct clrtrace_error *record_list_providers(const struct record_options *options,
					     bool eventpipe_samples, struct text *text)
{
	AUTO_VEC provider_list list = {0};
	// Method loads come only at level 5.
	TRY(add_provider(&list, "Microsoft-Windows-DotNETRuntime:0x0:5"));
	vec_last(&list)->keywords = KEYWORD_LOADER | KEYWORD_JIT | KEYWORD_TIERING |
				    KEYWORD_ENTRY_POINTS | KEYWORD_IL_MAPS |
				    (options->inlining ? KEYWORD_INLINING : 0) |
				    (options->startup ? KEYWORDS_STARTUP : 0);
	TRY(add_provider(&list, "BenchmarkDotNet.EngineEventSource:0xffffffffffffffff:5"));
	// Beside perf it would only disturb the program, which it stops for every sample.
	if (eventpipe_samples)
		TRY(add_provider(&list, "Microsoft-DotNETCore-SampleProfiler:0xf00000000000:4"));
	vec_each(given, &options->providers)
		TRY(add_provider(&list, *given));
	// .NET 6 crashes on a list unless each entry ends in a colon.
	vec_each(provider, &list)
		text_printf(text, "%s%.*s:0x%" PRIx64 ":%d:", text->size ? "," : "",
			    provider->name_size, provider->name, provider->keywords,
			    provider->level);
	return text_check(text);
}

// Runtimes before 6 know only the second prefix.
static bool set_knob(const char *knob, const char *value)
{
	char name[64], old_name[64];
	snprintf(name, sizeof(name), "DOTNET_%s", knob);
	snprintf(old_name, sizeof(old_name), "COMPlus_%s", knob);
	return setenv(name, value, true) == 0 && setenv(old_name, value, true) == 0;
}

// Runtimes before 6 always get one, as they tell less while they run. Later ones prefer DOTNET_.
static bool set_rundown(bool wanted)
{
	return set_knob("EventPipeRundown", "1") &&
	       (wanted || setenv("DOTNET_EventPipeRundown", "0", true) == 0);
}

// A build server would outlive the recording, and go on tracing into a file that nobody can reach.
static bool forbid_build_servers(void)
{
	return setenv("MSBUILDDISABLENODEREUSE", "1", false) == 0 &&
	       setenv("DOTNET_CLI_USE_MSBUILD_SERVER", "0", false) == 0 &&
	       setenv("UseSharedCompilation", "false", false) == 0;
}

// Without a granularity of 2, .NET 10 names no stub and ends its jitdump inside a record.
static bool ask_for_jitdump(const char *folder)
{
	return set_knob("PerfMapEnabled", "2") && set_knob("PerfMapJitDumpPath", folder) &&
	       set_knob("PerfMapStubGranularity", "2");
}

static struct clrtrace_error *remove_maps_of(void *began, struct tree_entry *entry)
{
	int pid = record_trace_pid(entry->name);
	const char *const folders[] = {temporary_folder(), "/tmp"}, *const kinds[] = {"perf",
										      "perfinfo"};
	for (size_t i = 0; pid && i < COUNT_OF(folders) * COUNT_OF(kinds); i++) {
		struct path_buffer map = path_printf("%s/%s-%d.map", folders[i / COUNT_OF(kinds)],
						     kinds[i % COUNT_OF(kinds)], pid);
		struct path_status status = path_status(map.text);
		if (status.kind == PATH_FILE && status.modified.tv_sec >= *(time_t *)began)
			remove(map.text);
	}
	return NULL;
}

void record_remove_perf_maps(const char *folder, time_t began)
{
	clrtrace_error_free(tree_walk(folder, remove_maps_of, &began));
}

bool record_set_environment(const struct record_options *options, const char *folder,
			    bool eventpipe_samples)
{
	SCOPED(text_deinit) struct text providers = {0};
	SCOPED(text_deinit) struct text path = {0};
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error =
		record_list_providers(options, eventpipe_samples, &providers);
	text_printf(&path, "%s/" RECORD_TRACE_PATTERN, folder);
	bool stacks = record_wants_event_stacks(options, eventpipe_samples);
	return !error && !path.failed && set_knob("EnableEventPipe", "1") &&
	       set_knob("EventPipeConfig", text_string(&providers)) &&
	       set_knob("EventPipeOutputPath", path.bytes) &&
	       set_knob("EventPipeOutputStreaming", "1") &&
	       set_knob("EventPipeEnableStackwalk", stacks ? "1" : "0") &&
	       set_rundown(record_wants_rundown(options, eventpipe_samples)) &&
	       (!options->code || ask_for_jitdump(folder)) && forbid_build_servers();
}
