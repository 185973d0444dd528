#include "commands/record/record.h"
#include "commands/terminal.h"
#include "os/signals.h"

#include <errno.h>

enum {
	DEFAULT_FREQUENCY_HZ = 999, // not in step with timers that fire every millisecond
	COSTLY_FREQUENCY_HZ = 2000,
	MAX_FREQUENCY_HZ = 100000,
	MAX_DURATION_SECONDS = 1000000000,
	// As shells have them.
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128,
};

static struct clrtrace_error *parse_sampler(const char *name, enum record_sampler *sampler)
{
	if (!name || same_text(name, "auto"))
		*sampler = RECORD_SAMPLER_AUTO;
	else if (same_text(name, "perf"))
		*sampler = RECORD_SAMPLER_PERF;
	else if (same_text(name, "eventpipe"))
		*sampler = RECORD_SAMPLER_EVENTPIPE;
	else
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--sampler must be auto, perf or eventpipe, not '%s'", name);
	return NULL;
}

static struct clrtrace_error *parse_sampling(const struct invocation *invocation,
					     struct record_options *options)
{
	TRY(parse_sampler(option_text(invocation, "sampler"), &options->sampler));
	uint64_t frequency = DEFAULT_FREQUENCY_HZ;
	TRY(option_uint(invocation, "frequency", MAX_FREQUENCY_HZ, &frequency));
	if (!frequency)
		return error_new(CLRTRACE_ERROR_USAGE, "--frequency must be at least 1");
	options->frequency_hz = (unsigned)frequency;

	const char *event = option_text(invocation, "event");
	if (options->sampler == RECORD_SAMPLER_EVENTPIPE &&
	    (event || option_given(invocation, "frequency")))
		return error_new(
			CLRTRACE_ERROR_USAGE,
			"--event and --frequency are perf's; EventPipe has no such settings");
	// EventPipe's samples could not stand in for another event's.
	if (event)
		options->sampler = RECORD_SAMPLER_PERF;
	options->perf_event = event ? event : "cpu-clock";
	return NULL;
}

// --rundown is not among them: its work comes after the program's, and is set apart.
static struct clrtrace_error *list_costly_options(const struct invocation *invocation,
						  const struct record_options *options,
						  text_list *given)
{
	static const char *const costly[] = {"--code", "--inlining", "--provider", "--startup"};
	for (size_t i = 0; i < COUNT_OF(costly); i++) {
		if (option_given(invocation, costly[i] + strlen("--")))
			TRY(vec_push(given, costly[i]));
	}
	return options->frequency_hz > COSTLY_FREQUENCY_HZ ? vec_push(given, "--frequency") : NULL;
}

static struct clrtrace_error *parse_target(const struct invocation *invocation,
					   struct record_options *options)
{
	bool attaches = option_given(invocation, "pid"),
	     timed = option_given(invocation, "duration");
	if (attaches == (options->command[0] != NULL))
		return error_new(CLRTRACE_ERROR_USAGE, "record needs -- COMMAND... or -p PID%s",
				 attaches ? ", not both" : "");
	if (timed && !attaches)
		return error_new(CLRTRACE_ERROR_USAGE, "--duration needs -p PID");
	if (attaches && options->benchmarks_only)
		return error_new(CLRTRACE_ERROR_USAGE, "--benchmarks-only needs -- COMMAND...");
	uint64_t pid = 0;
	double seconds = 0;
	TRY(option_uint(invocation, "pid", INT32_MAX, &pid));
	TRY(option_real(invocation, "duration", &seconds));
	if (attaches && !pid)
		return error_new(CLRTRACE_ERROR_USAGE, "--pid must be at least 1");
	if (timed && !(seconds >= 0.001 && seconds <= MAX_DURATION_SECONDS))
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--duration must be from 0.001 to %d seconds",
				 MAX_DURATION_SECONDS);
	options->pid = (int)pid;
	options->duration_ms = (int64_t)(seconds * 1000);
	return NULL;
}

static int cannot_run(const char *program, int number)
{
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error =
		error_new(CLRTRACE_ERROR_USAGE, "cannot run %s: %s", program, strerror(number));
	terminal_say(error->message);
	return number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int end_as(struct child_exit end)
{
	if (!end.signal)
		return end.status;
	signals_die_of(end.signal);
	return EXIT_SIGNAL_BASE + end.signal;
}

static struct clrtrace_error *run(struct invocation *invocation)
{
	TRY(vec_push(&invocation->operands, NULL));
	struct record_options options = {
		.command = invocation->operands.items,
		.output = option_text(invocation, "output"),
		.code = option_given(invocation, "code"),
		.sources = option_given(invocation, "sources"),
		.inlining = option_given(invocation, "inlining"),
		.startup = option_given(invocation, "startup"),
		.benchmarks_only = option_given(invocation, "benchmarks-only"),
		.rundown = option_given(invocation, "rundown"),
		.invocation = invocation,
	};
	TRY(parse_target(invocation, &options));
	TRY(parse_sampling(invocation, &options));
	AUTO_VEC text_list providers = {0};
	TRY(option_list(invocation, "provider", &providers));
	options.providers = providers;
	AUTO_VEC text_list costly = {0};
	TRY(list_costly_options(invocation, &options, &costly));
	options.costly_options = costly;

	struct record_result result = {0};
	TRY(record_run(&options, &result));
	invocation->status = result.start_errno ? cannot_run(options.command[0], result.start_errno)
						: end_as(result.end);
	return NULL;
}

static const struct cli_option own_options[] = {
	{"output", "FILE", "the archive (default: PROGRAM-DATE-TIME.clrtrace.zip)", 'o',
	 ARITY_ONCE},
	{"pid", "PID", "record a process that is running, and leave it running", 'p', ARITY_ONCE},
	{"duration", "SECONDS", "with -p, stop after this time (default: at Ctrl-C)", 0,
	 ARITY_ONCE},
	{"sampler", "auto|perf|eventpipe", "the source of samples (default: perf where it works)",
	 0, ARITY_ONCE},
	{"frequency", "HZ", "perf's samples a second on each running thread (default: 999)", 0,
	 ARITY_ONCE},
	{"event", "EVENT", "the event that perf samples (default: cpu-clock)", 0, ARITY_ONCE},
	{"code", NULL, "also record the bytes of code, and the names of stubs", 0, ARITY_ONCE},
	{"sources", NULL, "also store the PDBs and IL maps that source lines need", 0, ARITY_ONCE},
	{"inlining", NULL, "also record what the JIT inlines, for diff", 0, ARITY_ONCE},
	{"startup", NULL, "also record callers, type arguments and loads, for startup", 0,
	 ARITY_ONCE},
	{"il-maps", NULL, "needless: IL offsets are always recorded", 0, ARITY_ONCE},
	{"rundown", NULL, "end each trace with a rundown, which other tools need", 0, ARITY_ONCE},
	{"benchmarks-only", NULL, "keep only the processes that ran a benchmark", 0, ARITY_ONCE},
	{"provider", "SPEC", "also record a provider, given as NAME:KEYWORDS:LEVEL", 0,
	 ARITY_REPEATS},
	{0},
};

const struct command record_command = {
	.name = "record",
	.operands = "-- COMMAND... | -p PID",
	.summary = "record a program, or a running process",
	.description =
		"Runs COMMAND with the runtime's method, loader and tiering events on, samples it\n"
		"with perf, and leaves one archive that every other command reads. Each .NET\n"
		"process that COMMAND starts is traced too. Without perf, EventPipe takes the\n"
		"samples. Signals go to COMMAND, and its exit status is this command's. After\n"
		"Ctrl-C or a kill, the archive holds what was recorded until then.\n"
		"\n"
		"With -p it records a .NET process that is already running, also in a container,\n"
		"and leaves it as it was.\n"
		"\n"
		"  clrtrace record -o app.zip -- dotnet App.dll\n"
		"  clrtrace record -o service.zip -p 4242 --duration 10\n"
		"  clrtrace record -o bench.zip -- dotnet run -c Release -- --filter '*Sort*'\n",
	.max_operands = SIZE_MAX,
	.runs_program = true,
	.options = own_options,
	.run = run,
};
