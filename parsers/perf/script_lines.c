#include "parsers/perf/script.h"

#include "parsers/perf/scan.h"

enum {
	NS_DIGITS = 9,
	ADDRESS_FIELD_WIDTH = 17, // perf prints " %16x"
	LINES_TRIED = 4,	  // perf's warnings can come first
};

// From the start of `whole` up to `end`.
static struct cursor before(struct cursor whole, const uint8_t *end)
{
	return cursor_take(&whole, (size_t)(end - whole.at));
}

static bool parse_time(struct cursor word, int64_t *time_ns)
{
	uint64_t seconds, fraction;
	if (!scan_decimal(&word, &seconds) || !cursor_accept_text(&word, "."))
		return false;
	const uint8_t *start = word.at;
	if (!scan_decimal(&word, &fraction) || !cursor_is_text(word, ":") ||
	    word.at - start > NS_DIGITS || seconds >= TIME_MAX / 1000000000)
		return false;
	for (ptrdiff_t digits = word.at - start; digits < NS_DIGITS; digits++)
		fraction *= 10;
	*time_ns = (int64_t)(seconds * 1000000000 + fraction);
	return true;
}

// A task that has nearly exited has the id -1.
static bool scan_id(struct cursor *c, uint32_t *id)
{
	uint64_t number = PID_UNKNOWN;
	if (!cursor_accept_text(c, "-1") && (!scan_decimal(c, &number) || number > INT32_MAX))
		return false;
	*id = (uint32_t)number;
	return true;
}

static bool parse_ids(struct cursor word, struct origin *at)
{
	uint32_t tid;
	at->pid = PID_UNKNOWN;
	if (!scan_id(&word, &tid))
		return false;
	if (cursor_accept_text(&word, "/")) {
		at->pid = tid;
		if (!scan_id(&word, &tid))
			return false;
	}
	at->tid = tid == PID_UNKNOWN ? TID_UNKNOWN : tid;
	return !cursor_left(&word);
}

static bool is_processor(struct cursor word)
{
	uint32_t number;
	return cursor_accept_text(&word, "[") && scan_id(&word, &number) &&
	       cursor_is_text(word, "]");
}

static void parse_event(struct cursor rest, struct script_heading *heading)
{
	heading->details = rest;
	heading->event = cursor_over(NULL, 0, 0);
	struct cursor word = scan_word(&rest), number = word;
	if (scan_decimal(&number, &heading->period) && !cursor_left(&number))
		word = scan_word(&rest);
	else
		heading->period = 0;
	if (scan_suffix(&word, ":") && cursor_left(&word)) {
		heading->event = word;
		heading->details = rest;
	} else {
		heading->period = 0;
	}
}

// A command can hold blanks and digits, so the heading is found from its time backwards.
bool script_parse_heading(struct cursor line, struct script_heading *heading)
{
	if (!cursor_left(&line) || *line.at == '\t')
		return false;
	struct cursor rest = line, ids = cursor_over(NULL, 0, 0);
	for (struct cursor word; word = scan_word(&rest), cursor_left(&word);) {
		if (parse_time(word, &heading->at.time_ns) && parse_ids(ids, &heading->at)) {
			heading->command = scan_trimmed(before(line, ids.at));
			parse_event(rest, heading);
			return true;
		}
		if (!is_processor(word))
			ids = word;
	}
	return false;
}

// The group in parentheses that ends the text, if a blank comes before it and it looks like a
// file. With `-F -dso`, a symbol's own parameters come last.
static struct cursor split_file(struct cursor *text)
{
	size_t size = cursor_left(text), depth = 0;
	for (size_t i = size; i-- > 0 && text->end[-1] == ')';) {
		depth += text->at[i] == ')';
		if (text->at[i] != '(' || --depth)
			continue;
		if (i && !is_blank(text->at[i - 1]))
			break;
		struct cursor file = cursor_slice(text, i + 1, size - i - 2);
		*text = scan_trimmed(cursor_slice(text, 0, i));
		return file;
	}
	return cursor_over(NULL, 0, 0);
}

static uint64_t split_offset(struct cursor *symbol)
{
	const uint8_t *plus = memrchr(symbol->at, '+', cursor_left(symbol));
	if (!plus)
		return OFFSET_NONE;
	struct cursor rest = cursor_from(symbol, (size_t)(plus - symbol->at));
	uint64_t offset;
	if (!cursor_accept_text(&rest, "+0x") || !scan_hex(&rest, &offset) || cursor_left(&rest))
		return OFFSET_NONE;
	*symbol = before(*symbol, plus);
	return offset;
}

bool script_parse_frame(struct cursor line, struct script_frame *frame)
{
	struct cursor address = scan_word(&line);
	if (!scan_hex(&address, &frame->address) || cursor_left(&address))
		return false;
	frame->symbol = scan_trimmed(line);
	frame->file = split_file(&frame->symbol);
	frame->inlined = cursor_is_text(frame->file, "inlined");
	frame->offset = split_offset(&frame->symbol);
	if (cursor_is_text(frame->symbol, "[unknown]"))
		frame->symbol = cursor_over(NULL, 0, 0);
	return true;
}

// A tracepoint's own fields come first, and can hold numbers too.
bool script_parse_lone_frame(const struct script_heading *heading, struct script_frame *frame)
{
	for (struct cursor rest = heading->details; cursor_left(&rest);) {
		struct cursor field = rest;
		scan_word(&rest);
		if (rest.at - field.at >= ADDRESS_FIELD_WIDTH && script_parse_frame(field, frame))
			return true;
	}
	return script_parse_frame(heading->details, frame) && cursor_left(&frame->file);
}

bool script_is_side_band(const struct script_heading *heading)
{
	struct cursor name = cursor_left(&heading->event) ? heading->event : heading->details;
	scan_blanks(&name);
	return cursor_accept_text(&name, "PERF_RECORD_");
}

// "PERF_RECORD_MMAP2 PID/TID: [0xSTART(0xSIZE) @ OFFSET ...]: r-xp PATH"
bool script_parse_mmap(const struct script_heading *heading, struct perf_mapping *mmap,
		       struct cursor *path)
{
	struct cursor c = heading->details, name = scan_word(&c), ids = scan_word(&c);
	if (!cursor_accept_text(&name, "PERF_RECORD_MMAP") || !scan_id(&ids, &mmap->pid) ||
	    !cursor_accept_text(&c, " [") || !scan_hex(&c, &mmap->start) ||
	    !cursor_accept_text(&c, "(") || !scan_hex(&c, &mmap->size) ||
	    !cursor_accept_text(&c, ") @ ") || !scan_hex(&c, &mmap->file_offset))
		return false;
	const uint8_t *end = memmem(c.at, cursor_left(&c), "]: ", 3);
	if (!end)
		return false;
	cursor_skip(&c, (size_t)(end - c.at) + 2);
	struct cursor protection = scan_word(&c);
	*path = scan_trimmed(c);
	mmap->size = MIN(mmap->size, UINT64_MAX - mmap->start);
	if (mmap->pid == PID_UNKNOWN)
		mmap->pid = PID_KERNEL;
	return mmap->size && memchr(protection.at, 'x', cursor_left(&protection));
}

bool script_line_matters(struct cursor *line)
{
	cursor_accept_text(line, "\xef\xbb\xbf");
	struct cursor rest = *line;
	scan_blanks(&rest);
	return cursor_left(&rest) && *line->at != '#';
}

bool script_recognizes(struct cursor head)
{
	struct cursor banner = head, line;
	if (memchr(head.at, 0, cursor_left(&head)))
		return false;
	if (cursor_accept_text(&banner, "# ========\n# captured on"))
		return true;
	for (unsigned tried = 0; tried < LINES_TRIED && scan_line(&head, &line);) {
		if (!script_line_matters(&line))
			continue;
		tried++;
		struct script_heading heading;
		struct script_frame frame;
		if (!script_parse_heading(line, &heading))
			continue;
		struct cursor details = scan_trimmed(heading.details), next = head;
		if (cursor_left(&heading.event) || script_is_side_band(&heading) ||
		    script_parse_lone_frame(&heading, &frame) ||
		    (!cursor_left(&details) && cursor_accept_text(&next, "\t")))
			return true;
	}
	return false;
}
