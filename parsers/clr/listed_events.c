// The runtime's events that give no fact, and are decoded only to be listed: those of the garbage
// collector, of allocations, of contention and of exceptions.
#include "parsers/clr/layouts.h"

// clang-format off
#define SINCE(version, name, type) {name, CLR_##type, version, true}
#define FIELD(name, type) SINCE(0, name, type)
#define INSTANCE(version) SINCE(version, "ClrInstanceID", U16)
#define GENERATION(version, number) \
	SINCE(version, "GenerationSize" #number, U64), SINCE(version, "TotalPromotedSize" #number, U64)
#define EVENT(id, name, ...) \
	{CLR_PROVIDER_RUNTIME, id, name, (const struct clr_field[]){__VA_ARGS__, {0}}, \
	 .use = CLR_FOR_LISTING, .keeps_payload = true}
#define NO_FIELDS {0}
#define SAMPLED_ALLOCATION \
	FIELD("Address", POINTER), FIELD("TypeID", POINTER), FIELD("ObjectCountForTypeSample", U32), \
	FIELD("TotalSizeForTypeSample", U64), INSTANCE(0)
#define HANDLER \
	FIELD("EntryEIP", HEX64), FIELD("MethodID", HEX64), FIELD("MethodName", STRING), INSTANCE(0)

const struct clr_event_type clr_listed_types[] = {
	EVENT(1, "GCStart", FIELD("Count", U32), SINCE(1, "Depth", U32), FIELD("Reason", U32),
	      SINCE(1, "Type", U32), INSTANCE(1), SINCE(2, "ClientSequenceNumber", U64)),
	EVENT(2, "GCEnd", FIELD("Count", U32), FIELD("Depth", U32), INSTANCE(1)),
	EVENT(3, "GCRestartEEEnd", INSTANCE(1)),
	EVENT(4, "GCHeapStats", GENERATION(0, 0), GENERATION(0, 1), GENERATION(0, 2), GENERATION(0, 3),
	      FIELD("FinalizationPromotedSize", U64), FIELD("FinalizationPromotedCount", U64),
	      FIELD("PinnedObjectCount", U32), FIELD("SinkBlockCount", U32),
	      FIELD("GCHandleCount", U32), INSTANCE(1), GENERATION(2, 4)),
	EVENT(5, "GCCreateSegment", FIELD("Address", HEX64), FIELD("Size", U64), FIELD("Type", U32),
	      INSTANCE(1)),
	EVENT(6, "GCFreeSegment", FIELD("Address", HEX64), INSTANCE(1)),
	EVENT(7, "GCRestartEEBegin", INSTANCE(1)),
	EVENT(8, "GCSuspendEEEnd", INSTANCE(1)),
	EVENT(9, "GCSuspendEEBegin", FIELD("Reason", U32), FIELD("Count", U32), INSTANCE(1)),
	EVENT(11, "GCCreateConcurrentThread", INSTANCE(1)),
	EVENT(12, "GCTerminateConcurrentThread", INSTANCE(1)),
	EVENT(13, "GCFinalizersEnd", FIELD("Count", U32), INSTANCE(1)),
	EVENT(14, "GCFinalizersBegin", INSTANCE(1)),
	EVENT(29, "FinalizeObject", FIELD("TypeID", POINTER), FIELD("ObjectID", POINTER), INSTANCE(0)),
	EVENT(30, "SetGCHandle", FIELD("HandleID", POINTER), FIELD("ObjectID", POINTER),
	      FIELD("Kind", U32), FIELD("Generation", U32), FIELD("AppDomainID", HEX64), INSTANCE(0)),
	EVENT(31, "DestroyGCHandle", FIELD("HandleID", POINTER), INSTANCE(0)),
	EVENT(33, "PinObjectAtGCTime", FIELD("HandleID", POINTER), FIELD("ObjectID", POINTER),
	      FIELD("ObjectSize", U64), FIELD("TypeName", STRING), INSTANCE(0)),
	EVENT(35, "GCTriggered", FIELD("Reason", U32), INSTANCE(0)),
	EVENT(39, "GCDynamicEvent", FIELD("Name", STRING), FIELD("DataSize", COUNT),
	      FIELD("Data", BYTES), INSTANCE(0)),
	EVENT(200, "IncreaseMemoryPressure", FIELD("BytesAllocated", U64), INSTANCE(0)),
	EVENT(201, "DecreaseMemoryPressure", FIELD("BytesFreed", U64), INSTANCE(0)),
	EVENT(202, "GCMarkWithType", FIELD("HeapNum", U32), INSTANCE(0), FIELD("Type", U32),
	      FIELD("Bytes", U64)),
	// Earlier versions of these three have other layouts, which were never published.
	EVENT(203, "GCJoin", SINCE(2, "Heap", U32), SINCE(2, "JoinTime", U32),
	      SINCE(2, "JoinType", U32), INSTANCE(2), SINCE(2, "JoinID", U32)),
	EVENT(204, "GCPerHeapHistory", INSTANCE(3), SINCE(3, "FreeListAllocated", SIZE),
	      SINCE(3, "FreeListRejected", SIZE), SINCE(3, "EndOfSegAllocated", SIZE),
	      SINCE(3, "CondemnedAllocated", SIZE), SINCE(3, "PinnedAllocated", SIZE),
	      SINCE(3, "PinnedAllocatedAdvance", SIZE), SINCE(3, "RunningFreeListEfficiency", U32),
	      SINCE(3, "CondemnReasons0", HEX32), SINCE(3, "CondemnReasons1", HEX32),
	      SINCE(3, "CompactMechanisms", HEX32), SINCE(3, "ExpandMechanisms", HEX32),
	      SINCE(3, "HeapIndex", U32), SINCE(3, "ExtraGen0Commit", SIZE), SINCE(3, "Count", COUNT),
	      SINCE(3, "Values", LIST), FIELD("SizeBefore", SIZE), FIELD("FreeListBefore", SIZE),
	      FIELD("FreeObjBefore", SIZE), FIELD("SizeAfter", SIZE), FIELD("FreeListAfter", SIZE),
	      FIELD("FreeObjAfter", SIZE), FIELD("In", SIZE), FIELD("PinnedSurv", SIZE),
	      FIELD("NonePinnedSurv", SIZE), FIELD("NewAllocation", SIZE)),
	EVENT(205, "GCGlobalHeapHistory", SINCE(2, "FinalYoungestDesired", U64),
	      SINCE(2, "NumHeaps", U32), SINCE(2, "CondemnedGeneration", U32),
	      SINCE(2, "Gen0ReductionCount", U32), SINCE(2, "Reason", U32),
	      SINCE(2, "GlobalMechanisms", HEX32), INSTANCE(2), SINCE(2, "PauseMode", U32),
	      SINCE(2, "MemoryPressure", U32), SINCE(3, "CondemnReasons0", HEX32),
	      SINCE(3, "CondemnReasons1", HEX32), SINCE(4, "Count", COUNT), SINCE(4, "Values", LIST),
	      FIELD("", U32)),

	EVENT(10, "GCAllocationTick", FIELD("AllocationAmount", U32), FIELD("AllocationKind", U32),
	      INSTANCE(1), SINCE(2, "AllocationAmount64", U64), SINCE(2, "TypeID", POINTER),
	      SINCE(2, "TypeName", STRING), SINCE(2, "HeapIndex", U32), SINCE(3, "Address", POINTER),
	      SINCE(4, "ObjectSize", U64)),
	EVENT(20, "GCSampledObjectAllocationHigh", SAMPLED_ALLOCATION),
	EVENT(32, "GCSampledObjectAllocationLow", SAMPLED_ALLOCATION),
	EVENT(303, "AllocationSampled", FIELD("AllocationKind", U32), INSTANCE(0),
	      FIELD("TypeID", POINTER), FIELD("TypeName", STRING), FIELD("Address", POINTER),
	      FIELD("ObjectSize", U64), FIELD("SampledByteOffset", U64)),

	EVENT(81, "ContentionStart", SINCE(1, "ContentionFlags", U8), INSTANCE(1),
	      SINCE(2, "LockID", POINTER), SINCE(2, "AssociatedObjectID", POINTER),
	      SINCE(2, "LockOwnerThreadID", U64)),
	EVENT(90, "ContentionLockCreated", FIELD("LockID", POINTER),
	      FIELD("AssociatedObjectID", POINTER), INSTANCE(0)),
	EVENT(91, "ContentionStop", FIELD("ContentionFlags", U8), INSTANCE(0),
	      SINCE(1, "DurationNs", DOUBLE)),
	EVENT(301, "WaitHandleWaitStart", FIELD("WaitSource", U8),
	      FIELD("AssociatedObjectID", POINTER), INSTANCE(0)),
	EVENT(302, "WaitHandleWaitStop", INSTANCE(0)),

	EVENT(80, "ExceptionThrown", SINCE(1, "ExceptionType", STRING),
	      SINCE(1, "ExceptionMessage", STRING), SINCE(1, "ExceptionEIP", POINTER),
	      SINCE(1, "ExceptionHRESULT", HEX32), SINCE(1, "ExceptionFlags", U16), INSTANCE(1)),
	EVENT(250, "ExceptionCatchStart", HANDLER),
	EVENT(251, "ExceptionCatchStop", NO_FIELDS),
	EVENT(252, "ExceptionFinallyStart", HANDLER),
	EVENT(253, "ExceptionFinallyStop", NO_FIELDS),
	EVENT(254, "ExceptionFilterStart", HANDLER),
	EVENT(255, "ExceptionFilterStop", NO_FIELDS),
	EVENT(256, "ExceptionThrownStop", NO_FIELDS),
	{0},
};
// clang-format on
