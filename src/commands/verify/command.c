#include "commands/request.h"
#include "commands/verify/verify.h"

static struct clrtrace_error *add_check(check_list *checks, enum check_kind kind,
					const char *method)
{
	TRY(vec_push(checks, (struct check){.kind = kind, .min_share = FINAL_TIER_DEFAULT_SHARE}));
	return method ? method_pattern_compile("--method", method, &vec_last(checks)->method)
		      : NULL;
}

// Those that the options ask for.
static struct clrtrace_error *add_option_checks(const struct invocation *invocation,
						check_list *checks)
{
	static const char *const need_method[] = {"sequence", "max-size", "inlines"};
	const char *method = option_text(invocation, "method");
	for (size_t i = 0; !method && i < COUNT_OF(need_method); i++) {
		if (option_given(invocation, need_method[i]))
			return error_new(CLRTRACE_ERROR_USAGE, "--%s needs --method",
					 need_method[i]);
	}
	const char *sequence = option_text(invocation, "sequence");
	if (sequence) {
		TRY(add_check(checks, CHECK_SEQUENCE, method));
		TRY(tier_pattern_compile("--sequence", sequence, &vec_last(checks)->sequence));
	}
	if (option_given(invocation, "max-size")) {
		TRY(add_check(checks, CHECK_SIZE, method));
		TRY(option_uint(invocation, "max-size", UINT32_MAX, &vec_last(checks)->max_size));
	}
	AUTO_VEC text_list inlinees = {0};
	TRY(option_list(invocation, "inlines", &inlinees));
	vec_each(inlinee, &inlinees) {
		if (!**inlinee)
			return error_new(CLRTRACE_ERROR_USAGE, "--inlines needs a pattern");
		TRY(add_check(checks, CHECK_INLINES, method));
		TRY(method_pattern_compile("--inlines", *inlinee, &vec_last(checks)->inlinee));
	}
	bool implied =
		(option_given(invocation, "benchmark") || option_given(invocation, "case")) &&
		!checks->count && !option_given(invocation, "expect");
	if (implied || option_given(invocation, "final-tier"))
		TRY(add_check(checks, CHECK_FINAL_TIER, method));
	if (method && !checks->count)
		return error_new(
			CLRTRACE_ERROR_USAGE,
			"--method needs --sequence, --final-tier, --max-size or --inlines");
	return NULL;
}

static struct clrtrace_error *gather_checks(const struct invocation *invocation, check_list *checks)
{
	TRY(add_option_checks(invocation, checks));
	AUTO_VEC text_list files = {0};
	TRY(option_list(invocation, "expect", &files));
	vec_each(file, &files) {
		if (same_text(*file, "-") && same_text(invocation->operands.items[0], "-"))
			return error_new(CLRTRACE_ERROR_USAGE,
					 "the trace and --expect cannot both come from stdin");
		TRY(expect_file_read(*file, option_text(invocation, "encoding"), checks));
	}
	if (!checks->count)
		return error_new(
			CLRTRACE_ERROR_USAGE,
			"nothing to verify: give --method and --sequence, --final-tier, or "
			"--expect");
	return NULL;
}

static struct clrtrace_error *run(struct invocation *invocation)
{
	SCOPED(check_list_deinit) check_list checks = {0};
	TRY(gather_checks(invocation, &checks));
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	// Here --method belongs to a check, and must not hide methods from the others.
	pattern_free(TAKE(request.selection.method));

	check_list_prepare(&checks, &request.load);
	TRY(request_open(&request));
	SCOPED(verification_deinit) struct verification verification = {0};
	TRY(verify(request.analysis, &checks, &verification));

	if (invocation->format == FORMAT_JSON) {
		write_verify_json(request.out, request.analysis, &verification);
	} else if (invocation->format == FORMAT_JUNIT) {
		write_verify_junit(request.out, request.analysis, &verification,
				   request_top(&request, MATCHES_KEPT));
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, request.out);
		write_verify_page(&page, request.analysis, &verification,
				  request_top(&request, MATCHES_KEPT));
		request_warn_of_losses(&request);
	}
	if (verification.verdict != PROOF_PROVED)
		invocation->status = verification.verdict == PROOF_REFUTED ? EXIT_CHECK_FAILED
									   : EXIT_CANNOT_TELL;
	return out_commit(request.out);
}

static const struct cli_option options[] = {
	{.name = "method", .value = "RE", .help = "the methods that must all hold"},
	{.name = "sequence", .value = "PATTERN", .help = "the tiers that they went through"},
	{.name = "final-tier", .help = "99% of the samples must be in code at its final tier"},
	{.name = "max-size", .value = "BYTES", .help = "the largest size of their last version"},
	{.name = "inlines",
	 .value = "RE",
	 .help = "a method that their last version must inline",
	 .arity = ARITY_REPEATS},
	{.name = "expect",
	 .value = "FILE",
	 .help = "a JSON file of checks",
	 .arity = ARITY_REPEATS},
	{0},
};

const struct command verify_command = {
	.name = "verify",
	.operands = "TRACE",
	.summary = "prove or refute rejit sequences and other expectations",
	.description =
		"PATTERN must match a method's whole sequence. It is tier names, apart by spaces,\n"
		"commas or \"->\", with ? * + | ( ) and . as in a regular expression.\n"
		"The exit status is 0 if proved, 1 if refuted and 4 if the trace cannot tell.\n"
		"\n"
		"  clrtrace verify a.nettrace --method 'Grove\\.Pick$' --sequence 'Tier0 .* "
		"Tier1'\n"
		"  clrtrace verify a.zip --method 'Grove\\.Pick$' --max-size 200 --inlines Weigh\n"
		"  clrtrace verify a.nettrace --benchmark --final-tier\n"
		"  clrtrace verify a.nettrace --expect expect.json\n",
	.min_operands = 1,
	.max_operands = 1,
	.shared = SHARED_ALL | SHARED_ENCODING,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN | FORMAT_JUNIT,
	.options = options,
	.run = run,
};
