/* The simulated camera behind the test drivers.
 *
 * Its switches and pictures are in the file `sensor`, beside the library, which tests/cameras/
 * devices.py changes from any process. Frames fall due by the clock, and are lost if no buffer
 * is free, as on a real bus.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { WORKING, ABSENT, UNPLUGGED, SILENT, HANG, CRASH };

static volatile struct { /* in the order of devices.Switches */
    int64_t state, width, height, pictures, padding, lose_at, lose_count, incomplete_every,
        short_every, first_id, last_id, restart_at, no_clock, stubborn, old_model, denied, no_events,
        needs_reset, port_speed, little_endian, taken, resets, serving, sent;
    int64_t memory[128]; /* the camera's own, which outlasts any program that opens it */
    uint8_t pixels[];
} *sensor;

static char sensor_path[4096];
static int holder = -1;

__attribute__((constructor)) static void attach(void) {
    Dl_info self;
    dladdr(attach, &self);
    int folder = strrchr(self.dli_fname, '/') - self.dli_fname;
    snprintf(sensor_path, sizeof sensor_path, "%.*s/sensor", folder, self.dli_fname);
    int file = open(sensor_path, O_RDWR);
    sensor = mmap(0, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

#pragma GCC diagnostic ignored "-Wunused-function" /* no driver needs all of these */

static int gone(void) { return sensor->state == ABSENT || sensor->state == UNPLUGGED; }

static void let_go(void) {
    close(holder);
    holder = -1;
}

/* One process at a time has the camera, until it lets go or dies. */
static int take_hold(void) {
    if (holder >= 0) return 0;
    holder = open(sensor_path, O_RDONLY | O_CLOEXEC);
    if (flock(holder, LOCK_EX | LOCK_NB)) let_go();
    return holder >= 0;
}

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

typedef struct {
    uint8_t *data;
    size_t size;
    void *user;
    int64_t number; /* of the frame in it, from 0 */
} Buffer;

typedef struct {
    Buffer *items[64];
    unsigned in, out;
} Queue;

static void push(Queue *queue, Buffer *buffer) { queue->items[queue->in++ % 64] = buffer; }
static Buffer *pop(Queue *queue) { return queue->in == queue->out ? 0 : queue->items[queue->out++ % 64]; }

static struct {
    int on, cut, width, height, left, top, bits, big_endian;
    double fps, start_s;
    int64_t next;
    Queue empty, filled;
} stream;

static size_t stride(void) { return stream.width * (stream.bits > 8 ? 2 : 1) + sensor->padding; }
static double due_s(int64_t number) { return stream.start_s + (number + 1) / stream.fps; }

static void start_stream(void) {
    stream.on = 1, stream.cut = 0, stream.next = 0;
    stream.start_s = seconds(CLOCK_MONOTONIC);
}

static void expose(Buffer *buffer) {
    int64_t picture = buffer->number % sensor->pictures;
    memset(buffer->data, 0xEE, buffer->size);
    for (int y = 0; y < stream.height; y++) {
        const uint8_t *from = (const uint8_t *)sensor->pixels + stream.left +
                              (picture * sensor->height + stream.top + y) * sensor->width;
        uint8_t *to = buffer->data + y * stride();
        if (stream.bits == 8) memcpy(to, from, stream.width);
        else for (int x = 0; x < stream.width; x++) {
            int value = from[x] << (stream.bits - 8) | 5;
            to[2 * x + stream.big_endian] = value & 0xFF;
            to[2 * x + !stream.big_endian] = value >> 8;
        }
    }
}

/* Take the frames that have fallen due. A link that was cut stays dead until the next start. */
static void advance(void) {
    if (sensor->state == CRASH) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        raise(SIGSEGV);
    }
    if (sensor->state == HANG) for (;;) pause();
    stream.cut |= sensor->state != WORKING;
    for (; stream.on && !stream.cut && due_s(stream.next) <= seconds(CLOCK_MONOTONIC); stream.next++) {
        sensor->taken++;
        if (stream.next >= sensor->lose_at && stream.next < sensor->lose_at + sensor->lose_count) continue;
        Buffer *buffer = pop(&stream.empty);
        if (!buffer) continue;
        buffer->number = stream.next;
        expose(buffer);
        push(&stream.filled, buffer);
    }
}
