#include "commands/doctor/doctor.h"
#include "commands/request.h"
#include "render/trace_json.h"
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
		table_text(page, abilities.all[i].question);
		table_text(page, abilities.all[i].answer.word);
		table_text(page, abilities.all[i].answer.reason);
	}
	table_end(page);
}

static void write_doctor_page(struct page *page, const struct analysis *analysis)
{
	const struct process_profile *primary = analysis->profile.primary;
	page_header(page, analysis, primary);
	if (primary)
		page_abilities(page, analysis, primary);
	page_heading(page, "Findings");
	size_t shown = 0, others = 0;
	vec_each(finding, &analysis->findings) {
		if (!finding_is_for_people(finding))
			continue;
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

static void write_doctor_json(struct out *out, const struct analysis *analysis)
{
	struct json json = json_begin_analysis(out, "clrtrace.doctor/1", analysis);
	vec_each(profile, &analysis->profile.processes) {
		if (!profile->process->runtime.present && profile != analysis->profile.primary)
			continue;
		json_begin_object(&json, NULL);
		json_process_identity(&json, analysis, profile);
		struct abilities abilities = abilities_of(analysis, profile);
		json_begin_object(&json, "can_show");
		for (size_t i = 0; i < ABILITY_COUNT; i++) {
			json_begin_object(&json, abilities.all[i].key);
			json_text(&json, "answer", abilities.all[i].answer.word);
			json_text(&json, "reason", abilities.all[i].answer.reason);
			json_end_object(&json);
		}
		json_end_object(&json);
		json_end_object(&json);
	}
	json_end_analysis(&json);
}

static struct clrtrace_error *run_doctor(struct invocation *invocation)
{
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	TRY(request_open(&request));
	if (invocation->format == FORMAT_JSON) {
		write_doctor_json(request.out, request.analysis);
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, request.out);
		write_doctor_page(&page, request.analysis);
	}
	return out_commit(request.out);
}

const struct command doctor_command = {
	.name = "doctor",
	.operands = "TRACE",
	.summary = "what the trace can and cannot show, and the remedy",
	.description = "Says which questions the trace can answer, what it lacks, and the setting\n"
		       "that would record the rest.\n"
		       "\n"
		       "  clrtrace doctor app.nettrace\n",
	.min_operands = 1,
	.max_operands = 1,
	.shared = SHARED_ALL & ~(unsigned)(SHARED_METHOD | SHARED_TOP),
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN,
	.run = run_doctor,
};
