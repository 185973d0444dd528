#include "parsers/format.h"

extern const struct format nettrace_format, etl_format, compound_format, ctf_format, record_format,
	attachment_format, perf_format;

// perf is last: its text is the hardest to recognize, and its end looks at what the others found.
const struct format *const formats[FORMAT_COUNT] = {
	&nettrace_format, &etl_format,	      &compound_format, &ctf_format,
	&record_format,	  &attachment_format, &perf_format,
};

const struct format *format_of(struct stream *stream)
{
	struct cursor head = stream_peek(stream, FORMAT_HEAD_BYTES);
	for (size_t i = 0; i < FORMAT_COUNT && cursor_left(&head); i++) {
		if (formats[i]->recognizes(head, stream->name))
			return formats[i];
	}
	return NULL;
}

const struct format *format_of_empty(struct stream *stream)
{
	struct cursor head = stream_peek(stream, FORMAT_HEAD_BYTES);
	return !cursor_left(&head) && perf_format.recognizes(head, stream->name) ? &perf_format
										 : NULL;
}
