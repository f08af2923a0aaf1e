/* A stand-in for libdc1394 with one camera, compiled against the real headers.
 * It refuses calls made in the wrong order, as a camera does. */
#include "sensor.h"

#include <dc1394/dc1394.h>
#include <sys/timerfd.h>

#define GUID 0x00b09d0100a01a9aULL
#define CALL(name, ...) dc1394error_t dc1394_##name(dc1394camera_t *camera, __VA_ARGS__)
#define DO(change) { if (gone()) return DC1394_FAILURE; change; return DC1394_SUCCESS; }
#define NEED(condition) if (!(condition)) return DC1394_INVALID_ARGUMENT_VALUE
#define IN_MODE dc1394video_mode_t mode
#define OF_FEATURE dc1394feature_t feature
/* As the camera is switched on, each feature is on and automatic. It keeps them between programs. */
typedef struct { int8_t manual, absolute, off; uint32_t raw; float value; } Feature;
#define FEATURE ((Feature *)sensor->memory)[feature - DC1394_FEATURE_MIN]

static struct {
    dc1394operation_mode_t operation;
    dc1394speed_t speed;
    dc1394video_mode_t mode;
    dc1394framerate_t rate;
    uint32_t packet_size, buffers;
    int timer, untriggered;
} state;

static Buffer buffers[64];
static dc1394video_frame_t frames[64];

static int is_format7(void) { return state.mode == DC1394_VIDEO_MODE_FORMAT7_0; }
static uint32_t largest_packet(void) { return 1024 << state.speed; }

dc1394_t *dc1394_new(void) { return malloc(1); }
void dc1394_free(dc1394_t *bus) { free(bus); }
const char *dc1394_error_get_string(dc1394error_t error) { return "the test camera says no"; }
dc1394error_t dc1394_log_register_handler(
    dc1394log_t type, void (*handler)(dc1394log_t, const char *, void *), void *user) {
    return DC1394_SUCCESS;
}

dc1394error_t dc1394_camera_enumerate(dc1394_t *bus, dc1394camera_list_t **list) {
    static dc1394camera_id_t id = {.guid = GUID};
    *list = malloc(sizeof **list);
    **list = (dc1394camera_list_t){.num = !gone(), .ids = &id};
    return DC1394_SUCCESS;
}
void dc1394_camera_free_list(dc1394camera_list_t *list) { free(list); }

dc1394camera_t *dc1394_camera_new(dc1394_t *bus, uint64_t guid) {
    if (guid != GUID) return NULL;
    dc1394camera_t *camera = malloc(sizeof *camera);
    *camera = (dc1394camera_t){.guid = guid, .vendor = "rigd", .model = "Test", .bmode_capable = DC1394_TRUE};
    return camera;
}
void dc1394_camera_free(dc1394camera_t *camera) { free(camera); }

CALL(video_set_operation_mode, dc1394operation_mode_t mode) DO(state.operation = mode)
CALL(video_set_iso_speed, dc1394speed_t speed) DO(
    NEED(speed < DC1394_ISO_SPEED_800 || state.operation == DC1394_OPERATION_MODE_1394B);
    state.speed = speed)
CALL(video_get_iso_speed, dc1394speed_t *speed) DO(*speed = state.speed)
CALL(external_trigger_set_power, dc1394switch_t on) DO(state.untriggered = !on)

CALL(video_get_supported_modes, dc1394video_modes_t *modes) DO(
    modes->num = 0;
    if (sensor->width == 1280) modes->modes[modes->num++] = DC1394_VIDEO_MODE_1280x960_MONO8;
    modes->modes[modes->num++] = DC1394_VIDEO_MODE_FORMAT7_0)
CALL(video_get_supported_framerates, IN_MODE, dc1394framerates_t *rates) DO(
    rates->num = 2; rates->framerates[0] = DC1394_FRAMERATE_15; rates->framerates[1] = DC1394_FRAMERATE_30)
CALL(video_set_mode, IN_MODE) DO(
    state.mode = mode; stream.width = sensor->width; stream.height = sensor->height;
    stream.left = stream.top = 0; stream.bits = 8)
CALL(video_set_framerate, dc1394framerate_t rate) DO(state.rate = rate)
CALL(video_get_framerate, dc1394framerate_t *rate) DO(*rate = state.rate)

CALL(format7_get_max_image_size, IN_MODE, uint32_t *x, uint32_t *y) DO(*x = sensor->width; *y = sensor->height)
CALL(format7_get_unit_size, IN_MODE, uint32_t *x, uint32_t *y) DO(*x = 2; *y = 1)
CALL(format7_get_unit_position, IN_MODE, uint32_t *x, uint32_t *y) DO(*x = *y = 0)
CALL(format7_get_image_size, IN_MODE, uint32_t *x, uint32_t *y) DO(*x = stream.width; *y = stream.height)
CALL(format7_set_image_size, IN_MODE, uint32_t x, uint32_t y) DO(stream.width = x; stream.height = y)
CALL(format7_set_image_position, IN_MODE, uint32_t x, uint32_t y) DO(
    NEED(x + stream.width <= sensor->width && y + stream.height <= sensor->height);
    stream.left = x; stream.top = y)
CALL(format7_set_color_coding, IN_MODE, dc1394color_coding_t coding) DO(
    stream.bits = coding == DC1394_COLOR_CODING_MONO16 ? 12 : 8)
CALL(format7_get_packet_parameters, IN_MODE, uint32_t *unit, uint32_t *largest) DO(
    *unit = 4; *largest = largest_packet())
CALL(format7_set_packet_size, IN_MODE, uint32_t size) DO(
    NEED(size % 4 == 0 && size <= largest_packet()); state.packet_size = size)
CALL(format7_get_packet_size, IN_MODE, uint32_t *size) DO(*size = state.packet_size)

CALL(feature_is_present, OF_FEATURE, dc1394bool_t *is) DO(*is = DC1394_TRUE)
static int is_switchable(OF_FEATURE) {
    return feature == DC1394_FEATURE_FRAME_RATE || feature == DC1394_FEATURE_GAMMA ||
           (feature == DC1394_FEATURE_SHARPNESS && !sensor->old_model);
}
CALL(feature_is_switchable, OF_FEATURE, dc1394bool_t *is) DO(*is = is_switchable(feature))
CALL(feature_set_power, OF_FEATURE, dc1394switch_t on) DO(NEED(is_switchable(feature)); FEATURE.off = !on)
CALL(feature_get_power, OF_FEATURE, dc1394switch_t *on) DO(*on = !FEATURE.off)
CALL(feature_get_mode, OF_FEATURE, dc1394feature_mode_t *mode) DO(
    *mode = FEATURE.manual ? DC1394_FEATURE_MODE_MANUAL : DC1394_FEATURE_MODE_AUTO)
CALL(feature_set_mode, OF_FEATURE, dc1394feature_mode_t mode) DO(FEATURE.manual = mode == DC1394_FEATURE_MODE_MANUAL)
CALL(feature_has_absolute_control, OF_FEATURE, dc1394bool_t *has) DO(*has = !sensor->old_model)
CALL(feature_set_absolute_control, OF_FEATURE, dc1394switch_t on) DO(NEED(!sensor->old_model); FEATURE.absolute = on)
CALL(feature_get_boundaries, OF_FEATURE, uint32_t *low, uint32_t *high) DO(*low = 1; *high = 4095)
CALL(feature_set_value, OF_FEATURE, uint32_t raw) DO(if (FEATURE.manual && !FEATURE.absolute) FEATURE.raw = raw)
CALL(feature_get_value, OF_FEATURE, uint32_t *raw) DO(*raw = FEATURE.raw)
CALL(feature_get_absolute_boundaries, OF_FEATURE, float *low, float *high) DO(
    *low = feature == DC1394_FEATURE_SHUTTER ? 1e-5 : 0;
    *high = feature == DC1394_FEATURE_SHUTTER ? 0.1 : feature == DC1394_FEATURE_GAIN ? 24 : 1000)
CALL(feature_set_absolute_value, OF_FEATURE, float value) DO(
    if (feature == DC1394_FEATURE_SHUTTER && sensor->stubborn) value = 5e-3;
    if (FEATURE.manual && FEATURE.absolute) FEATURE.value = value)
CALL(feature_get_absolute_value, OF_FEATURE, float *value) DO(*value = FEATURE.value)

CALL(capture_setup, uint32_t count, uint32_t flags) {
    if (!take_hold()) return DC1394_NO_BANDWIDTH;
    stream.empty = stream.filled = (Queue){0};
    stream.big_endian = !sensor->little_endian;
    for (state.buffers = 0; state.buffers < count; state.buffers++) {
        size_t size = stride() * stream.height;
        buffers[state.buffers] = (Buffer){malloc(size), size, &frames[state.buffers]};
        push(&stream.empty, &buffers[state.buffers]);
    }
    state.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    return DC1394_SUCCESS;
}

dc1394error_t dc1394_capture_stop(dc1394camera_t *camera) {
    while (state.buffers) free(buffers[--state.buffers].data);
    close(state.timer);
    let_go();
    return DC1394_SUCCESS;
}

int dc1394_capture_get_fileno(dc1394camera_t *camera) { return state.timer; }

/* Make the descriptor readable when a frame waits, or is next due. */
static void arm(void) {
    double at_s = stream.filled.in != stream.filled.out ? 1 : stream.cut ? 0 : due_s(stream.next);
    struct itimerspec when = {.it_value = {at_s, (at_s - (long)at_s) * 1e9}};
    timerfd_settime(state.timer, TFD_TIMER_ABSTIME, &when, NULL);
}

CALL(video_set_transmission, dc1394switch_t on) {
    if (gone()) return DC1394_FAILURE;
    stream.on = 0;
    if (!on || !state.untriggered) return DC1394_SUCCESS;
    NEED(state.buffers);
    uint32_t bytes = stream.width * stream.height * (stream.bits > 8 ? 2 : 1);
    stream.fps = is_format7() ? 8000.0 / ((bytes + state.packet_size - 1) / state.packet_size)
                              : 1.875 * (1 << (state.rate - DC1394_FRAMERATE_MIN));
    NEED(bytes * stream.fps <= 8000.0 * largest_packet() + 1);
    dc1394feature_t feature = DC1394_FEATURE_FRAME_RATE;
    if (FEATURE.value && FEATURE.value < stream.fps) stream.fps = FEATURE.value;
    start_stream();
    stream.cut = sensor->state == SILENT;
    stream.cut |= sensor->port_speed && 100 << state.speed > sensor->port_speed;
    arm();
    return DC1394_SUCCESS;
}

CALL(capture_dequeue, dc1394capture_policy_t policy, dc1394video_frame_t **frame) {
    NEED(policy == DC1394_CAPTURE_POLICY_POLL);
    advance();
    if (sensor->state == UNPLUGGED) return DC1394_FAILURE;
    Buffer *buffer = pop(&stream.filled);
    arm();
    *frame = buffer ? buffer->user : NULL;
    if (buffer) **frame = (dc1394video_frame_t){
        .image = buffer->data, .size = {stream.width, stream.height}, .stride = stride(),
        .color_coding = stream.bits > 8 ? DC1394_COLOR_CODING_MONO16 : DC1394_COLOR_CODING_MONO8,
        .data_depth = stream.bits, .little_endian = DC1394_FALSE, .camera = camera, .id = buffer - buffers,
        .timestamp = (seconds(CLOCK_REALTIME) - seconds(CLOCK_MONOTONIC) + due_s(buffer->number)) * 1e6,
    };
    return DC1394_SUCCESS;
}

CALL(capture_enqueue, dc1394video_frame_t *frame) {
    advance();
    memset(frame->image, 0xEE, buffers[frame->id].size);
    push(&stream.empty, &buffers[frame->id]);
    return DC1394_SUCCESS;
}
