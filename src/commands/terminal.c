#include "commands/terminal.h"

#include "os/system.h"
#include "render/names.h"

#include <stdio.h>

enum {
	FIRST_DELAY_MS = 400,
	REFRESH_MS = 100
};

void terminal_say(const char *message)
{
	SCOPED(text_deinit) struct text line = {0};
	text_add_printable(&line, message);
	fprintf(stderr, "clrtrace: %s\n", line.failed ? "out of memory" : text_string(&line));
}

struct progress progress_begin(bool quiet)
{
	bool enabled = !quiet && stderr_is_terminal() && !same_text(getenv("TERM"), "dumb");
	return (struct progress){.enabled = enabled, .next_ms = monotonic_ms() + FIRST_DELAY_MS};
}

void progress_end(struct progress *progress)
{
	if (progress->visible)
		fputs("\r\x1b[K", stderr);
	progress->visible = false;
}

// Clears the line, if it is time to show it anew.
static bool redraw(struct progress *progress)
{
	if (!progress->enabled || monotonic_ms() < progress->next_ms)
		return false;
	progress->next_ms = monotonic_ms() + REFRESH_MS;
	progress->visible = true;
	fputs("\r\x1b[K", stderr);
	return true;
}

void progress_count(struct progress *progress, size_t done, size_t total)
{
	if (redraw(progress))
		fprintf(stderr, "%zu of %zu", done, total);
}

void progress_update(void *context, const char *name, uint64_t done, uint64_t total)
{
	(void)name;
	if (!redraw(context))
		return;
	fprintf(stderr, "Reading: %" PRIu64 " MB", done / 1000000);
	if (total >= done && total)
		fprintf(stderr, " of %" PRIu64 " (%.0f%%)", total / 1000000,
			100 * (double)done / (double)total);
}
