#include "parsers/input/text_file.h"

#include "os/file.h"

#include <errno.h>
#include <iconv.h>
#include <zlib.h>

static void gzip_close(gzFile *file)
{
	if (*file)
		gzclose(*file);
}

// Stops once it has more than `max_bytes`. zlib passes on what is not gzip as it is.
static struct clrtrace_error *read_bytes(const char *path, size_t max_bytes, struct text *bytes)
{
	AUTO(file_close) struct file *source = NULL;
	TRY(file_open_sequential(path, &source));
	SCOPED(gzip_close) gzFile file = gzdopen(source->fd, "rb");
	TRY_ALLOC(file);
	source->fd = -1; // zlib closes it
	char buffer[16384];
	int got = 0, code = Z_OK;
	while (bytes->size <= max_bytes && (got = gzread(file, buffer, sizeof(buffer))) > 0) {
		text_add_bytes(bytes, buffer, (size_t)got);
		TRY(text_check(bytes));
		TRY(interrupt_check());
	}
	gzerror(file, &code);
	if (code == Z_MEM_ERROR)
		return error_no_memory();
	if (code == Z_ERRNO)
		return error_errno(CLRTRACE_ERROR_INPUT, "%s", path);
	if (code != Z_OK)
		return error_new(CLRTRACE_ERROR_INPUT, "%s: the gzip data is cut or damaged", path);
	return NULL;
}

// By the byte order mark, or by the zeros in a first character that is ASCII. NULL is UTF-8.
static const char *encoding_of(const struct text *bytes)
{
	const uint8_t *b = (const uint8_t *)bytes->bytes;
	if (bytes->size < 2)
		return NULL;
	bool little = (b[0] == 0xff && b[1] == 0xfe) || (b[0] && !b[1]);
	if (bytes->size >= 4 && little && !b[2] && !b[3])
		return "UTF-32LE";
	if (bytes->size >= 4 && !b[0] && !b[1])
		return "UTF-32BE";
	if (little)
		return "UTF-16LE";
	if ((b[0] == 0xfe && b[1] == 0xff) || !b[0])
		return "UTF-16BE";
	return utf8_valid(bytes->bytes, strlen(bytes->bytes)) ? NULL : "WINDOWS-1252";
}

static struct clrtrace_error *convert(const char *path, const char *encoding,
				      const struct text *bytes, struct text *text)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	TRY_ALLOC((intptr_t)converter != -1 || errno != ENOMEM);
	if ((intptr_t)converter == -1)
		return error_new(CLRTRACE_ERROR_INPUT, "%s: cannot read %s here; save it as UTF-8",
				 path, encoding);
	char *from = bytes->bytes;
	size_t left = bytes->size;
	for (bool stuck = false; left && !stuck;) {
		char buffer[4096], *to = buffer;
		size_t room = sizeof(buffer);
		stuck = iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno != E2BIG;
		text_add_bytes(text, buffer, sizeof(buffer) - room);
	}
	iconv_close(converter);
	if (left)
		return error_at(CLRTRACE_ERROR_INPUT, path, bytes->size - left,
				"this is not text in UTF-8 or %s", encoding);
	return text_check(text);
}

static void tidy(struct text *text)
{
	const char *from = text_string(text), *end = from + text->size;
	while (starts_with(from, "\ufeff"))
		from += strlen("\ufeff");
	// DOS ends a file with Ctrl-Z, and a fixed-size buffer pads it with zeros.
	while (end > from && (end[-1] == '\x1a' || !end[-1]))
		end--;
	size_t size = 0;
	for (; from < end; from++) {
		if (*from != '\r')
			text->bytes[size++] = *from;
		else if (from[1] != '\n' && from[1] != '\r')
			text->bytes[size++] = '\n';
	}
	text_cut(text, size);
}

struct clrtrace_error *text_file_read(const char *path, size_t max_bytes, struct text *text)
{
	SCOPED(text_deinit) struct text bytes = {0};
	TRY(read_bytes(path, max_bytes, &bytes));
	if (bytes.size > max_bytes)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: is larger than the limit of %zu MiB",
				 path, max_bytes >> 20);
	const char *encoding = encoding_of(&bytes);
	if (encoding) {
		TRY(convert(path, encoding, &bytes, text));
	} else {
		*text = bytes;
		bytes = (struct text){0};
	}
	tidy(text);
	return NULL;
}

struct clrtrace_error *text_file_first_character(const char *path, char *first)
{
	*first = 0;
	AUTO(file_close) struct file *regular = NULL;
	SCOPED(text_deinit) struct text head = {0};
	AUTO(clrtrace_error_free) struct clrtrace_error *error = file_open(path, &regular);
	if (!error && !same_text(path, "-"))
		error = read_bytes(path, 0, &head);
	for (size_t i = 0; i < MIN(head.size, 64); i++) {
		// Blanks, the bytes of every byte order mark, and the zeros of wide characters.
		if (!strchr(" \t\r\n\xef\xbb\xbf\xfe\xff", head.bytes[i])) {
			*first = (char)((uint8_t)head.bytes[i] < 0x80 ? head.bytes[i] : 0);
			break;
		}
	}
	return error_is_fatal(error) ? TAKE(error) : NULL;
}
