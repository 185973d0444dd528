#include "commands/annotate/annotate.h"
#include "commands/annotate/assembly.h"
#include "commands/doctor/doctor.h"
#include "commands/events/events.h"
#include "commands/export/export.h"
#include "commands/rejit/rejit.h"
#include "commands/report/output.h"
#include "commands/report/overview.h"
#include "commands/report/report.h"
#include "commands/startup/causes.h"
#include "profile/sampled_code.h"
#include "render/trace_json.h"
#include "render/trace_text.h"
#include "symbolize/source/sources.h"
#include "tests/fuzz/fuzz.h"

#include <archive.h>
#include <archive_entry.h>

enum {
	ROWS_SHOWN = 20,
	TAR_BYTES_PER_FILE = 2048,
};

static struct clrtrace_error *write_event(void *out, const struct event *event, int64_t start_ns)
{
	write_event_line(out, event, start_ns, NULL);
	return NULL;
}

static struct clrtrace_error *write_report(struct out *out, const struct analysis *analysis,
					   bool markdown)
{
	SCOPED(rejit_summaries_deinit) rejit_summary_list summaries = {0};
	TRY(rejit_summaries_init(&summaries, analysis));
	write_rejit_json(out, analysis, summaries.items, SIZE_MAX);
	struct page page = page_begin(out, markdown);
	write_report_page(&page, analysis, ROWS_SHOWN);
	write_rejit_page(&page, analysis, summaries.items, ROWS_SHOWN);
	vec_each(process, &analysis->profile.processes)
		fuzz_touch(abilities_of(analysis, process).all[0].answer.reason);
	page_end(&page);
	return NULL;
}

static struct clrtrace_error *write_html(struct out *out, struct analysis *analysis)
{
	struct request request = {.analysis = analysis,
				  .out = out,
				  .top = SIZE_MAX,
				  .load.symbolize.no_images = true};
	return write_overview(&request, "report");
}

static struct clrtrace_error *write_export(struct out *out, const struct analysis *analysis,
					   const struct export_format *format)
{
	if (!analysis->trace->counter || !analysis->trace->counter->samples)
		return NULL;
	SCOPED(sample_export_deinit) struct sample_export export = {0};
	TRY(sample_export_init(&export, analysis, format, true));
	return export.tracks.count ? format->write(out, &export) : NULL;
}

static struct clrtrace_error *write_startup(struct out *out, struct analysis *analysis)
{
	SCOPED(startup_deinit) struct startup startup = {.sliced = true};
	TRY(startup_init(&startup, analysis, NULL));
	write_startup_json(out, &startup, SIZE_MAX);
	write_startup_html(out, &startup, SIZE_MAX);
	struct page page = page_begin(out, false);
	write_startup_page(&page, &startup, ROWS_SHOWN);
	page_end(&page);
	return NULL;
}

static const struct symbolize_options no_images = {.no_images = true};

static struct clrtrace_error *write_json(struct out *out, struct analysis *analysis)
{
	TRY(analysis_read_code(analysis, &no_images, CODE_FINGERPRINTS));
	TRY(analysis_include_tracing(analysis));
	write_report_json(out, analysis, SIZE_MAX, NULL);
	return NULL;
}

static struct clrtrace_error *write_annotation(struct out *out, struct analysis *analysis)
{
	AUTO(sources_destroy) struct sources *sources = NULL;
	TRY(sources_create(analysis->trace, &no_images, &sources));
	AUTO(callees_destroy) struct callees *callees = NULL;
	TRY(callees_create(analysis->trace, &no_images, sources, &callees));
	SCOPED(annotation_deinit) struct annotation annotation = {0};
	TRY(annotation_init(&annotation, analysis, SIZE_MAX, sources));
	TRY(annotation_add_assembly(&annotation, analysis, sources, callees));
	write_annotate_json(out, analysis, &annotation);
	struct page page = page_begin(out, false);
	write_annotate_page(&page, analysis, &annotation);
	page_end(&page);
	return NULL;
}

// One view for each input keeps the runs short.
static struct clrtrace_error *write_view(struct out *out, struct analysis *analysis, size_t view)
{
	static const struct export_format *const formats_written[] = {
		&speedscope_export, &folded_export,   &pprof_export,
		&firefox_export,    &chromium_export, NULL};
	for (const struct export_format *const *format = formats_written; *format; format++) {
		if (!view--)
			return write_export(out, analysis, *format);
	}
	if (!view--)
		return write_annotation(out, analysis);
	TRY(analysis_find_warm_up(analysis));
	if (!view--)
		return write_startup(out, analysis);
	if (!view--)
		return write_json(out, analysis);
	return view ? write_report(out, analysis, view % 2) : write_html(out, analysis);
}

void fuzz_report(struct trace *trace, size_t variant)
{
	struct selection_options options = {.benchmark = variant % 3 == 0};
	AUTO(analysis_destroy) struct analysis *analysis = NULL;
	if (!fuzz_passed(analysis_create(trace, &options, &analysis)))
		return;
	vec_each(process, &analysis->profile.processes) {
		uint64_t self = 0;
		vec_each(row, &process->methods) {
			FUZZ_REQUIRE(row->self.samples <= row->inclusive &&
				     row->inclusive <= process->total);
			self += row->self.samples;
		}
		FUZZ_REQUIRE(self == process->named);
		FUZZ_REQUIRE(process->total == self + process->unresolved + process->no_stack);
	}
	AUTO(out_close) struct out *out = fuzz_out();
	fuzz_passed(write_view(out, analysis, variant % 11));
	FUZZ_REQUIRE(fuzz_passed(out_commit(out)));
}

static void read_recording(struct cursor memory, size_t variant)
{
	AUTO(out_close) struct out *out = fuzz_out();
	// Readers take other paths when events are listed.
	struct load_options options = {
		.input = {.path = "input", .memory = &memory},
		.facts = {.il_maps = true,
			  .code = true,
			  .list = variant % 2 ? write_event : NULL,
			  .list_context = out},
		.symbolize = no_images,
	};
	if (variant % 5)
		load_with_jit_causes(&options);
	struct trace *trace = NULL;
	if (fuzz_passed(trace_load(&options, &trace)))
		fuzz_report(trace, variant);
}

void fuzz_recording(const uint8_t *bytes, size_t size)
{
	read_recording(cursor_over(bytes, size, 0), size);
}

static void add_member(struct archive *tar, const char *name, struct cursor content)
{
	struct archive_entry *entry = archive_entry_new();
	archive_entry_set_pathname(entry, name);
	archive_entry_set_filetype(entry, AE_IFREG);
	archive_entry_set_size(entry, (la_int64_t)cursor_left(&content));
	FUZZ_REQUIRE(archive_write_header(tar, entry) == ARCHIVE_OK);
	FUZZ_REQUIRE(archive_write_data(tar, content.at, cursor_left(&content)) >= 0);
	archive_entry_free(entry);
}

struct cursor fuzz_next_part(struct cursor *rest)
{
	size_t left = cursor_left(rest);
	const uint8_t *end =
		left ? memmem(rest->at, left, FUZZ_NEXT_FILE, strlen(FUZZ_NEXT_FILE)) : NULL;
	struct cursor part = cursor_take(rest, end ? (size_t)(end - rest->at) : left);
	cursor_skip(rest, end ? strlen(FUZZ_NEXT_FILE) : 0);
	return part;
}

void fuzz_folder(const char *const *names, size_t count, const uint8_t *bytes, size_t size)
{
	size_t room = size + (count + 1) * TAR_BYTES_PER_FILE, used = 0;
	AUTO(free) uint8_t *packed = malloc(room);
	struct archive *tar = archive_write_new();
	FUZZ_REQUIRE(packed && tar && archive_write_set_format_ustar(tar) == ARCHIVE_OK &&
		     archive_write_set_bytes_per_block(tar, 0) == ARCHIVE_OK &&
		     archive_write_open_memory(tar, packed, room, &used) == ARCHIVE_OK);
	struct cursor rest = cursor_over(bytes, size, 0);
	for (size_t i = 0; i < count && cursor_left(&rest); i++) {
		struct cursor content = fuzz_next_part(&rest);
		if (cursor_left(&content))
			add_member(tar, names[i], content);
	}
	FUZZ_REQUIRE(archive_write_free(tar) == ARCHIVE_OK);
	read_recording(cursor_over(packed, used, 0), size);
}
