// Vibration motors for coagent. README.md, in the folder above, has the parts and the wiring.
//
// One command a line, at 115200 baud:
//   ?            answers "coagent-vibration VERSION MOTORS"
//   V 255 0 ...  sets every motor's duty, 0 to 255, and answers "ok"
// Any other line changes nothing, and is answered "error". With no good V line for QUIET_MS, the motors stop.

#include <Arduino.h>

const uint8_t PINS[] = {3};  // a PWM pin for each motor, such as {3, 5, 6, 9}
const uint8_t MOTORS = sizeof(PINS);
const uint32_t QUIET_MS = 300;

char line[48];
uint8_t length = 0;
bool damaged = false;
bool running = false;
uint32_t commandedMs = 0;

void stopMotors() {
  for (uint8_t motor = 0; motor < MOTORS; motor++) analogWrite(PINS[motor], 0);
  running = false;
}

bool setMotors(const char *text) {
  uint8_t duties[MOTORS];
  for (uint8_t motor = 0; motor < MOTORS; motor++) {
    if (text[0] != ' ' || text[1] < '0' || text[1] > '9') return false;
    char *end;
    long duty = strtol(text, &end, 10);
    if (duty > 255) return false;
    duties[motor] = duty;
    text = end;
  }
  if (*text != '\0') return false;
  for (uint8_t motor = 0; motor < MOTORS; motor++) analogWrite(PINS[motor], duties[motor]);
  commandedMs = millis();
  running = true;
  return true;
}

void obey() {
  line[length] = '\0';
  if (!damaged && strcmp(line, "?") == 0) {
    Serial.print("coagent-vibration 1 ");
    Serial.println(MOTORS);
  } else {
    Serial.println(!damaged && line[0] == 'V' && setMotors(line + 1) ? "ok" : "error");
  }
  length = 0;
  damaged = false;
}

void setup() {
  for (uint8_t motor = 0; motor < MOTORS; motor++) pinMode(PINS[motor], OUTPUT);
  stopMotors();
  Serial.begin(115200);
}

void loop() {
  // The subtraction stays right when the clock wraps, after 49 days.
  if (running && (uint32_t)(millis() - commandedMs) > QUIET_MS) stopMotors();
  int next = Serial.read();
  if (next == '\n') {
    obey();
  } else if (next >= 0 && next != '\r') {
    if (next != '\0' && length < sizeof(line) - 1) line[length++] = next;
    else damaged = true;
  }
}
