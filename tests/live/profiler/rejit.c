// A profiler that asks for a ReJIT when the program tells it to, and leaves the IL as it is.
// A COM object is a pointer to a table of functions. The slots and ids are those of corprof.idl.
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

typedef int32_t hresult;
typedef void (*slot)(void);

struct com_object {
	const slot *slots;
};

struct com_id {
	uint32_t first;
	uint16_t second, third;
	uint8_t rest[8];
};

enum {
	SLOT_QUERY_INTERFACE = 0,
	SLOT_CREATE_INSTANCE = 3,    // of IClassFactory
	SLOT_INITIALIZE = 3,	     // of ICorProfilerCallback
	SLOT_GET_FUNCTION_INFO = 15, // of ICorProfilerInfo
	SLOT_SET_EVENT_MASK = 16,
	SLOT_REQUEST_REJIT = 73, // of ICorProfilerInfo4
	SLOTS = 128,
	ENABLE_REJIT = 0x40000,
};

#define NO_INTERFACE ((hresult)0x80004002)
#define EXPORT __attribute__((visibility("default")))

static const struct com_id info4_id = {
	0x0d8fdcaa, 0x6257, 0x47bf, {0xb1, 0xbf, 0x94, 0xda, 0xc8, 0x84, 0x66, 0xee}};

// The first words of the ids of ICorProfilerCallback 1 to 4.
static const uint32_t callback_ids[] = {0x176fbed1, 0x8a8cc829, 0x4fd2ed52, 0x7b63b2e3};

static slot factory_slots[SLOTS], callback_slots[SLOTS];
static struct com_object factory = {factory_slots}, callback = {callback_slots};
static struct com_object *info;

// Stands for every other method: in the System V ABI the caller takes its arguments away.
static hresult succeed(void)
{
	return 0;
}

static hresult query_callback(struct com_object *self, const struct com_id *id, void **result)
{
	*result = NULL;
	for (size_t i = 0; i < sizeof(callback_ids) / sizeof(*callback_ids); i++) {
		if (id->first == callback_ids[i])
			*result = self;
	}
	return *result ? 0 : NO_INTERFACE;
}

static hresult initialize(struct com_object *self, struct com_object *runtime)
{
	typedef hresult (*query)(void *, const struct com_id *, struct com_object **);
	typedef hresult (*set_mask)(void *, uint32_t);
	(void)self;
	hresult status = ((query)runtime->slots[SLOT_QUERY_INTERFACE])(runtime, &info4_id, &info);
	return status ? status : ((set_mask)info->slots[SLOT_SET_EVENT_MASK])(info, ENABLE_REJIT);
}

static hresult create_instance(struct com_object *self, void *outer, const struct com_id *id,
			       void **result)
{
	(void)self;
	(void)outer;
	return query_callback(&callback, id, result);
}

EXPORT hresult DllGetClassObject(const struct com_id *class_id, const struct com_id *id,
				 void **result);
hresult DllGetClassObject(const struct com_id *class_id, const struct com_id *id, void **result)
{
	(void)class_id;
	(void)id;
	for (size_t i = 0; i < SLOTS; i++)
		factory_slots[i] = callback_slots[i] = (slot)succeed;
	factory_slots[SLOT_CREATE_INSTANCE] = (slot)create_instance;
	callback_slots[SLOT_QUERY_INTERFACE] = (slot)query_callback;
	callback_slots[SLOT_INITIALIZE] = (slot)initialize;
	*result = &factory;
	return 0;
}

struct rejit_request {
	uintptr_t function;
	hresult status;
};

static void *ask(void *context)
{
	typedef hresult (*describe)(void *, uintptr_t, uintptr_t *, uintptr_t *, uint32_t *);
	typedef hresult (*request_rejit)(void *, uint32_t, uintptr_t *, uint32_t *);
	struct rejit_request *request = context;
	uintptr_t type = 0, module = 0;
	uint32_t token = 0;
	request->status = ((describe)info->slots[SLOT_GET_FUNCTION_INFO])(info, request->function,
									  &type, &module, &token);
	if (!request->status)
		request->status =
			((request_rejit)info->slots[SLOT_REQUEST_REJIT])(info, 1, &module, &token);
	return NULL;
}

// `function` is a RuntimeMethodHandle's value. The runtime takes no request from a managed thread.
EXPORT hresult rejit(uintptr_t function);
hresult rejit(uintptr_t function)
{
	struct rejit_request request = {function, NO_INTERFACE};
	pthread_t thread;
	if (info && pthread_create(&thread, NULL, ask, &request) == 0)
		pthread_join(thread, NULL);
	return request.status;
}
