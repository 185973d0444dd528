#include "parsers/input/text_file.h"

#include "parsers/input/walk.h"

#include <iconv.h>
#include <unistr.h>

enum {
	PIECE_BYTES = 16384,
	HEAD_BYTES = 64
};

struct text_request {
	const char *path, *encoding;
	size_t max_bytes;
	struct text *text;
	bool found; // an empty directory or archive has nothing to visit
};

// The encoding that a byte order mark states, or NULL.
static const char *marked_encoding(struct cursor head)
{
	return cursor_accept(&head, "\xef\xbb\xbf", 3)	 ? "UTF-8"
	       : cursor_accept(&head, "\xff\xfe\0\0", 4) ? "UTF-32LE"
	       : cursor_accept(&head, "\0\0\xfe\xff", 4) ? "UTF-32BE"
	       : cursor_accept(&head, "\xff\xfe", 2)	 ? "UTF-16LE"
	       : cursor_accept(&head, "\xfe\xff", 2)	 ? "UTF-16BE"
							 : NULL;
}

// Stops before the first byte that is not in the converter's encoding.
static void convert(iconv_t converter, struct stream *stream, size_t max_bytes, struct text *text)
{
	for (size_t used = 1; used && stream_offset(stream) <= max_bytes;) {
		struct cursor piece = stream_peek(stream, PIECE_BYTES);
		char buffer[PIECE_BYTES], *to = buffer, *from = (char *)piece.at;
		size_t left = cursor_left(&piece), room = sizeof(buffer);
		// With no input, iconv gives up a letter that it held back for an accent.
		iconv(converter, left ? &from : NULL, &left, &to, &room);
		text_add_bytes(text, buffer, sizeof(buffer) - room);
		used = (size_t)stream_skip(stream, cursor_left(&piece) - left);
	}
}

// The same for UTF-8, which iconv would take apart and put together again.
static void copy_utf8(struct stream *stream, size_t max_bytes, struct text *text)
{
	for (size_t used = 1; used && stream_offset(stream) <= max_bytes;) {
		struct cursor piece = stream_peek(stream, PIECE_BYTES);
		const uint8_t *bad =
			cursor_left(&piece) ? u8_check(piece.at, cursor_left(&piece)) : NULL;
		used = bad ? (size_t)(bad - piece.at) : cursor_left(&piece);
		text_add_bytes(text, piece.at, used);
		stream_skip(stream, used);
	}
}

static void tidy(struct text *text)
{
	const char *from = text_string(text), *end = from + text->size;
	while (starts_with(from, "\ufeff"))
		from += strlen("\ufeff");
	// DOS ends a file with Ctrl-Z, and a fixed-size buffer pads it with zeros.
	while (end > from && (end[-1] == '\x1a' || !end[-1]))
		end--;
	// What lies before the first carriage return is already in its place.
	size_t size = from == text->bytes
			      ? MIN((size_t)(strchrnul(from, '\r') - from), (size_t)(end - from))
			      : 0;
	for (from += size; from < end; from++) {
		if (*from != '\r')
			text->bytes[size++] = *from;
		else if (from[1] != '\n' && from[1] != '\r')
			text->bytes[size++] = '\n';
	}
	text_cut(text, size);
}

static struct clrtrace_error *no_single_file(const char *path)
{
	return error_new(CLRTRACE_ERROR_INPUT, "%s: is a directory or an archive", path);
}

static struct clrtrace_error *read_text(struct walk *walk, struct stream *stream, bool named)
{
	struct text_request *request = walk->context;
	const char *path = request->path, *marked = marked_encoding(stream_peek(stream, 4));
	if (!named)
		return no_single_file(path);
	request->found = true;
	const char *encoding = marked ? marked : request->encoding ? request->encoding : "UTF-8";
	iconv_t converter = iconv_open("UTF-8", encoding);
	if ((intptr_t)converter == -1)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s: the encoding '%s' is not known here; `iconv -l` lists the "
				 "names for --encoding",
				 path, encoding);
	struct text *text = request->text;
	if (same_text(encoding, "UTF-8"))
		copy_utf8(stream, request->max_bytes, text);
	else
		convert(converter, stream, request->max_bytes, text);
	iconv_close(converter);
	if (stream_offset(stream) > request->max_bytes)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: is larger than the limit of %zu MiB",
				 path, request->max_bytes >> 20);
	TRY(text_check(text));
	tidy(text);

	size_t sound = strlen(text_string(text));
	if (sound == text->size && stream_at_end(stream))
		return NULL;
	return error_new(CLRTRACE_ERROR_USAGE, "%s: line %zu: %s is not %s text. %s", path,
			 text_line_at(text, sound), sound < text->size ? "a zero byte" : "a byte",
			 encoding,
			 marked ? "The byte order mark states that, and overrides --encoding: save "
				  "the file again"
				: "Save the file as UTF-8, or name its encoding, as in --encoding "
				  "WINDOWS-1252 or --encoding UTF-16LE");
}

static struct clrtrace_error *refuse_damage(struct walk *walk, const struct clrtrace_error *reason)
{
	(void)walk;
	return error_new(reason->code, "%s", reason->message);
}

struct clrtrace_error *text_file_read(const char *path, const char *encoding, size_t max_bytes,
				      struct text *text)
{
	struct text_request request = {path, encoding, max_bytes, text, false};
	struct walk walk = {.visit = read_text, .damaged = refuse_damage, .context = &request};
	TRY(walk_path(&walk, path));
	return request.found ? NULL : no_single_file(path);
}

static struct clrtrace_error *look_for_brace(struct walk *walk, struct stream *stream, bool named)
{
	struct cursor head = stream_peek(stream, HEAD_BYTES);
	// Blanks, the bytes of every byte order mark, and the zeros of wide characters.
	while (cursor_left(&head) && strchr(" \t\r\n\xef\xbb\xbf\xfe\xff", *head.at))
		cursor_skip(&head, 1);
	*(bool *)walk->context = named && cursor_accept_text(&head, "{");
	return error_new(CLRTRACE_ERROR_INPUT, "the first member is enough");
}

struct clrtrace_error *text_file_is_json(const char *path, bool *is_json)
{
	*is_json = false;
	AUTO(file_close) struct file *regular = NULL;
	AUTO(clrtrace_error_free) struct clrtrace_error *error = file_open(path, &regular);
	struct walk walk = {.visit = look_for_brace, .damaged = refuse_damage, .context = is_json};
	if (!error && !same_text(path, "-"))
		error = walk_path(&walk, path);
	return error_is_fatal(error) ? TAKE(error) : NULL;
}
