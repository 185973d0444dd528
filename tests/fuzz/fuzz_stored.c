// What users keep in files: a report, which is then compared with itself, a start-up, or
// expectations.
#include "commands/diff/diff.h"
#include "commands/report/report.h"
#include "commands/startup/startup.h"
#include "commands/verify/verify.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

static struct clrtrace_error *compare(const char *path, bool benchmark)
{
	SCOPED(run_list_deinit) run_list read = {0};
	TRY(report_file_read_all(path, NULL, &(struct selection_options){.benchmark = benchmark},
				 &read));
	const struct run *run = read.items[0], *runs[] = {run, run, run};
	SCOPED(diff_deinit) struct diff diff = {0};
	TRY(diff_init(&diff, (struct run_set){runs, 1}, (struct run_set){runs, COUNT_OF(runs)},
		      &(struct diff_options){.threshold = DIFF_DEFAULT_THRESHOLD}));
	AUTO(out_close) struct out *out = fuzz_out();
	write_diff_json(out, &diff, SIZE_MAX);
	struct page page = page_begin(out, benchmark);
	write_diff_page(&page, &diff, SIZE_MAX);
	page_end(&page);
	return out_commit(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(file_close) struct file *file = fuzz_file("input", bytes, size);
	char path[64];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file->fd);
	fuzz_passed(compare(path, size % 2));
	SCOPED(startup_run_deinit) struct startup_run startup = {0};
	fuzz_passed(startup_run_from_file(&startup, path, NULL, &(struct selection_options){0}));
	SCOPED(check_list_deinit) check_list checks = {0};
	fuzz_passed(expect_file_read(path, NULL, &checks));
	return 0;
}
