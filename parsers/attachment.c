// Images and symbol files that come inside a trace's archive. They are kept for the resolvers,
// which find those on disk by themselves.
#include "base/limits.h"
#include "base/text.h"
#include "parsers/format.h"
#include "parsers/record/manifest.h"

static bool recognizes(struct cursor head, const char *name)
{
	if (ends_with_nocase(name, RECORD_SYMBOLS_NAME))
		return true;
	static const char *const magics[] = {"MZ", "\177ELF", "BSJB", "Microsoft C/C++ MSF 7.00"};
	for (size_t i = 0; i < COUNT_OF(magics); i++) {
		if (cursor_accept(&head, magics[i], strlen(magics[i])))
			return true;
	}
	return false;
}

static struct clrtrace_error *keep(struct reading *reading, struct stream *stream)
{
	if (stream->path)
		return NULL;
	if (!reading->state)
		reading->state = calloc(1, sizeof(size_t));
	size_t *count = reading->state;
	TRY_ALLOC(count);
	if (++*count <= LIMIT_ATTACHMENTS) {
		struct file *file;
		TRY(stream_keep(stream, &file));
		facts_attachment(reading->facts, file);
	} else if (*count == LIMIT_ATTACHMENTS + 1) {
		facts_raise(reading->facts, FINDING(ATTACHMENTS_SKIPPED));
	}
	return facts_check(reading->facts);
}

const struct format attachment_format = {
	.recognizes = recognizes,
	.read = keep,
	.destroy = free,
	.side_file = true,
};
