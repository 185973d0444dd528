// Gives each process the facts about its runtime, its markers and its symbols.
#include "model/link/store.h"

static int compare_runtimes(const void *first, const void *second)
{
	const struct runtime_fact *a = first, *b = second;
	ORDER_BY(a->at.time_ns, b->at.time_ns);
	return compare_text(a->version, b->version);
}

static int compare_markers(const void *first, const void *second)
{
	const struct marker *a = first, *b = second;
	ORDER_BY(a->at.time_ns, b->at.time_ns);
	// An iteration that stops as the next starts must stop first.
	ORDER_BY(a->kind != MARKER_ITERATION_STOP, b->kind != MARKER_ITERATION_STOP);
	ORDER_BY(a->kind, b->kind);
	ORDER_BY(a->at.tid, b->at.tid);
	return COMPARE(a->value, b->value);
}

static void fill(const char **known, const char *value)
{
	if (!*known)
		*known = value;
}

// A Windows program's path may hold spaces and yet have no quotes.
static size_t program_size(const char *command)
{
	const char *extension =
		command[0] && command[1] == ':' ? strcasestr(command, ".exe ") : NULL;
	if (extension && !memchr(command + 2, ':', (size_t)(extension - command) - 2))
		return (size_t)(extension - command) + strlen(".exe");
	return strcspn(command, " ");
}

// The file name of the command's first word. A quoted one may hold spaces.
static struct clrtrace_error *name_from_command(struct trace *trace, struct process *process)
{
	const char *command = process->command_line;
	bool quoted = command[0] == '"';
	text_cut(&trace->scratch, 0);
	text_add_bytes(&trace->scratch, command + quoted,
		       quoted ? strcspn(command + 1, "\"") : program_size(command));
	TRY(text_check(&trace->scratch));
	const char *name = path_base(text_string(&trace->scratch));
	process->name = *name ? name : NULL;
	return trace_intern(trace, &process->name);
}

static struct clrtrace_error *mark_exits(struct facts *facts)
{
	vec_each(module, &facts->modules) {
		if (module->kind == EVENT_UNLOAD && module->path &&
		    same_text(path_base(module->path), "System.Private.CoreLib.dll"))
			TRY(vec_push(&facts->markers,
				     (struct marker){.at = module->at, .kind = MARKER_EXITING}));
	}
	return NULL;
}

struct clrtrace_error *link_runtimes(struct facts *facts)
{
	vec_sort(&facts->runtimes, compare_runtimes);
	vec_each(fact, &facts->runtimes) {
		struct process *process = process_of(facts, fact->at);
		struct runtime *runtime = &process->runtime;
		runtime->present = true;
		runtime->framework |= fact->framework;
		process->coverage.from_start |= fact->at_startup;
		fill(&runtime->version, fact->version);
		fill(&runtime->library_path, fact->library_path);
		fill(&runtime->os, fact->os);
		fill(&runtime->arch, fact->arch);
		fill(&process->command_line, fact->command_line);
	}
	const char *arch = NULL; // the machine's, for a process that did not report its own
	vec_each(part, &facts->trace->parts)
		fill(&arch, part->arch);
	vec_each(process, &facts->trace->processes) {
		fill(&WRITABLE(*process)->runtime.arch, arch);
		if (!(*process)->name && (*process)->command_line)
			TRY(name_from_command(facts->trace, WRITABLE(*process)));
	}

	TRY(mark_exits(facts));
	vec_sort(&facts->markers, compare_markers);
	vec_each(marker, &facts->markers) {
		struct process *process = process_of(facts, marker->at);
		process->runtime.present = true;
		TRY(vec_push(&process->markers, *marker));
	}
	// A symbol without a time was read after the run, so it is the last lifetime's.
	vec_each(symbol, &facts->symbols) {
		int64_t time_ns = symbol->time_ns == TIME_UNKNOWN ? TIME_MAX : symbol->time_ns;
		struct process *process =
			process_of(facts, (struct origin){time_ns, symbol->pid, 0});
		TRY(vec_push(&process->symbols, *symbol));
	}
	vec_free(&facts->symbols);
	return NULL;
}
