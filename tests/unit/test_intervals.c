// The facts of start-up, from facts to the model.
#include "model/build.h"
#include "model/link.h"
#include "model/startup.h"
#include "tests/unit/unit.h"

enum {
	PID = 7
};

static struct facts *new_facts(bool startup)
{
	struct facts *facts = NULL;
	assert_null(facts_create("input", &(struct facts_options){.startup = startup}, &facts));
	return facts;
}

static struct trace *linked(struct facts *facts)
{
	static const struct format_traits format = {.name = "nettrace"};
	facts_part(facts, &(struct part_fact){.name = "input", .format = &format, .end_ns = 1000});
	struct trace *trace = NULL;
	assert_null(facts_link(facts, NULL, &trace));
	assert_null(trace_seal(trace));
	facts_destroy(facts);
	return trace;
}

static void type_load(struct facts *facts, int64_t time_ns, uint64_t tid, uint64_t id, bool stop)
{
	facts_interval(facts, &(struct interval_fact){.at = {time_ns, PID, tid},
						      .kind = INTERVAL_TYPE_LOAD,
						      .stop = stop,
						      .id = id});
}

static void starts_pair_within_their_thread_unless_events_were_lost(void **state)
{
	(void)state;
	struct facts *facts = new_facts(true);
	type_load(facts, 40, 1, 1, true); // before its start in the file
	type_load(facts, 10, 1, 1, false);
	type_load(facts, 15, 1, 2, false); // it throws
	type_load(facts, 20, 1, 3, false);
	type_load(facts, 30, 1, 3, true);
	type_load(facts, 50, 1, 4, false);
	type_load(facts, 60, 2, 4, true);
	type_load(facts, 70, 2, 5, false);
	type_load(facts, 90, 2, 5, true);
	facts_gap(facts, (struct gap_fact){GAP_EVENTS, {12, 80}, PID, 2});
	AUTO(trace_destroy) struct trace *trace = linked(facts);

	const struct span expected[] = {{20, 30}, {10, 40}, {TIME_UNKNOWN, 60}, {TIME_UNKNOWN, 90}};
	const struct process *process = trace->processes.items[0];
	assert_int_equal(process->intervals.count, COUNT_OF(expected));
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_memory_equal(&process->intervals.items[i].span, &expected[i],
				    sizeof(*expected));
}

static void load(struct facts *facts, int64_t time_ns, uint64_t id, const char *name)
{
	facts_code(facts, &(struct code_fact){.at = {time_ns, PID, 1},
					      .tier = TIER_0,
					      .method_id = id,
					      .start = id * 0x100,
					      .size = 0x100,
					      .name = {"T", name, "void  ()"}});
}

// Main's last instruction calls Work, which has no precompiled code.
static struct trace *main_calls_work(bool startup)
{
	struct facts *facts = new_facts(startup);
	load(facts, 10, 1, "Main");
	facts_interval(facts, &(struct interval_fact){.at = {15, PID, 1}, .stop = true, .id = 2});
	struct origin began = {20, PID, 1};
	facts_compile_began(facts, began, 2, 10);
	facts_event_stack(facts, began, facts_stack(facts, "\0\2\0\0", 1, 4));
	load(facts, 30, 2, "Work");
	return linked(facts);
}

static void a_compilation_has_its_caller_and_its_missed_lookup(void **state)
{
	(void)state;
	for (size_t startup = 0; startup <= 1; startup++) {
		AUTO(trace_destroy) struct trace *trace = main_calls_work(startup);
		const struct process *process = trace->processes.items[0];
		const struct version *work = process->methods.items[1]->versions;
		SCOPED(stack_reader_deinit)
		struct stack_reader reader = stack_reader_of(trace->stacks);
		AUTO_VEC caller_list callers = {0};
		assert_null(version_callers(trace, process, work, &reader, &callers));
		assert_int_equal(work->details->lookup_missed, startup);
		assert_int_equal(process->intervals.count, startup);
		assert_int_equal(callers.count, startup);
		vec_each(caller, &callers)
			assert_int_equal(*caller, process->methods.items[0]->versions->location);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(starts_pair_within_their_thread_unless_events_were_lost),
		cmocka_unit_test(a_compilation_has_its_caller_and_its_missed_lookup),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
