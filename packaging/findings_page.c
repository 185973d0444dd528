// docs/findings.md, from the tables of findings and losses.
#include "findings/loss.h"
#include "packaging/describe.h"

static const char introduction[] =
	"# Findings\n"
	"\n"
	"<!-- `make docs` writes this page from src/findings/table.h. -->\n"
	"\n"
	"A finding says what a trace cannot show, why, and which setting would record it.\n"
	"Every report has them, and `clrtrace doctor` gives each remedy.\n"
	"Scripts should match the `code`: messages and remedies are for people, and may change.\n"
	"\n"
	"A `warning` changes how the numbers should be read.\n"
	"An `info` is a lack that cost little or nothing in this trace.\n"
	"A finding does not change the exit status, but for a *loss*, on which `--strict` exits "
	"4.\n"
	"`batch` calls a trace incomplete if it has a loss, or a warning that is marked "
	"*incomplete*.\n"
	"\n"
	"| Code | Severity | Effect | Meaning |\n"
	"|---|---|---|---|\n";

static const char losses[] =
	"\n"
	"## Loss\n"
	"\n"
	"Damage that can be stepped over is counted, and the rest of the trace is read.\n"
	"The finding gives the file, offset and cause of the first three of each kind.\n"
	"`trace.complete` is false with `truncated` or `damaged`.\n"
	"\n"
	"| In `trace.losses` | Code | Counts |\n"
	"|---|---|---|\n";

static void write_severities(struct out *out, const struct finding_code *code)
{
	const char *separator = "";
	for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_INFO; severity++) {
		bool used = false;
		for (enum finding_id id = 0; id < FINDING_COUNT; id++)
			used |= finding_kinds[id].code == code &&
				finding_kinds[id].severity == severity;
		if (used) {
			out_printf(out, "%s%s", separator, severity_name(severity));
			separator = ", ";
		}
	}
}

void write_findings_page(struct out *out)
{
	static const char *const effects[] = {
		[EFFECT_NONE] = "", [EFFECT_INCOMPLETE] = "incomplete", [EFFECT_LOSS] = "loss"};
	out_string(out, introduction);
	for (const struct finding_code *const *code = finding_codes; *code; code++) {
		out_printf(out, "| `%s` | ", (*code)->name);
		write_severities(out, *code);
		out_printf(out, " | %s | %s |\n", effects[(*code)->effect], (*code)->meaning);
	}
	out_string(out, losses);
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++)
		out_printf(out, "| `%s` | `%s` | %s |\n", loss_kinds[kind].key,
			   finding_kinds[loss_kinds[kind].finding].code->name,
			   loss_kinds[kind].what);
}
