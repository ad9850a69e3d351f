#define ORTGATE_ON_TARGET 1

enum Level { QUIET, LOUD = 7 };

struct Table {
  void (*Open)(enum Level level);
  void (*Close)(void);
};
