#include "parsers/etl/dispatch.h"

enum {
	GROUP_PROCESS = 0x03,
	GROUP_THREAD = 0x05,
	GROUP_PERF_INFO = 0x0f,
	GROUP_IMAGE = 0x14,
	GROUP_STACK = 0x18,
};

// DCStart and DCEnd list what was there when the session began and ended.
static const struct kernel_type kernel_types[] = {
	{KERNEL_ID(GROUP_PROCESS, 1), LIFE_BEGAN, "Process/Start", decode_process},
	{KERNEL_ID(GROUP_PROCESS, 2), LIFE_ENDED, "Process/Stop", decode_process},
	{KERNEL_ID(GROUP_PROCESS, 3), LIFE_SEEN, "Process/DCStart", decode_process},
	{KERNEL_ID(GROUP_PROCESS, 4), LIFE_SEEN, "Process/DCEnd", decode_process},
	{KERNEL_ID(GROUP_PROCESS, 39), .name = "Process/Defunct", decode_dead_process},
	{KERNEL_ID(GROUP_THREAD, 1), LIFE_BEGAN, "Thread/Start", decode_thread},
	{KERNEL_ID(GROUP_THREAD, 2), LIFE_ENDED, "Thread/Stop", decode_thread},
	{KERNEL_ID(GROUP_THREAD, 3), LIFE_SEEN, "Thread/DCStart", decode_thread},
	{KERNEL_ID(GROUP_THREAD, 4), LIFE_SEEN, "Thread/DCEnd", decode_thread},
	{KERNEL_ID(GROUP_THREAD, 72), LIFE_SEEN, "Thread/SetName", decode_thread_name},
	// Windows files image loads under processes.
	{KERNEL_ID(GROUP_PROCESS, 10), LIFE_BEGAN, "Image/Load", decode_image},
	{KERNEL_ID(GROUP_IMAGE, 10), LIFE_BEGAN, "Image/Load", decode_image},
	{KERNEL_ID(GROUP_IMAGE, 2), LIFE_ENDED, "Image/Unload", decode_image},
	{KERNEL_ID(GROUP_IMAGE, 3), LIFE_SEEN, "Image/DCStart", decode_image},
	{KERNEL_ID(GROUP_IMAGE, 4), LIFE_SEEN, "Image/DCEnd", decode_image},
	{KERNEL_ID(GROUP_PERF_INFO, 46), .name = "PerfInfo/Sample", decode_timer_sample},
	{KERNEL_ID(GROUP_PERF_INFO, 47), .name = "PerfInfo/PMCSample", decode_counter_sample},
	{KERNEL_ID(GROUP_PERF_INFO, 72), .name = "PerfInfo/SetInterval", decode_interval},
	{KERNEL_ID(GROUP_PERF_INFO, 73), .name = "PerfInfo/CollectionStart", decode_interval},
	{KERNEL_ID(GROUP_PERF_INFO, 74), LIFE_ENDED, "PerfInfo/CollectionEnd", decode_interval},
	{KERNEL_ID(GROUP_STACK, 32), .name = "StackWalk/Stack", decode_stack},
	{KERNEL_ID(GROUP_STACK, 35), LIFE_ENDED, "StackWalk/KeyDelete", decode_key_definition},
	{KERNEL_ID(GROUP_STACK, 36), LIFE_SEEN, "StackWalk/KeyRundown", decode_key_definition},
	{KERNEL_ID(GROUP_STACK, 37), .name = "StackWalk/KeyKernel", decode_kernel_key},
	{KERNEL_ID(GROUP_STACK, 38), .name = "StackWalk/KeyUser", decode_user_key},
	{0},
};

// b3e675d7-2554-4f18-830b-2762732560de
static const struct guid image_id_class = {{0xd7, 0x75, 0xe6, 0xb3, 0x54, 0x25, 0x18, 0x4f, 0x83,
					    0x0b, 0x27, 0x62, 0x73, 0x25, 0x60, 0xde}};

static const struct kernel_type image_id_types[] = {
	{0, .name = "ImageID", decode_image_id},
	{36, .name = "ImageID/DbgID_RSDS", decode_pdb_id},
	{37, .name = "ImageID/DbgID_ILRSDS", decode_il_pdb_id},
	{0},
};

// 9b79ee91-b5fd-41c0-a243-4248e266e9d0
static const struct guid config_class = {{0x91, 0xee, 0x79, 0x9b, 0xfd, 0xb5, 0xc0, 0x41, 0xa2,
					  0x43, 0x42, 0x48, 0xe2, 0x66, 0xe9, 0xd0}};

static const struct kernel_type config_types[] = {
	{32, .name = "SysConfig/BuildInfo", decode_build},
	{35, .name = "SysConfig/VolumeMapping", decode_volume},
	{0},
};

static const struct kernel_type *table_of(const struct record *record)
{
	if (record->family == RECORD_KERNEL)
		return kernel_types;
	if (record->family != RECORD_CLASSIC)
		return NULL;
	if (guid_equal(&record->guid, &image_id_class))
		return image_id_types;
	return guid_equal(&record->guid, &config_class) ? config_types : NULL;
}

const struct kernel_type *kernel_type_of(const struct record *record)
{
	for (const struct kernel_type *type = table_of(record); type && type->name; type++) {
		if (type->id == record->id)
			return type;
	}
	return NULL;
}
