/* A GenTL producer with one camera: as much of the standard as harvesters calls. */
#include "sensor.h"

enum { OK, NOT_IMPLEMENTED = -1003, DENIED = -1005, IO = -1010, TIMEOUT = -1011, NOT_AVAILABLE = -1014 };
enum { STRING = 1, INT32 = 5, UINT64 = 8, POINTER = 10, BOOL8 = 11, SIZE = 12 };
enum { MONO8 = 0x01080001, MONO12 = 0x01100005, MONO16 = 0x01100007 };
enum { XML_ADDRESS = 0x10000 };

static char modules[6]; /* their addresses are the handles */
enum { SYSTEM, INTERFACE, DEVICE, REMOTE, STREAM, EVENT };

typedef struct {
    int64_t width, height, left, top, format, acquire, exposure_auto, rate_enable;
    double fps, exposure_us, gain_db;
    int64_t sensor_width, sensor_height, payload, gain_auto, trigger, triggers[2], reset;
    double gamma;
} Registers;
#define registers (*(Registers *)sensor->memory)

/* As from a maker's viewer: automatic, bent, and waiting for a trigger that is not selected. */
static void power_on(void) {
    registers = (Registers){
        .width = sensor->width, .height = sensor->height, .format = MONO16, .exposure_auto = 1,
        .fps = 7, .exposure_us = 5000, .gain_db = 3, .gain_auto = 1, .triggers = {0, 1}, .gamma = 0.8,
        .sensor_width = sensor->width, .sensor_height = sensor->height};
}

static Buffer buffers[64];
static unsigned announced;

#define REGISTER(kind, name, address, more) \
    "<" kind " Name='" name "'><Address>" #address "</Address><Length>8</Length>" \
    "<AccessMode>RW</AccessMode><pPort>Device</pPort>" more \
    "<Endianess>LittleEndian</Endianess></" kind ">"
#define INT(name, address) REGISTER("IntReg", name, address, "<Sign>Signed</Sign>")
#define INTEGER(name, address, min, max, step) \
    "<Integer Name='" name "'><pValue>R" #address "</pValue><Min>" #min "</Min><pMax>" max \
    "</pMax><Inc>" #step "</Inc></Integer>" INT("R" #address, address)
#define FLOAT(name, address, min, max) \
    "<Float Name='" name "'><pValue>R" #address "</pValue><Min>" #min "</Min><Max>" #max \
    "</Max></Float>" REGISTER("FloatReg", "R" #address, address, "")
#define ROOM(name, all, used) \
    "<IntSwissKnife Name='" name "'><pVariable Name='A'>" all "</pVariable><pVariable Name='B'>" \
    used "</pVariable><Formula>A-B</Formula></IntSwissKnife>"
#define ENTRY(name, value) "<EnumEntry Name='" name "'><Value>" #value "</Value></EnumEntry>"
#define COMMAND(name, value) \
    "<Command Name='" name "'><pValue>R40</pValue><CommandValue>" #value "</CommandValue></Command>"
#define XML(nodes) \
    "<?xml version='1.0'?><RegisterDescription ModelName='Test' VendorName='rigd' " \
    "StandardNameSpace='None' SchemaMajorVersion='1' SchemaMinorVersion='1' " \
    "SchemaSubMinorVersion='0' MajorVersion='1' MinorVersion='0' SubMinorVersion='0' " \
    "ProductGuid='00000000-0000-0000-0000-000000000001' " \
    "VersionGuid='00000000-0000-0000-0000-000000000002' " \
    "xmlns='http://www.genicam.org/GenApi/Version_1_1'>" nodes \
    "<Port Name='Device'/></RegisterDescription>"
#define CAMERA(suffix) XML( \
    "<Category Name='Root'><pFeature>ExposureAuto</pFeature><pFeature>GainAuto</pFeature></Category>" \
    INTEGER("Width", 0, 4, "SensorWidth", 2) INTEGER("Height", 8, 1, "SensorHeight", 1) \
    INTEGER("OffsetX", 16, 0, "RoomX", 2) INTEGER("OffsetY", 24, 0, "RoomY", 1) \
    ROOM("RoomX", "SensorWidth", "Width") ROOM("RoomY", "SensorHeight", "Height") \
    "<Enumeration Name='PixelFormat'>" ENTRY("Mono8", 0x01080001) ENTRY("Mono12", 0x01100005) \
    ENTRY("Mono16", 0x01100007) "<pValue>R32</pValue></Enumeration>" INT("R32", 32) \
    COMMAND("AcquisitionStart", 1) COMMAND("AcquisitionStop", 0) INT("R40", 40) \
    "<Enumeration Name='ExposureAuto'>" ENTRY("Off", 0) ENTRY("Continuous", 1) \
    "<pValue>R48</pValue></Enumeration>" INT("R48", 48) \
    "<Boolean Name='AcquisitionFrameRateEnable'><pValue>R56</pValue></Boolean>" INT("R56", 56) \
    FLOAT("AcquisitionFrameRate" suffix, 64, 1, 1000) FLOAT("ExposureTime" suffix, 72, 10, 100000) \
    FLOAT("Gain" suffix, 80, 0, 24) INT("SensorWidth", 88) INT("SensorHeight", 96) \
    INT("PayloadSize", 104) \
    "<Enumeration Name='GainAuto'>" ENTRY("Off", 0) ENTRY("Continuous", 1) \
    "<pValue>R112</pValue></Enumeration>" INT("R112", 112) \
    "<Enumeration Name='TriggerSelector'>" ENTRY("AcquisitionStart", 0) ENTRY("FrameStart", 1) \
    "<pValue>R120</pValue></Enumeration>" INT("R120", 120) \
    "<Enumeration Name='TriggerMode'>" ENTRY("Off", 0) ENTRY("On", 1) \
    "<pValue>R128</pValue></Enumeration><IntReg Name='R128'><Address>128</Address>" \
    "<pIndex Offset='8'>R120</pIndex><Length>8</Length><AccessMode>RW</AccessMode>" \
    "<pPort>Device</pPort><Endianess>LittleEndian</Endianess></IntReg>" \
    "<Command Name='DeviceReset'><pValue>R144</pValue><CommandValue>1</CommandValue></Command>" \
    INT("R144", 144) FLOAT("Gamma", 152, 0.1, 4))

static const char *xml(void *port) {
    if (port != &modules[REMOTE]) return XML("<Category Name='Root'/>");
    return sensor->old_model ? CAMERA("Abs") : CAMERA("");
}

#define ANSWER int32_t *type, void *out, size_t *size
static int answer(int kind, const void *value, size_t length, ANSWER) {
    if (type) *type = kind;
    if (out) memcpy(out, value, length);
    *size = length;
    return OK;
}
#define TEXT(text) answer(STRING, text, strlen(text) + 1, type, out, size)
#define NUMBER(kind, value) \
    answer(kind, &(int64_t){value}, kind == BOOL8 ? 1 : kind == INT32 ? 4 : 8, type, out, size)
#define NAMES(function, name) \
    int function(void *parent, uint32_t index, char *out, size_t *size) { int32_t *type = 0; return TEXT(name); }
#define COUNTS(function, value) int function(void *parent, uint32_t *count) { *count = value; return OK; }
#define FINDS(function, module) int function(void *from, void **handle) { *handle = &modules[module]; return OK; }
#define OPENS(function, module) \
    int function(void *parent, const char *id, void **handle) { *handle = &modules[module]; return OK; }
#define RETURNS(function, status) int function() { return status; }

RETURNS(GCInitLib, OK) RETURNS(GCCloseLib, OK) RETURNS(TLClose, OK) RETURNS(IFClose, OK)
RETURNS(DSClose, OK) RETURNS(GCUnregisterEvent, OK) RETURNS(EventKill, OK) RETURNS(EventFlush, OK)
RETURNS(TLUpdateInterfaceList, OK) RETURNS(IFUpdateDeviceList, sensor->denied ? DENIED : OK)
RETURNS(DSStartAcquisition, OK)
RETURNS(DSStopAcquisition, gone() ? IO : OK)
RETURNS(GCGetPortURL, NOT_IMPLEMENTED) RETURNS(GCReadPortStacked, NOT_IMPLEMENTED)
RETURNS(GCWritePortStacked, NOT_IMPLEMENTED) RETURNS(EventGetDataInfo, NOT_IMPLEMENTED)
RETURNS(DSAllocAndAnnounceBuffer, NOT_IMPLEMENTED) RETURNS(DSGetBufferID, NOT_IMPLEMENTED)
RETURNS(DSGetBufferChunkData, NOT_IMPLEMENTED) RETURNS(DSGetNumBufferParts, NOT_IMPLEMENTED)
RETURNS(DSGetBufferPartInfo, NOT_IMPLEMENTED)
COUNTS(TLGetNumInterfaces, 1) COUNTS(IFGetNumDevices, !gone()) COUNTS(DevGetNumDataStreams, 1)
COUNTS(GCGetNumPortURLs, 1)
NAMES(TLGetInterfaceID, "interface") NAMES(IFGetDeviceID, "camera") NAMES(DevGetDataStreamID, "stream")
OPENS(TLOpenInterface, INTERFACE) OPENS(DevOpenDataStream, STREAM)
FINDS(DevGetPort, REMOTE) FINDS(IFGetParentTL, SYSTEM) FINDS(DevGetParentIF, INTERFACE)
FINDS(DSGetParentDev, DEVICE)

int TLOpen(void **handle) { *handle = &modules[SYSTEM]; return OK; }

int GCGetLastError(int32_t *code, char *out, size_t *size) {
    int32_t *type = 0;
    *code = IO;
    return TEXT("the test camera says no");
}

int GCGetInfo(int32_t what, ANSWER) {
    return what < 8 ? TEXT("Custom") : NUMBER(what == 8 ? INT32 : 6, what == 8 ? 0 : what == 9 ? 1 : 5);
}
int TLGetInfo(void *system, int32_t what, ANSWER) { return GCGetInfo(what, type, out, size); }
int IFGetInfo(void *interface, int32_t what, ANSWER) { return TEXT(what ? "Custom" : "interface"); }
int TLGetInterfaceInfo(void *system, const char *id, int32_t what, ANSWER) {
    return IFGetInfo(0, what, type, out, size);
}

int DevGetInfo(void *device, int32_t what, ANSWER) {
    const char *texts[] = {"camera", "rigd", "Test", "Custom", "Test", 0, "", "T1", "1"};
    if (what == 5) return NUMBER(INT32, 1);
    if (what == 9 && sensor->old_model) return NUMBER(UINT64, 125000000);
    return what < 9 ? TEXT(texts[what]) : NOT_AVAILABLE;
}
int IFGetDeviceInfo(void *interface, const char *id, int32_t what, ANSWER) {
    return DevGetInfo(0, what, type, out, size);
}

int IFOpenDevice(void *interface, const char *id, int32_t access, void **handle) {
    if (!take_hold()) return DENIED;
    memset(&stream, 0, sizeof stream);
    announced = 0;
    if (!registers.sensor_width) power_on();
    *handle = &modules[DEVICE];
    return OK;
}
int DevClose(void *device) { let_go(); return OK; }

int GCGetPortInfo(void *port, int32_t what, ANSWER) {
    return what >= 5 && what <= 10 ? NUMBER(BOOL8, what == 5 || what == 7 || what == 8) : TEXT("Device");
}

int GCGetPortURLInfo(void *port, uint32_t index, int32_t what, ANSWER) {
    char url[64];
    sprintf(url, "local:test.xml;%x;%zx", XML_ADDRESS, strlen(xml(port)));
    return what ? NOT_AVAILABLE : TEXT(url);
}

int GCReadPort(void *port, uint64_t address, void *out, size_t *size) {
    if (port == &modules[REMOTE] && gone()) return IO;
    stream.width = registers.width, stream.height = registers.height;
    stream.bits = registers.format == MONO8 ? 8 : registers.format == MONO12 ? 12 : 16;
    registers.payload = stride() * stream.height;
    memcpy(out, address < XML_ADDRESS ? (char *)&registers + address : xml(port) + address - XML_ADDRESS, *size);
    return OK;
}

int GCWritePort(void *port, uint64_t address, const void *in, size_t *size) {
    if (gone()) return IO;
    void *target = (char *)&registers + address;
    if (target == &registers.reset) return power_on(), sensor->resets++, OK;
    if (registers.acquire && target <= (void *)&registers.format) return DENIED;
    /* Like a real camera, it accepts some writes and ignores them. */
    if (target == &registers.acquire && registers.acquire && !stream.start_s &&
        (sensor->needs_reset || *(int64_t *)in)) return OK; /* it streams to a dead process */
    if (target == &registers.exposure_us && (registers.exposure_auto || sensor->stubborn)) return OK;
    if (target == &registers.gain_db && registers.gain_auto) return OK;
    if (target == &registers.fps && !registers.rate_enable) return OK;
    memcpy(target, in, *size);
    stream.fps = registers.fps, stream.left = registers.left, stream.top = registers.top;
    if (target == &registers.acquire) {
        stream.on = 0;
        if (registers.acquire && !registers.triggers[0] && !registers.triggers[1]) start_stream();
    }
    return OK;
}

int DSGetInfo(void *handle, int32_t what, ANSWER) {
    switch (what) {
    case 0: return TEXT("stream");
    case 9: return NUMBER(BOOL8, 0); /* the camera defines the payload size */
    case 10: return TEXT("Custom");
    case 12: return NUMBER(SIZE, 1); /* fewest buffers */
    default: return NOT_AVAILABLE;
    }
}

int DSAnnounceBuffer(void *handle, void *data, size_t size, void *user, Buffer **buffer) {
    *buffer = &buffers[announced++];
    **buffer = (Buffer){data, size, user};
    return OK;
}

int DSRevokeBuffer(void *handle, Buffer *buffer, void **data, void **user) {
    if (data) *data = buffer->data;
    if (user) *user = buffer->user;
    return OK;
}

int DSQueueBuffer(void *handle, Buffer *buffer) {
    advance();
    memset(buffer->data, 0xEE, buffer->size); /* whoever kept no copy has lost the picture */
    push(&stream.empty, buffer);
    return OK;
}

int DSFlushQueue(void *handle, int32_t which) {
    stream.empty = stream.filled = (Queue){0};
    return OK;
}

static int every(int64_t period, int64_t number) { return period && number % period == period - 1; }

int DSGetBufferInfo(void *handle, Buffer *buffer, int32_t what, ANSWER) {
    int restarted = sensor->restart_at && buffer->number >= sensor->restart_at;
    int64_t count = buffer->number - (restarted ? sensor->restart_at : 0);
    int64_t id = count + (restarted ? 1 : sensor->first_id);
    int64_t time_ns = ((restarted ? 1 : 5000) + count / stream.fps) * 1e9;
    switch (what) {
    case 0: return NUMBER(POINTER, (intptr_t)buffer->data);
    case 1: return NUMBER(SIZE, buffer->size);
    case 2: return NUMBER(POINTER, (intptr_t)buffer->user);
    case 3: return sensor->no_clock ? NOT_AVAILABLE : NUMBER(UINT64, time_ns / 8);
    case 7: return NUMBER(BOOL8, every(sensor->incomplete_every, buffer->number));
    case 9: return NUMBER(SIZE, buffer->size / (1 + every(sensor->short_every, buffer->number)));
    case 10: return NUMBER(SIZE, stream.width);
    case 11: return NUMBER(SIZE, stream.height);
    case 14: return NUMBER(SIZE, sensor->padding);
    case 16: return NUMBER(UINT64, sensor->last_id ? (id - 1) % sensor->last_id + 1 : id);
    case 19: return NUMBER(SIZE, 1); /* an image */
    case 20: return NUMBER(UINT64, registers.format);
    case 28: return sensor->no_clock || sensor->old_model ? NOT_AVAILABLE : NUMBER(UINT64, time_ns);
    default: return NOT_AVAILABLE;
    }
}

int GCRegisterEvent(void *source, int32_t kind, void **event) {
    *event = &modules[EVENT];
    return kind == 1 ? OK : sensor->no_events ? NOT_AVAILABLE : NOT_IMPLEMENTED; /* new buffers only */
}

int EventGetInfo(void *event, int32_t what, ANSWER) {
    return what == 0 ? NUMBER(INT32, 1) : NUMBER(SIZE, what < 3 ? 0 : 2 * sizeof(void *));
}

int EventGetData(void *event, void **out, size_t *size, uint64_t timeout_ms) {
    double deadline_s = seconds(CLOCK_MONOTONIC) + timeout_ms / 1e3;
    for (;;) {
        advance();
        if (sensor->state == UNPLUGGED) return IO;
        Buffer *buffer = pop(&stream.filled);
        if (buffer) {
            out[0] = buffer, out[1] = buffer->user, *size = 2 * sizeof(void *);
            return OK;
        }
        double now_s = seconds(CLOCK_MONOTONIC), next_s = due_s(stream.next);
        if (now_s >= deadline_s) return TIMEOUT;
        if (stream.cut || !stream.on || next_s > deadline_s) next_s = deadline_s;
        if (next_s > now_s) usleep((next_s - now_s) * 1e6 + 1);
    }
}
