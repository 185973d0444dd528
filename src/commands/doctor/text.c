#include "commands/doctor/abilities.h"
#include "render/trace_text.h"

static void page_abilities(struct page *page, const struct report *report,
			   const struct process_profile *profile)
{
	static const struct column columns[] = {
		{"Question", COLUMN_TEXT}, {"Answer", COLUMN_TEXT}, {"Why", COLUMN_NOTE}};
	struct abilities abilities = abilities_of(report, profile);
	page_heading(page, "What this trace can show");
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < ABILITY_COUNT; i++) {
		table_cell(page, "%s", abilities.all[i].question);
		table_cell(page, "%s", answer_name(abilities.all[i].answer));
		table_cell(page, "%s", abilities.all[i].reason);
	}
	table_end(page);
}

void write_doctor_page(struct page *page, const struct report *report)
{
	const struct process_profile *primary = report->profile.primary;
	page_header(page, report, primary);
	if (primary)
		page_abilities(page, report, primary);
	page_heading(page, "Findings");
	size_t shown = 0, others = 0;
	vec_each(finding, &report->findings) {
		bool own = finding_concerns(finding, primary ? primary->process : NULL);
		if (own)
			page_finding(page, finding, !primary, true);
		shown += own;
		others += !own;
	}
	if (!shown)
		page_paragraph(page, INK_GOOD, "None: nothing is missing.");
	if (others)
		page_paragraph(page, INK_FAINT,
			       "Other processes have %s. Choose one with --pid, or use --json.",
			       counted(others, "finding").text);
}
