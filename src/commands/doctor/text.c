#include "commands/doctor/abilities.h"
#include "render/trace_text.h"

static void page_abilities(struct page *page, const struct analysis *analysis,
			   const struct process_profile *profile)
{
	static const struct column columns[] = {
		{"Question", COLUMN_TEXT}, {"Answer", COLUMN_TEXT}, {"Why", COLUMN_NOTE}};
	struct abilities abilities = abilities_of(analysis, profile);
	page_heading(page, "What this trace can show");
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < ABILITY_COUNT; i++) {
		table_cell(page, "%s", abilities.all[i].question);
		table_cell(page, "%s", answer_name(abilities.all[i].answer));
		table_cell(page, "%s", abilities.all[i].reason);
	}
	table_end(page);
}

void write_doctor_page(struct page *page, const struct analysis *analysis)
{
	const struct process_profile *primary = analysis->profile.primary;
	page_header(page, analysis, primary);
	if (primary)
		page_abilities(page, analysis, primary);
	page_heading(page, "Findings");
	size_t shown = 0, others = 0;
	vec_each(finding, &analysis->findings) {
		bool own = finding_concerns(finding, primary ? primary->process : NULL);
		if (own)
			page_finding(page, finding, !primary, true);
		shown += own;
		others += !own;
	}
	if (!shown)
		page_paragraph(page, STYLE_GOOD, "None: nothing is missing.");
	if (others)
		page_paragraph(page, STYLE_FAINT,
			       "Other processes have %s. Choose one with --pid, or use --json.",
			       counted(others, "finding").text);
}
