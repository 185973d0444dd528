#include "commands/request.h"
#include "render/trace_json.h"
#include "render/trace_text.h"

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
