#include "commands/export/export.h"
#include "commands/request.h"
#include "profile/recording_setup.h"

#define FORMAT_NAMES "speedscope, folded, pprof, firefox or chromium"

enum {
	VIEWER_MEGABYTES = 512 // the longest string of Chromium's JavaScript
};

static const struct export_format *const export_formats[] = {
	&speedscope_export, &folded_export, &pprof_export, &firefox_export, &chromium_export, NULL,
};

static bool is_implied(const struct export_format *format, const char *path)
{
	for (const char *const *suffix = format->suffixes; path && *suffix; suffix++) {
		if (ends_with_nocase(path, *suffix))
			return true;
	}
	return false;
}

static struct clrtrace_error *choose_format(const struct invocation *invocation,
					    const struct export_format **chosen)
{
	const char *name = option_text(invocation, "format");
	const char *path = option_text(invocation, "output");
	for (const struct export_format *const *format = export_formats; *format; format++) {
		*chosen = *format;
		if (name ? same_text(name, (*format)->name) : is_implied(*format, path))
			return NULL;
	}
	if (name)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--format must be " FORMAT_NAMES ", not '%s'", name);
	return error_new(CLRTRACE_ERROR_USAGE, "export needs --format: " FORMAT_NAMES);
}

static void warn_of_size(void *invocation)
{
	invocation_warn(
		invocation,
		"the export has passed %d MiB, more than a browser's viewer may load. pprof is the "
		"smallest format; --from, --to and --thread select less",
		VIEWER_MEGABYTES);
}

static struct clrtrace_error *run(struct invocation *invocation)
{
	const struct export_format *format = export_formats[0];
	TRY(choose_format(invocation, &format));
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	TRY(invocation_open_output(invocation, &request.out));
	struct out *out = request.out;
	if (format->binary && out_is_terminal(out))
		return error_new(CLRTRACE_ERROR_USAGE, "%s is a binary format: name a file with -o",
				 format->name);

	TRY(request_open(&request));
	const struct analysis *analysis = request.analysis;
	request_warn_of_losses(&request);
	struct recording_setup setup = recording_setup_of(analysis->trace, PID_UNKNOWN);
	if (!analysis->trace->counter || !analysis->trace->counter->samples)
		return error_new(CLRTRACE_ERROR_INPUT, "%s has no CPU samples to export. %s",
				 analysis->trace->path, finding_remedy(FINDING_NO_SAMPLES, &setup));
	SCOPED(sample_export_deinit) struct sample_export export = {0};
	TRY(sample_export_init(&export, analysis, format, option_given(invocation, "tiers")));
	if (!export.tracks.count)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "the filters leave none of the %" PRIu64
				 " samples of %s to export",
				 analysis->trace->counter->samples, analysis->trace->path);
	out->large_bytes = (uint64_t)VIEWER_MEGABYTES << 20;
	out->on_large = warn_of_size;
	out->large_context = invocation;
	TRY(format->write(out, &export));
	return out_commit(out);
}

static const struct cli_option options[] = {
	{.name = "format",
	 .value = "speedscope|folded|pprof|firefox|chromium",
	 .help = "the viewer to write for"},
	{.name = "output", .letter = 'o', .value = "FILE", .help = "write to FILE, not to stdout"},
	{.name = "tiers", .help = "give each version of a method a frame of its own"},
	{0},
};

const struct command export_command = {
	.name = "export",
	.operands = "TRACE",
	.summary = "write the samples in another viewer's format",
	.description =
		"Every sample is kept, waiting or not. The recorder's own are under [tracing].\n"
		"--method and --module keep the samples with a match anywhere on their stack.\n"
		"Without --format, the end of the -o name picks it: .speedscope.json, .folded,\n"
		".pb.gz, .firefox.json or .chromium.json.\n"
		"\n"
		"  clrtrace export app.nettrace -o app.speedscope.json\n"
		"  clrtrace export app.nettrace --format folded --tiers | flamegraph.pl > "
		"app.svg\n",
	.min_operands = 1,
	.max_operands = 1,
	.shared = (SHARED_ALL & ~(SHARED_OUTPUT | SHARED_TOP)) | SHARED_TIER | SHARED_FOLD,
	.options = options,
	.run = run,
};
