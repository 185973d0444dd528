#include "parsers/etl/record.h"

// A thread moves between processors, so a gap of one processor is a gap of all threads.
static void emit(const struct etl_gaps *gaps, int64_t from_ns, int64_t until_ns)
{
	facts_gap(gaps->facts,
		  gap_in_all(GAP_EVENTS | GAP_SYSTEM_SAMPLES, (struct span){from_ns, until_ns}));
}

void etl_gaps_deinit(struct etl_gaps *gaps)
{
	vec_free(&gaps->processors);
}

struct clrtrace_error *etl_gaps_add(struct etl_gaps *gaps, const struct buffers *buffers,
				    const struct buffer *buffer, struct span times)
{
	gaps->damages += buffer->damaged;
	// The first buffer holds the file's header, and is no processor's.
	if (!buffer->offset || times.from_ns > times.until_ns)
		return NULL;
	while (gaps->processors.count <= buffer->processor)
		TRY(vec_push(&gaps->processors, (struct processor_progress){.last_ns = TIME_DAWN}));
	struct processor_progress *processor = &gaps->processors.items[buffer->processor];
	uint64_t damages = buffers->damages + gaps->damages - buffer->damaged;
	// A flag is set as a buffer is written out, so the loss may also follow its last record.
	if (buffer->flagged)
		emit(gaps, processor->last_ns, times.until_ns);
	else if (processor->flagged || processor->damages != damages)
		emit(gaps, processor->last_ns, times.from_ns);
	*processor = (struct processor_progress){MAX(processor->last_ns, times.until_ns), damages,
						 buffer->flagged};
	return NULL;
}

void etl_gaps_finish(const struct etl_gaps *gaps, const struct buffers *buffers)
{
	const struct file_header *header = buffers->header;
	bool flagged = buffers->after_lost_events || buffers->after_lost_buffers;
	if ((header->events_lost || header->buffers_lost) && !flagged)
		emit(gaps, TIME_DAWN, TIME_NEVER);
	bool cut = buffers->cut || buffers->count < header->buffers_written;
	vec_each(processor, &gaps->processors) {
		if (processor->last_ns != TIME_DAWN &&
		    ((cut && !buffers->damages) || buffers->cut || processor->flagged ||
		     processor->damages != buffers->damages + gaps->damages))
			emit(gaps, processor->last_ns, TIME_NEVER);
	}
}
