#include "parsers/perf/script.h"

#include "parsers/perf/scan.h"

enum {
	NS_DIGITS = 9,
	ADDRESS_FIELD_WIDTH = 17, // perf prints " %16x"
	PERIOD_FIELD_WIDTH = 11,  // " %10u"
	NARROWEST_ID_FIELD = 5,	  // " %5d", or in later versions
	WIDEST_ID_FIELD = 8,	  // " %7d"
	TIME_FIELD_WIDTH = 14,	  // " %5u.%06u:"
	COMMAND_BYTES = 15,	  // where the kernel cuts a thread's name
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

static bool is_made_of(struct cursor word, const char *letters)
{
	size_t size = cursor_left(&word);
	for (size_t i = 0; i < size; i++) {
		if (!word.at[i] || !strchr(letters, word.at[i]))
			return false;
	}
	return size;
}

// The processor, the flags of `-F +misc` and the date and time of `-F +tod`, each if it is there.
static void skip_to_time(struct cursor *rest)
{
	struct cursor next = *rest;
	if (is_processor(scan_word(&next)))
		*rest = next;
	next = *rest;
	if (is_made_of(scan_word(&next), "KUHGgMESp"))
		*rest = next;
	next = *rest;
	struct cursor date = scan_word(&next);
	if (is_made_of(date, "0123456789-") && memchr(date.at, '-', cursor_left(&date)) &&
	    is_made_of(scan_word(&next), "0123456789:."))
		*rest = next;
}

static void parse_event(struct cursor rest, struct script_heading *heading)
{
	heading->details = rest;
	heading->event = cursor_over(NULL, 0, 0);
	struct cursor word = scan_word(&rest), number = word;
	uint64_t period = heading->period = 0;
	if (scan_decimal(&number, &period) && !cursor_left(&number)) {
		// Without an event, only its width tells a period from an address.
		ptrdiff_t width = rest.at - heading->details.at;
		if (width >= PERIOD_FIELD_WIDTH && width < ADDRESS_FIELD_WIDTH) {
			heading->period = period;
			heading->details = rest;
		}
		word = scan_word(&rest);
	} else {
		period = 0;
	}
	if (scan_suffix(&word, ":") && cursor_left(&word)) {
		heading->period = period;
		heading->event = word;
		heading->details = rest;
	}
}

// How well a reading of a line fits what perf prints.
enum heading_fit {
	FIT_NONE,
	FIT_NARROW_TIME,
	FIT_NO_TIME,
	FIT_TIME,
};

// Without a time, only its width tells a thread's id from a period or an address.
static bool fits_without_time(const struct script_heading *heading, ptrdiff_t id_width)
{
	// Without call chains, an empty command still has its "%16s".
	if (!cursor_left(&heading->command) && id_width > COMMAND_BYTES + 1 + NARROWEST_ID_FIELD &&
	    (cursor_left(&heading->event) || script_is_side_band(heading) ||
	     (cursor_left(&heading->details) > 1 && is_blank(heading->details.at[1]))))
		id_width -= COMMAND_BYTES + 1;
	if (heading->at.pid == PID_UNKNOWN &&
	    (id_width < NARROWEST_ID_FIELD || id_width > WIDEST_ID_FIELD))
		return false;
	struct cursor command = heading->command, details = scan_trimmed(heading->details);
	// As in "# data size : 31256" of `--header`.
	if (cursor_accept_text(&command, "# ") && scan_suffix(&command, " :"))
		return false;
	struct script_frame frame;
	return cursor_left(&heading->event) || !cursor_left(&details) ||
	       script_is_side_band(heading) || script_parse_lone_frame(heading, &frame);
}

// Reads what follows the command, if `rest` starts with the ids.
static enum heading_fit parse_fields(struct cursor rest, struct script_heading *heading)
{
	const uint8_t *start = rest.at;
	if (!parse_ids(scan_word(&rest), &heading->at))
		return FIT_NONE;
	ptrdiff_t id_width = rest.at - start;
	skip_to_time(&rest);
	struct cursor after = rest, time = scan_word(&after);
	heading->at.time_ns = 0;
	heading->timed = parse_time(time, &heading->at.time_ns);
	parse_event(heading->timed ? after : rest, heading);
	if (heading->timed)
		return after.at - rest.at >= TIME_FIELD_WIDTH ? FIT_TIME : FIT_NARROW_TIME;
	return cursor_left(&heading->command) <= COMMAND_BYTES &&
			       fits_without_time(heading, id_width)
		       ? FIT_NO_TIME
		       : FIT_NONE;
}

// A command can hold anything, even what looks like the fields after it. But it is short, so of the
// readings that fit best, the last one within its length is right.
bool script_parse_heading(struct cursor line, struct script_heading *heading)
{
	if (!cursor_left(&line) || *line.at == '\t')
		return false;
	enum heading_fit best = FIT_NONE;
	struct cursor words = line;
	scan_blanks(&words);
	for (struct cursor rest = line; cursor_left(&rest); scan_word(&rest)) {
		struct script_heading tried = {
			.command = scan_trimmed(before(words, MAX(words.at, rest.at)))};
		if (cursor_left(&tried.command) > COMMAND_BYTES && (best || *line.at == '#'))
			break;
		enum heading_fit fit = parse_fields(rest, &tried);
		if (fit && fit >= best) {
			best = fit;
			*heading = tried;
		}
	}
	return best;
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
	struct script_heading heading;
	return cursor_left(&rest) && (*line->at != '#' || script_parse_heading(*line, &heading));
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
		// "word 12345 word:" alone could be any text.
		bool by_event = cursor_left(&heading.event) && (heading.timed || heading.period);
		if (by_event || script_is_side_band(&heading) ||
		    script_parse_lone_frame(&heading, &frame) ||
		    (!cursor_left(&details) && cursor_accept_text(&next, "\t")))
			return true;
	}
	return false;
}
