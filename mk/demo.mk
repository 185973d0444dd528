# A tour of the main job, on the project's own samples.

SHOW = @show() { printf '\n$$ clrtrace %s\n' "$$*"; $(TOOL) "$$@"; }; show
NO_RUNDOWN := samples/precompiled/no-rundown.nettrace.gz
SERIES := samples/regression/runs

.PHONY: demo
demo: all ## run report, rejit, verify, annotate, startup, trend and diff on the samples
	$(SHOW) report samples/tiers.nettrace.gz --top 8
	$(SHOW) rejit samples/tiers.nettrace.gz --method Orchard.Press
	$(SHOW) verify samples/tiers.nettrace.gz --expect samples/expect.json
	$(SHOW) annotate samples/assembly/loom.zip --method Loom.Weave --asm
	@printf '\nA ReadyToRun program traced without a rundown: first alone, then with its images.\n'
	$(SHOW) report $(NO_RUNDOWN) --top 5 --no-images
	$(SHOW) report $(NO_RUNDOWN) --top 5 --images samples/precompiled/images/linux-x64
	@printf '\nA ReadyToRun program that is jitted all the same, for each reason that there is.\n'
	$(SHOW) startup samples/startup/planted.nettrace.gz --images samples/startup/images --module '^P' --top 1
	@printf '\nTen runs of a benchmark: where it became slower, in which method, and by which instruction.\n'
	$(SHOW) trend $(SERIES)
	$(SHOW) diff --base $(SERIES)/0[456].* --compare $(SERIES)/0[789].* --top 4 --asm
