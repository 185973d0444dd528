// Every finding. --strict, a batch's statuses and docs/findings.md (`make docs`) follow from this.
//
//	CODE(the code in JSON, enum finding_effect, what the manual says of it)
//	KIND(name, code, severity, message, {a remedy for each enum recorder}, further members)
//
// A remedy must be able to work. One alone serves every recorder, and `[RECORDER_CLRTRACE] = "..."`
// gives that one its own. Where the trace may show that a setting was already on, add
// `.instead = {{.with = RECORDED_LOADS, .remedies = {...}}}`. Where nothing helps, say so.
//
// Define either macro before including this file. remedies.h has the longer and the shared
// remedies.
#ifndef CODE
#define CODE(...)
#endif
#ifndef KIND
#define KIND(...)
#endif

// ---- What was recorded ----

CODE(no_samples, INCOMPLETE, "The trace has no CPU samples. Sequences may still be whole.")
KIND(NO_SAMPLES, no_samples, WARNING,
     "The trace has no CPU samples, so it cannot show where time went.", ADD_SAMPLES)

CODE(no_method_events, INCOMPLETE,
     "No method load was recorded. The runtime sends them only at level 5, and dotnet-trace's "
     "default is 4. With a rundown, only load and JIT times are missing, and the names of code "
     "that was freed before it: a warning if 1% of the samples fell there.")
KIND(NO_RUNTIME_EVENTS, no_method_events, WARNING,
     "The trace has no events of the .NET runtime, so it cannot name jitted code or show what was "
     "compiled.",
     ANY_EVENTS)
KIND(NO_LOADS_OF_FREED_CODE, no_method_events, WARNING,
     "No method load was recorded; the runtime sends them only at level 5. %s (%s) fell in code "
     "that the rundown does not list: it omits unloaded assemblies and collected dynamic methods.",
     ALL_EVENTS)
KIND(NO_LOADS_BUT_RUNDOWN, no_method_events, INFO,
     "No method load was recorded; the runtime sends them only at level 5. The rundown gives names "
     "and sequences, but no load or JIT times.",
     ALL_EVENTS)
KIND(NO_LOADS_BUT_JITDUMP, no_method_events, INFO,
     "No method load event was recorded. The jitdump gives names, sequences and load times, but no "
     "JIT times.",
     ALL_EVENTS)
KIND(NO_LOADS_BUT_NAMES, no_method_events, WARNING,
     "No method load was recorded; the runtime sends them only at level 5. Sequences may lack "
     "steps, and JIT times are unknown.",
     ALL_EVENTS)
KIND(NO_LOADS, no_method_events, WARNING,
     "No method load was recorded; the runtime sends them only at level 5. Jitted code cannot be "
     "named.",
     ALL_EVENTS)

CODE(no_rundown, INCOMPLETE,
     "The rundown is missing or cut. A warning if 1% of the samples fell in code that nothing else "
     "names.")
KIND(NO_RUNDOWN_COSTS_NAMES, no_rundown, WARNING,
     "The rundown is %s, and %s (%s) fell in code that nothing else names.", ADD_RUNDOWN)
KIND(NO_RUNDOWN, no_rundown, INFO,
     "The rundown is %s, so names rest on load events, maps and images alone.", ADD_RUNDOWN)

CODE(nameless_methods, INCOMPLETE,
     "Samples fell in methods whose events have a token but no name. They count as unresolved.")
KIND(NAMELESS_METHODS, nameless_methods, WARNING,
     "%s fell in methods whose events carry a token but no name.", ALL_EVENTS)

CODE(no_tiering_settings, NONE,
     "The runtime did not send its settings. That [proves "
     "nothing](reference/attribution.md#was-tiering-on). Only in JSON where no setting could have "
     "made it send them, and the tiers tell.")
KIND(NO_TIERING_SETTINGS, no_tiering_settings, INFO,
     "The runtime did not send its tiering settings, which proves nothing. What it compiled %s.",
     ADD_TIERING_SETTINGS)
KIND(SETTINGS_NEVER_SENT, no_tiering_settings, INFO,
     "This runtime sends no tiering settings at startup, and what it compiled does not show "
     "whether tiering was on.",
     LET_THE_TIERS_TELL)
KIND(SETTINGS_NOT_NEEDED, no_tiering_settings, INFO,
     "The runtime did not send its tiering settings, which proves nothing. What it compiled %s.",
     {"None is needed. .NET Core 3.1 and .NET 10 and later send no settings at startup, nor does "
      "any runtime with tiering off."},
     .json_only = true)

CODE(r2r_loads_not_traced, NONE,
     "No event tells when ReadyToRun methods were first used, so those steps have no load time.")
KIND(NO_ENTRY_POINTS, r2r_loads_not_traced, INFO,
     "No event tells when a ReadyToRun method was first used. Such a step is known from a rundown, "
     "a sampled frame or a later body, and has no load time.",
     ADD_ENTRY_POINTS)

CODE(bodies_unpaired, NONE,
     "[Bodies that share a name](reference/attribution.md#bodies-that-share-a-name) are listed "
     "apart, as nothing says which belong to one method.")
KIND(BODIES_UNPAIRED, bodies_unpaired, INFO,
     "Generic instantiations share a name, and so do the methods of an assembly that is loaded "
     "twice. Nothing says which of their bodies belong together, so %s, such as %s, may each be "
     "only a part of a method.",
     PAIR_BODIES)

CODE(started_late, NONE, "Recording began after the runtime did.")
KIND(STARTED_LATE, started_late, WARNING,
     "Recording began after the runtime had started. Code compiled earlier has no name, and shows "
     "as Unseen steps.",
     FROM_THE_START)
KIND(STARTED_LATE_BUT_RUNDOWN, started_late, INFO,
     "Recording began after the runtime had started. Earlier code is known from the rundown, "
     "without times.",
     FROM_THE_START)

CODE(ended_early, NONE,
     "perf sampled the process for more than 100 ms after the runtime's events had ended, and it "
     "was not exiting. Later code has no event.")
KIND(ENDED_EARLY, ended_early, WARNING,
     "perf went on sampling after the runtime's events had ended. No event names code that was "
     "compiled later, and sequences may lack their last steps.",
     {"Stop perf before dotnet-trace, or record with " RECORD ".",
      [RECORDER_CLRTRACE] = "No option changes that. `--to MS` leaves the later samples out."})

CODE(names_withheld, INCOMPLETE,
     "Samples fell where dynamic or collectible code lay at another time, and the trace cannot "
     "show "
     "[which body held the address](internals/inference.md#which-body-held-an-address). They have "
     "no name. A warning from 1% of the samples on.")
KIND(WITHHELD_WITHOUT_UNLOADS, names_withheld, WARNING,
     "%s (%s) have no name. Only the rundown shows dynamic or collectible code at their addresses, "
     "and without load and unload events, other code may have lain there before.",
     ALL_EVENTS)
KIND(WITHHELD_AT_GAP, names_withheld, WARNING,
     "%s (%s) have no name. Dynamic or collectible code lay at their addresses at another time, "
     "and "
     "the events that would show it being replaced may be lost.",
     {"Record again without the loss. Its own finding says how."})
KIND(WITHHELD_OUTSIDE_EVENTS, names_withheld, WARNING,
     "%s (%s) have no name. Dynamic or collectible code lay at their addresses while the runtime's "
     "events were recorded, but perf took them before or after that.",
     {"Record the runtime's events for as long as perf samples, and do not kill the program: its "
      "last events die with it."})
KIND(FEW_WITHHELD, names_withheld, INFO,
     "No name is given to %s (%s) where dynamic or collectible code lay at another time.",
     {"Only a trace with every load and unload can name them: level 5, from the program's start to "
      "its exit, without loss."})

CODE(no_mappings, NONE,
     "`perf script` text gives jitted frames as offsets into memory whose address it does not say.")
KIND(NO_MAPPINGS, no_mappings, WARNING,
     "%s gives jitted frames as offsets into /memfd:doublemapper, and not where that lay. They "
     "have no names.",
     {"Give the perf.data itself, or print it with `perf script --show-mmap-events` and add the "
      "perf map with `--with`."})

CODE(no_process_ids, INCOMPLETE, "Events or samples do not say which process they belong to.")
KIND(NO_PIDS_IN_LTTNG, no_process_ids, WARNING,
     "The LTTng events do not say which process sent them. They are all shown as process 0, and "
     "name no samples.",
     {"Before `lttng start`, run `lttng add-context --userspace --type=vpid --type=vtid "
      "--type=procname`."})
KIND(NO_PIDS_IN_SCRIPT, no_process_ids, WARNING,
     "%s has thread ids only, so some threads have no process.",
     {"Give the perf.data itself, or print it with `perf script -F +pid`."})

CODE(perf_unavailable, NONE, "`clrtrace record` could not use perf, and took EventPipe's samples.")
KIND(PERF_UNAVAILABLE, perf_unavailable, INFO,
     "perf could not be used (%s), so the samples are EventPipe's.",
     {"Fix that cause and record again. `record` needs perf 5.10 or later, and root or a "
      "kernel.perf_event_paranoid of 2 or less."})

CODE(costly_recording, NONE,
     "`clrtrace record` was given an option that [slows the "
     "program](reference/record.md#what-it-costs).")
KIND(COSTLY_RECORDING, costly_recording, INFO,
     "Recorded with %s, which slows the program more than the default does. The samples hold that "
     "cost too.",
     {"For times that are closer to those of an untraced run, record without it."})

// ---- The samples ----

CODE(tracing_samples, NONE,
     "Samples of [the recorder's own work](reference/attribution.md#the-recorders-own-work) are "
     "set apart.")
KIND(TRACING_SAMPLES, tracing_samples, INFO,
     "%s (%s) were the recorder's own work: a rundown, or EventPipe's sampler beside another. They "
     "are in no ranking, tree or diff.",
     {"Beside perf, leave out the provider " SAMPLER ". " RECORD " needs neither.",
      "Stop the kernel's session before the rundown, or run PerfView with `/NoRundown` and pass "
      "the DLLs with `--images`.",
      [RECORDER_CLRTRACE] = "The rest of the profile is not affected."})

CODE(safepoint_bias, NONE,
     "At least 25 of EventPipe's samples, and 10% of those that are not waiting, end in a GC poll "
     "or a native transition; or its samples give a cost per method. [Top frames are "
     "biased](reference/attribution.md#eventpipes-samples).")
KIND(SAFEPOINT_BIAS, safepoint_bias, WARNING,
     "%s of the samples that are not waiting end in a GC poll or a native transition, most in %s. "
     "EventPipe stops a thread only at such safe points, so top frames are biased: short methods "
     "lose their samples to these.",
     TRUE_SAMPLES)
KIND(SAFEPOINT_COSTS, safepoint_bias, WARNING,
     "EventPipe stops a thread only at a safe point, so self time is biased: a method's cost for "
     "an operation can hold code that ran before it, and miss its own.",
     TRUE_SAMPLES)
KIND(SAFEPOINT_OFFSETS, safepoint_bias, WARNING,
     "EventPipe stops a thread at a safe point before it takes a sample. These offsets are such "
     "points, often just after a call, and need not be the instructions or lines that took the "
     "time.",
     TRUE_SAMPLES)

CODE(stacks_cut, NONE,
     "Stacks end at the recorder's limit and lack their roots. Inclusive counts are too low.")
KIND(MANY_STACKS_CUT, stacks_cut, WARNING,
     "The stacks of %s (%s) end at the recorder's limit. They lack their roots, so the inclusive "
     "counts of outer methods are too low.",
     RAISE_DEPTH)
KIND(FEW_STACKS_CUT, stacks_cut, INFO,
     "The stacks of %s (%s) end at the recorder's limit, and lack their roots.", RAISE_DEPTH)

CODE(stacks_dropped, NONE,
     "Samples keep only their top frame, as their stack is missing or belongs to another sample.")
KIND(STACKS_DROPPED, stacks_dropped, INFO, "%s",
     {"Self samples are right; inclusive counts lack these. If they are many and events were lost, "
      "record with larger buffers."})

CODE(samples_repeated, NONE,
     "A merged ETL came with the files that it was made from. Each sample counts once.")
KIND(SAMPLES_REPEATED, samples_repeated, INFO,
     "Several files hold the same samples. Each sample is counted once, but other events are "
     "counted in every file.",
     {"Give either the merged file or the files that it was made from."})

CODE(stacks_not_unwound, NONE,
     "perf left the user frames out of its call chains, as with `--call-graph dwarf`. They are not "
     "read.")
KIND(STACKS_NOT_UNWOUND, stacks_not_unwound, WARNING,
     "%s was recorded with --call-graph dwarf or lbr, or with deferred call chains. Those stacks "
     "are not read, so inclusive counts miss callers in user code.",
     {"Record with `perf record -g`."})

CODE(iterations_lost, NONE,
     "With `--benchmark`: events were lost, or the trace ends, while a benchmark ran. Iterations "
     "whose start and stop may not belong together are left out.")
KIND(ITERATIONS_LOST, iterations_lost, WARNING,
     "The trace lacks events from while the benchmark ran, so iterations may be missing. The "
     "results rest on those that have a start and a stop with no loss between them: %s.",
     {"Record again without the loss. Its own finding says how."})

CODE(measured_samples_lost, NONE,
     "With `--benchmark`: more than 1% of the measured samples may be lost. The iterations in "
     "which "
     "that may have happened count for the time of an operation, but not for a method's.")
KIND(MEASURED_SAMPLES_LOST, measured_samples_lost, WARNING,
     "Samples may be lost in %s of %s. Each method's time for an operation rests on the others, "
     "and is unknown if there are none.",
     {"Record again without the loss. Its own finding says how."})

CODE(not_final_tier, NONE,
     "With `--benchmark`: 1% or more of the measured samples ran Tier0, instrumented or OSR code, "
     "or a precompiled body that the run later replaced. Waits and GC polls do not count.")
KIND(NOT_FINAL_TIER, not_final_tier, WARNING,
     "%s of the %s measured samples that were not waiting ran code that was not yet at its final "
     "tier, most in %s at %s.",
     {"Warm up for longer, with BenchmarkDotNet's `--warmupCount` or "
      "`--iterationTime`. A method must be called 30 times to leave Tier0. To "
      "measure without tiers, set `DOTNET_TieredCompilation=0`."})

// ---- Start-up. Only `startup` raises these ----

CODE(jitted_incomplete, NONE,
     "`startup` may lack methods that were jitted. Its counts are lower bounds.")
KIND(JITTED_WITHOUT_LOADS, jitted_incomplete, WARNING, "Jitted methods may be missing: %s.",
     ALL_EVENTS)
KIND(JITTED_BEFORE_START, jitted_incomplete, WARNING, "Jitted methods may be missing: %s.",
     FROM_THE_START)
KIND(JITTED_LOST, jitted_incomplete, WARNING, "Jitted methods may be missing: %s.",
     {"Record all of the runtime's events without loss, and let the program exit by itself."})

CODE(startup_end_unsure, NONE,
     "The trace may lack the first use of a method that `--until` matches.")
KIND(STARTUP_MAY_END_LATE, startup_end_unsure, WARNING,
     "The trace does not show the first use of every method, so one that --until matches may have "
     "run earlier.",
     {"Give `--to MS` instead, or record with " RECORD "."})

CODE(causes_unknown, NONE,
     "`startup` cannot tell why some methods were jitted. The `detail` of each says what is "
     "missing.")
KIND(CAUSES_UNKNOWN, causes_unknown, INFO, "The cause is unknown for %s (%s).",
     {"Where a detail asks for a module's file, pass the files that ran with `--images`. Where the "
      "trace lacks something, record with " RECORD_WITH("--startup") "."})

CODE(no_jit_callers, NONE, "The JIT's events have no stacks, so `startup` names no callers.")
KIND(NO_JIT_CALLERS, no_jit_callers, INFO,
     "The JIT's events have no stacks, so it is unknown who called each method.",
     {"On Linux, record with " RECORD_WITH("--startup") ". Elsewhere, record with " DOTNET_TRACE
							"."})

CODE(jit_cost_is_wall_time, NONE, "`startup` has no true samples, and ranks by wall time.")
KIND(JIT_COST_IS_WALL_TIME, jit_cost_is_wall_time, INFO,
     "There are no true CPU samples, so costs are wall time, which a busy machine stretches.",
     TRUE_SAMPLES)

// ---- Images and symbols ----

CODE(image_missing, INCOMPLETE,
     "Sampled addresses have no name, and these ReadyToRun files were not found.")
KIND(IMAGE_MISSING, image_missing, WARNING,
     "Some addresses have no name, and these images of precompiled code were not found:%s.",
     THE_FILES_THAT_RAN)
KIND(CALLER_IMAGE_MISSING, image_missing, INFO,
     "Some callers have no name, and these images of precompiled code were not found:%s.",
     THE_FILES_THAT_RAN)

CODE(image_mismatch, INCOMPLETE,
     "Sampled addresses have no name, and only another build of these ReadyToRun files was found.")
KIND(IMAGE_MISMATCH, image_mismatch, WARNING,
     "Some addresses have no name, and only other builds of these images of precompiled code were "
     "found:%s.",
     THE_FILES_THAT_RAN)
KIND(CALLER_IMAGE_MISMATCH, image_mismatch, INFO,
     "Some callers have no name, and only other builds of these images of precompiled code were "
     "found:%s.",
     THE_FILES_THAT_RAN)

CODE(image_damaged, NONE, "An image is cut or corrupt. It costs only its own names.")
KIND(IMAGE_DAMAGED, image_damaged, WARNING,
     "These images of precompiled code could not be read:%s.", THE_FILES_THAT_RAN)

CODE(image_unplaced, NONE,
     "The right assembly is here, but the trace shows too little to tell where it was loaded, or "
     "it was compiled again.")
KIND(IMAGE_UNPLACED, image_unplaced, INFO,
     "Some addresses have no name. The trace shows too little of these images to tell where they "
     "were loaded, or that they are the builds that ran:%s.",
     PLACE_IMAGES)

CODE(image_untested, NONE, "An image in use has a newer ReadyToRun version than those tested.")
KIND(IMAGE_UNTESTED, image_untested, WARNING,
     "%s has ReadyToRun version %d, and the newest that was tested is %d. If the layout has "
     "changed, "
     "names from it may be missing or wrong. It gives no source lines.",
     {"Use a newer clrtrace. `--no-images` shows what the runtime's events name by themselves."})

CODE(image_unverified, NONE, "The trace cannot show that an image in use is the build that ran.")
KIND(IMAGE_BY_NAME_ONLY, image_unverified, WARNING,
     "The trace has no identity for these images and too few stacks to test them, so they match "
     "only by name and size:%s.",
     IDENTIFY_IMAGES)
KIND(IMAGE_BY_IL_ONLY, image_unverified, WARNING,
     "These images have the right IL, but the trace has too few stacks to test that they were "
     "compiled to the code that ran:%s.",
     TEST_IMAGES)
KIND(IMAGE_BY_VOTE_ONLY, image_unverified, WARNING,
     "The trace has no identity for these images, so they match only by the fit of its return "
     "addresses:%s.",
     IDENTIFY_IMAGES)

CODE(single_file_missing, NONE,
     "Samples fell in a single-file executable that was not read. It holds native and precompiled "
     "code, so their area is `unknown`.")
KIND(SINGLE_FILE_MISSING, single_file_missing, WARNING,
     "%s (%s) fell in the single-file executable %s. Without that file its native code cannot be "
     "told from its precompiled code, so they count as unknown.",
     {"Pass that executable with `--images`."})
KIND(NATIVEAOT_UNVERIFIED, image_unverified, WARNING,
     "A nettrace has no build id for a NativeAOT program, so %s matches only by the fit of its "
     "return addresses. A build in which only names have changed would fit too.",
     {"If it is the build that ran, say so with `--images PROGRAM`: the file, and not its folder."})

CODE(nativeaot_unnamed, INCOMPLETE,
     "Samples fell in a [NativeAOT](reference/formats/perf.md#nativeaot) program whose symbols "
     "were "
     "not found.")
KIND(NATIVEAOT_UNNAMED, nativeaot_unnamed, WARNING,
     "This is a NativeAOT program: no event can name its code, but only its symbols. Without them "
     "%s (%s) have no name.",
     {"Give the program that ran and the debug file that `dotnet publish` wrote for it: `--images "
      "PROGRAM --images PROGRAM.dbg`.",
      "Give the PDB that `dotnet publish` wrote for the program, with `--images`."})
KIND(NATIVEAOT_ON_WINDOWS, nativeaot_unnamed, WARNING,
     "This is a NativeAOT program: no event can name its code, and on Windows its symbols are not "
     "read for EventPipe's samples. %s (%s) have no name.",
     {"Record with `PerfView run APP`, and give the program's PDB with `--images`."})

CODE(symbols_missing, NONE, "Native code has samples, and no symbols were found for it.")
KIND(SYMBOLS_MISSING, symbols_missing, INFO,
     "Some samples have only their file's name, as there are no symbols for it:%s.",
     {"Give the files that ran and their debug files with `--images`. dotnet-symbol fetches the "
      "runtime's, such as libcoreclr.so.dbg."})

CODE(symbols_mismatch, NONE,
     "Native code has samples, and only another build's symbols were found.")
KIND(SYMBOLS_MISMATCH, symbols_mismatch, INFO, "%s",
     {"Give the files that ran, or their debug files, with `--images`."})
KIND(NATIVEAOT_REFUSED, symbols_mismatch, WARNING, "%s was not used: %s.",
     {"Give the build that ran with `--images PROGRAM`: the file, and not its folder."})

CODE(pdb_missing, NONE,
     "Native or NGEN code has samples and no PDB; or `annotate` has no portable PDB for source "
     "lines.")
KIND(NGEN_PDB_MISSING, pdb_missing, WARNING,
     "Samples in NGEN code have only their module's name, as there is no PDB for it:%s.",
     {"Zip the trace with PerfView, which makes NGEN PDBs, or give them with `--images` or "
      "`--symbol-server`."})
KIND(NGEN_PDB_UNKNOWN, pdb_missing, WARNING,
     "Samples in NGEN code have only their module's name, as there is no PDB for it:%s.",
     MERGE_FOR_PDBS)
KIND(NATIVE_PDB_MISSING, pdb_missing, INFO,
     "Samples in native code have only their module's name, as there is no PDB for it:%s.",
     {"Give the PDBs with `--images`, or fetch them with `--symbol-server`."})
KIND(NATIVE_PDB_UNKNOWN, pdb_missing, INFO,
     "Samples in native code have only their module's name, as there is no PDB for it:%s.",
     MERGE_FOR_PDBS)
KIND(PORTABLE_PDB_MISSING, pdb_missing, WARNING, "No source lines for %s: %s.", PORTABLE_PDB)

CODE(pdb_mismatch, NONE, "Only another build's PDB was found.")
KIND(PDB_MISMATCH, pdb_mismatch, WARNING,
     "A PDB for %s was not used: %s. The trace needs GUID %s, age %" PRIu32 ".",
     {"Give the PDB of the build that ran, with `--images` or `--symbol-server`."})
KIND(PORTABLE_PDB_MISMATCH, pdb_mismatch, WARNING, "No source lines for %s: %s.", PORTABLE_PDB)

CODE(symbol_server_failed, NONE,
     "`--symbol-server` gave an error or a wrong file, or its files could not be kept.")
KIND(DOWNLOAD_FAILED, symbol_server_failed, WARNING, "Fetching %s (%s) failed: %s.",
     {"Try again, or name the file with `--images`."})
KIND(DOWNLOAD_NOT_KEPT, symbol_server_failed, WARNING, "Fetched files were used, but not kept: %s.",
     {"Set XDG_CACHE_HOME to a folder that can be written."})

CODE(symbol_server_unreachable, NONE, "`--symbol-server` did not answer.")
KIND(SERVER_UNREACHABLE, symbol_server_unreachable, WARNING, "The symbol server was not used: %s.",
     {"Check the address, the network and that libcurl is installed, or name a folder of the files "
      "with `--images`."})

CODE(no_il_map, NONE, "`annotate` has no IL offsets for a version.")
KIND(NO_R2R_IL_MAP, no_il_map, WARNING,
     "The ReadyToRun code of %s has no IL offsets, and so no source lines: %s.", IMAGE_FOR_IL_MAPS)
KIND(NO_NGEN_IL_MAP, no_il_map, WARNING,
     "The NGEN code of %s has no IL offsets, and so no source lines: the trace has no map for it.",
     {"The maps in NGEN images are not read. With `COMPlus_ZapDisable=1` the code is jitted."})
KIND(NO_JIT_IL_MAP, no_il_map, WARNING,
     "The %s code of %s has no IL offsets, and so no source lines: the trace has no map for it.",
     ADD_IL_MAPS)

CODE(no_code, NONE, "`--asm` lacks the bytes of a version, and gives only its offsets.")
KIND(NO_JITDUMP, no_code, WARNING,
     "The %s code of %s has no listing: the recording holds no jitted code.",
     {"On Linux, record with " RECORD_WITH("--code") ".",
      [RECORDER_ETW] = "An ETL cannot hold it. From .NET 7 on, `DOTNET_JitDisasm=METHOD` makes the "
		       "JIT print its own listing."})
KIND(NOT_IN_JITDUMP, no_code, WARNING,
     "The %s code of %s has no listing: the jitdump has no whole record with its address, size, "
     "name and time.",
     {"A jitdump lacks what was freed before it began, or compiled after it ended. Record the "
      "whole run, with " RECORD_WITH("--code") "."})
KIND(NO_R2R_CODE, no_code, WARNING,
     "The ReadyToRun code of %s has no listing: no image is shown to hold that body.",
     {"Pass `--images` with the very image that the process ran."})
KIND(UNVERIFIED_CODE, no_code, WARNING,
     "The ReadyToRun code of %s has no listing: its image may be another compilation than the one "
     "that ran.",
     {"Record for longer and with stacks, or with a rundown."})
KIND(NO_ELF_CODE, no_code, WARNING,
     "%s has no listing: no ELF file is shown to be the one that ran.",
     {"Pass `--images` with that very file. A debug file holds no code."})
KIND(CODE_NOT_READ, no_code, WARNING, "%s has no listing.",
     {"The code of NGEN images, native Windows files, the kernel and most stubs is not read."})
KIND(CODE_UNREADABLE, no_code, WARNING, "The %s code of %s has no listing: %s.",
     {"If a library cannot be loaded, install it. Otherwise no setting helps."})

CODE(address_reused, NONE, "A perf map, which has no times, gives one address to several methods.")
KIND(ADDRESS_REUSED, address_reused, WARNING,
     "An address recurs in the perf map, which has no times. %zu compiled bodies share theirs with "
     "another, and samples there are left unnamed.",
     {"Record with " RECORD
      ". Or give the run's jit-PID.dump with `--with`: it has times, `DOTNET_PerfMapEnabled=1` "
      "writes it beside the map, and perf needs `-k 1`.",
      [RECORDER_COLLECT_LINUX] = "Load events have times: record with " COLLECT_LINUX "."})

CODE(file_ignored, NONE, "A side file of the recording could not be used.")
KIND(SIDE_FILE_IGNORED, file_ignored, WARNING, "%s was left out: %s.",
     {"Keep the perf-PID.map and jit-PID.dump of a run beside its trace, under those names."})
KIND(SIDE_FILE_FOREIGN, file_ignored, WARNING,
     "A jitdump or a perf map was left out: it lists none of the code that the trace has events "
     "for.",
     {"Give the files of the same run."})
KIND(SIDE_FILES_NOT_SAMPLED, file_ignored, INFO,
     "Left out, as perf saw neither their process nor their image: %s, such as %s.",
     {"Nothing is missing: perfcollect also gathers what earlier runs left in /tmp."})
KIND(IMAGE_MAP_IGNORED, file_ignored, WARNING, "%s was left out: %s.",
     {"Give the image itself, with `--images`."})
KIND(PERF_DATA_IGNORED, file_ignored, WARNING,
     "%s was left out: it is not the recording that %s shows.",
     {"Unpack it, and give it by itself."})
KIND(JITDUMP_BROKE_OFF, file_ignored, INFO,
     "%s was left out: it breaks off before its first method.",
     {"On .NET 10, also set `DOTNET_PerfMapStubGranularity=4`."})

CODE(clocks_differ, NONE, "The samples are not on the runtime's clock.")
KIND(CLOCKS_DIFFER, clocks_differ, WARNING,
     "%s is not on the runtime's clock, so samples near the load or unload of code can be "
     "misplaced.",
     {"Record with a current perfcollect."})

CODE(attachments_skipped, NONE, "An archive holds more images and symbol files than are kept.")
KIND(ATTACHMENTS_SKIPPED, attachments_skipped, WARNING,
     "The archive is past the limit on images and symbol files, so some were not used.",
     {"Unpack it, and name the folder with `--images`."})

// ---- Loss. Each message is made of the counters of findings/loss.h ----

CODE(events_lost, LOSS, "The recorder dropped events, buffers or records.")
KIND(EVENTS_LOST, events_lost, WARNING, "%s", LARGER_BUFFERS)

CODE(truncated, LOSS, "A file, or the archive around it, ends early.")
KIND(TRUNCATED, truncated, WARNING, "%s All that came before the cut is reported.", END_THE_FILE)

CODE(damaged, LOSS,
     "Parts of a file could not be read, or refer to something that was never defined.")
KIND(DAMAGED, damaged, WARNING, "%s",
     {"Copy the file again in binary mode and compare checksums, or record "
      "again."})

CODE(stored_symbols_unused, LOSS,
     "An archive's [stored symbols](reference/stored-symbols.md#the-format) are damaged, too large "
     "or of a later version. Its events and samples are whole.")
KIND(STORED_SYMBOLS_UNUSED, stored_symbols_unused, WARNING,
     "The archive's stored symbols were not used: %s. Precompiled and native code is named only "
     "from files that are found here.",
     {"Pass the files that the process ran with `--images`. If the archive was damaged on its way, "
      "copy it again."})

#undef CODE
#undef KIND
