// A libcuda.so.1 that is the simulator, except for what the environment says.

#include <stdlib.h>

static int get(const char *variable, int otherwise) {
  const char *text = getenv(variable);
  return text ? (int)strtol(text, NULL, 10) : otherwise;
}

int cuDriverGetVersion(int *version) {
  *version = get("VERSION", 12040);
  return 0;
}

#ifdef NO_DEVICE
int cuInit(unsigned flags) { return 100; }
#endif

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  (void)device;
  enum { kMajor = 75, kMinor = 76 };
  *value = attribute == kMajor   ? get("MAJOR", 8)
           : attribute == kMinor ? get("MINOR", 0)
                                 : 1;
  return 0;
}
