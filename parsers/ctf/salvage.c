#include "parsers/ctf/job.h"

#include "base/limits.h"

// A crash may first have used up a limit of time.
enum {
	FAILURES_PER_CRASH = 10
};

static void count_failure(const struct ctf_job *job, unsigned *failures)
{
	if (job->end != CTF_JOB_DONE)
		*failures += job->end == CTF_JOB_CRASHED ? FAILURES_PER_CRASH : 1;
}

// A job without packets can fail only on the metadata.
static struct clrtrace_error *check_metadata(const struct ctf_reader *reader,
					     const struct ctf_trace *trace, unsigned *failures)
{
	struct ctf_job job;
	TRY(ctf_job_run(reader, trace, NULL, 0, &job));
	count_failure(&job, failures);
	if (job.end == CTF_JOB_DONE)
		return NULL;
	return error_new(CLRTRACE_ERROR_INPUT, "%s: libbabeltrace2 cannot read this metadata: %s",
			 trace->metadata_name, job.cause);
}

struct clrtrace_error *ctf_salvage(const struct ctf_reader *reader, const struct ctf_trace *trace,
				   unsigned *failures)
{
	const struct ctf_packet *packets = trace->packets.items;
	size_t done = 0, count = trace->packets.count;
	size_t window = count; // narrowed while a bad packet is sought
	bool metadata_good = false;
	while (done < count && *failures < LIMIT_CTF_FAILURES) {
		struct ctf_job job;
		TRY(ctf_job_run(reader, trace, packets + done, MIN(window, count - done), &job));
		count_failure(&job, failures);
		if (job.end != CTF_JOB_DONE && !job.reached && !metadata_good)
			TRY(check_metadata(reader, trace, failures));
		metadata_good = true;

		if (job.end == CTF_JOB_DONE) {
			done += job.taken;
			window = MIN(count, window * 2);
		} else if (!job.reached && job.taken > 1) {
			// The library looks at every header first, and does not say which is bad.
			window = job.taken / 2;
		} else {
			const struct ctf_packet *bad = job.reached ? job.reached : packets + done;
			facts_loss(reader->facts, LOSS_BAD_BLOCK, 1, bad->stream->name, bad->offset,
				   "libbabeltrace2 cannot decode all of this packet: %s",
				   job.cause);
			facts_gap(reader->facts, gap_in_all(GAP_EVENTS, bad->time));
			done = (size_t)(bad - packets) + 1;
			window = count;
		}
	}
	for (size_t i = done; i < count; i++)
		facts_gap(reader->facts, gap_in_all(GAP_EVENTS, packets[i].time));
	if (done < count)
		facts_loss(reader->facts, LOSS_BAD_BLOCK, count - done, packets[done].stream->name,
			   packets[done].offset,
			   "the packets from here on were not tried: the limit of %d failures of "
			   "libbabeltrace2 is reached",
			   LIMIT_CTF_FAILURES);
	return NULL;
}
