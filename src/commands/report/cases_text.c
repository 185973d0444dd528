// The table that the report of a whole run of benchmarks opens with.
#include "commands/report/output.h"
#include "profile/benchmark.h"
#include "render/frame_names.h"
#include "render/names.h"

// In the order in which they ran.
static int compare_launches(const void *first, const void *second)
{
	const struct process_profile *a = *(const struct process_profile *const *)first;
	const struct process_profile *b = *(const struct process_profile *const *)second;
	if (a->benchmark->iterations.count && b->benchmark->iterations.count)
		ORDER_BY(a->benchmark->iterations.items->iteration.span.from_ns,
			 b->benchmark->iterations.items->iteration.span.from_ns);
	ORDER_BY(!a->benchmark->iterations.count, !b->benchmark->iterations.count);
	return COMPARE(a->process->index, b->process->index);
}

static void add_warnings(struct text *text, const struct analysis *analysis,
			 const struct process *process)
{
	vec_each(finding, &analysis->findings) {
		if (finding->severity != SEVERITY_INFO && finding->pid == process->pid &&
		    !strstr(text_string(text), finding->code))
			text_printf(text, "%s%s", text->size ? ", " : "", finding->code);
	}
}

static void case_row(struct page *page, const struct analysis *analysis,
		     const struct process_profile *profile)
{
	const struct benchmark *benchmark = profile->benchmark;
	const struct method_row *hottest = hottest_row(profile);
	table_text(page, benchmark->name ? benchmark->name : "unnamed");
	table_text(page, benchmark->job);
	table_text(page, benchmark->operations ? duration(benchmark->ns_per_op).text : NULL);
	table_text(page, commas(benchmark->iterations.count).text);
	table_text(page, commas(profile->total).text);
	table_cell(page, "%" PRIu32, profile->process->pid);
	table_text(page,
		   hottest ? percent(hottest->self.weight, running_weight(profile)).text : NULL);
	table_text(page, hottest ? page_string(page, text_add_method, hottest->method) : NULL);
	table_text(page, page_string(page, add_warnings, analysis, profile->process));
}

void page_cases(struct page *page, const struct analysis *analysis)
{
	static const struct column columns[] = {
		{"Benchmark", COLUMN_NAME}, {"Job", COLUMN_NAME},
		{"Per op", COLUMN_NUMBER},  {"Iterations", COLUMN_NUMBER},
		{"Samples", COLUMN_NUMBER}, {"Pid", COLUMN_NUMBER},
		{"Share", COLUMN_NUMBER},   {"Hottest method", COLUMN_NAME},
		{"Warnings", COLUMN_NOTE}};
	AUTO_VEC VEC(const struct process_profile *) launches = {0};
	vec_each(profile, &analysis->profile.processes)
		out_fail(page->out, vec_push(&launches, profile));
	vec_sort(&launches, compare_launches);
	page_heading(page, "Benchmark cases");
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(profile, &launches)
		case_row(page, analysis, *profile);
	table_end(page);
	page_paragraph(page, STYLE_FAINT, "The busiest follows. Choose another with --case RE.");
}
