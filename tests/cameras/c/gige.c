/* A program that runs Aravis's own simulated GigE Vision camera on loopback, showing the sensor's
 * pictures. Its one argument, if given, is a file to serve in place of Aravis's description. */
#include "sensor.h"

#include <net/if.h>
#include <sys/prctl.h>

void *arv_gv_fake_camera_new_full(const char *address, const char *serial, const char *description);
void *arv_gv_fake_camera_get_fake_camera(void *server);
void arv_fake_camera_set_fill_pattern(void *camera, void *callback, void *data);
int arv_fake_camera_read_register(void *camera, uint32_t address, uint32_t *value);
int arv_fake_camera_write_register(void *camera, uint32_t address, uint32_t value);
uint32_t arv_fake_camera_get_control_channel_privilege(void *camera);
uint8_t *arv_buffer_get_data(void *buffer, size_t *size);
uint64_t arv_buffer_get_frame_id(void *buffer);
void *g_object_get_data(void *object, const char *key);
void g_object_set_data(void *object, const char *key, void *data);
void g_object_set(void *object, const char *name, ...);

enum { WIDTH = 0x100, HEIGHT = 0x104, SENSOR_HEIGHT = 0x118, SENSOR_WIDTH = 0x11c, LEFT = 0x130, TOP = 0x134 };
enum { GAIN = 0x110, GAIN_AUTO = 0x114, CONTINUOUS = 2, MONO8 = 0x01080001 };

static void *server, *camera;

static uint32_t held(uint32_t address) {
    uint32_t value;
    arv_fake_camera_read_register(camera, address, &value);
    return value;
}

static void fill(void *frame, void *unused, uint32_t exposure_us, uint32_t gain, uint32_t format) {
    if (!g_object_get_data(frame, "seen")) stream.next = 0; /* each start has a new buffer */
    g_object_set_data(frame, "seen", frame);
    stream.width = held(WIDTH), stream.height = held(HEIGHT), stream.left = held(LEFT), stream.top = held(TOP);
    stream.bits = format == MONO8 ? 8 : 16;
    Buffer buffer = {.number = stream.next++};
    buffer.data = arv_buffer_get_data(frame, &buffer.size);
    expose(&buffer);
    int is_lost = sensor->state == SILENT ||
                  (buffer.number >= sensor->lose_at && buffer.number < sensor->lose_at + sensor->lose_count);
    int is_damaged = sensor->incomplete_every && stream.next % sensor->incomplete_every == 0;
    g_object_set(server, "gvsp-lost-ratio", is_lost ? 1.0 : is_damaged ? 0.2 : 0.0, NULL);
    sensor->last_id = arv_buffer_get_frame_id(frame);
    sensor->taken++, sensor->sent += sensor->state != SILENT;
}

static void power_on(const char *description) {
    server = arv_gv_fake_camera_new_full("127.0.0.1", "T1", description);
    camera = arv_gv_fake_camera_get_fake_camera(server);
    uint32_t registers[][2] = {{SENSOR_WIDTH, sensor->width}, {WIDTH, sensor->width}, {SENSOR_HEIGHT, sensor->height},
                               {HEIGHT, sensor->height}, {GAIN, 3}, {GAIN_AUTO, CONTINUOUS}};
    for (int i = 0; i < 6; i++) arv_fake_camera_write_register(camera, registers[i][0], registers[i][1]);
    arv_fake_camera_set_fill_pattern(camera, fill, NULL);
}

int main(int count, char **arguments) {
    struct if_nameindex *ports = if_nameindex();
    if (strcmp(ports[0].if_name, "lo") || ports[1].if_name) return fputs("not only loopback\n", stderr), 1;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    power_on(count > 1 ? arguments[1] : NULL);
    for (sensor->serving = 1;; usleep(10000)) {
        if (arv_fake_camera_get_control_channel_privilege(camera)) take_hold();
        else if (holder >= 0) let_go();
    }
}
