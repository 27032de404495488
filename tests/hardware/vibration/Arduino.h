// Enough of an Arduino to run the sketch on the host. The serial port is standard input, and both the port's output
// and each change of a pin ("pin NUMBER DUTY") go to standard output. Its clock is about to wrap.

#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const int OUTPUT = 1;

inline void pinMode(uint8_t, int) {}

inline uint32_t millis() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  uint32_t ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
  static const uint32_t start = ms;
  return ms - start - 100;
}

inline void analogWrite(uint8_t pin, int duty) {
  static int duties[256];
  if (duties[pin] != duty) dprintf(1, "pin %d %d\n", pin, duty);
  duties[pin] = duty;
}

struct {
  void begin(long) {}
  void print(const char *text) { dprintf(1, "%s", text); }
  void println(const char *text) { dprintf(1, "%s\r\n", text); }
  void println(int number) { dprintf(1, "%d\r\n", number); }
  int read() {
    pollfd input = {0, POLLIN, 0};
    unsigned char byte;
    if (poll(&input, 1, 5) < 1) return -1;
    if (::read(0, &byte, 1) < 1) exit(0);
    return byte;
  }
} Serial;

void setup();
void loop();

int main() {
  for (setup();;) loop();
}
