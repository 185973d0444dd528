// The options that commands share.
#include "cli/cli.h"

static const struct {
	unsigned group; // 0 for every command
	struct cli_option option;
} shared_options[] = {
	{SHARED_OUTPUT, {.name = "json", .help = "the same as --format json"}},
	{SHARED_OUTPUT, {.name = "format", .value = "FORMAT", .help = "the form of the output"}},
	{SHARED_OUTPUT,
	 {.name = "output",
	  .letter = 'o',
	  .value = "FILE",
	  .help = "write to a file, whose extension picks the format"}},
	{SHARED_METHOD,
	 {.name = "method", .value = "RE", .help = "only methods whose name matches"}},
	{SHARED_METHOD,
	 {.name = "module", .value = "RE", .help = "only methods of modules whose name matches"}},
	{SHARED_TIER,
	 {.name = "tier",
	  .value = "LIST",
	  .help = "only code of these tiers, such as Tier0,ReadyToRun"}},
	{SHARED_PROCESS,
	 {.name = "process",
	  .value = "RE",
	  .help = "only processes whose name or command line matches"}},
	{SHARED_PROCESS, {.name = "pid", .value = "N", .help = "only this process"}},
	{SHARED_SAMPLES,
	 {.name = "thread",
	  .value = "N|NAME",
	  .help = "only this thread's samples, or those of threads so named"}},
	{SHARED_SAMPLES,
	 {.name = "from", .value = "MS", .help = "only samples from this time of the trace on"}},
	{SHARED_SAMPLES, {.name = "to", .value = "MS", .help = "only samples before this time"}},
	{SHARED_SAMPLES,
	 {.name = "benchmark", .help = "only samples in BenchmarkDotNet's measured iterations"}},
	{SHARED_SAMPLES,
	 {.name = "case",
	  .value = "RE",
	  .help = "the same, of the cases whose name, parameters or job match"}},
	{SHARED_SAMPLES,
	 {.name = "counter",
	  .value = "NAME",
	  .help = "the source of samples, in a trace that has several"}},
	{SHARED_FOLD,
	 {.name = "fold-native",
	  .help = "charge native code's samples to the nearest managed caller"}},
	{SHARED_TOP, {.name = "top", .value = "N", .help = "list only the first N methods"}},
	{SHARED_IMAGES,
	 {.name = "images",
	  .value = "DIR",
	  .help = "also look for images and symbols in this folder, bundle or .nupkg",
	  .arity = ARITY_REPEATS}},
	{SHARED_IMAGES,
	 {.name = "no-images", .help = "use no image or symbol file: only the trace names code"}},
	{SHARED_IMAGES,
	 {.name = "symbol-server",
	  .value = "URL",
	  .help = "fetch missing images, PDBs and ELF debug files from this server"}},
	{SHARED_INPUT,
	 {.name = "with",
	  .value = "FILE",
	  .help = "another file of the same recording, such as a perf.data",
	  .arity = ARITY_REPEATS}},
	{SHARED_INPUT,
	 {.name = "strict", .help = "exit 4 if anything was cut, damaged or dropped"}},
	{SHARED_ENCODING,
	 {.name = "encoding",
	  .value = "NAME",
	  .help = "the encoding of JSON input without a byte order mark (default: UTF-8)"}},
	{0, {.name = "quiet", .letter = 'q', .help = "no progress and no warnings"}},
	{0, {.name = "help", .letter = 'h', .help = "show this help"}},
};

static void add_option(struct option_set *set, const struct cli_option *option)
{
	for (size_t i = 0; i < set->count; i++) {
		if (strcmp(set->items[i]->name, option->name) == 0)
			return;
	}
	if (set->count < COMMAND_OPTIONS_MAX)
		set->items[set->count++] = option;
}

struct option_set options_of(const struct command *command)
{
	struct option_set set = {0};
	for (const struct cli_option *own = command->options; own && own->name; own++)
		add_option(&set, own);
	set.own_count = set.count;
	for (size_t i = 0; i < COUNT_OF(shared_options); i++) {
		if (!shared_options[i].group || (shared_options[i].group & command->shared))
			add_option(&set, &shared_options[i].option);
	}
	return set;
}

const char *format_name(enum output_format format)
{
	static const char *const names[] = {"text", "json", "markdown", "html", "junit"};
	return names[__builtin_ctz(format)];
}

void text_add_formats(struct text *text, unsigned formats)
{
	for (unsigned format = FORMAT_TEXT; format <= FORMAT_JUNIT; format <<= 1) {
		if (formats & format)
			text_printf(text, "%s%s", formats & (format - 1) ? "|" : "",
				    format_name(format));
	}
}
