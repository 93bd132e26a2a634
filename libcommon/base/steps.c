#include "libcommon/base/steps.h"

static xm_step_listener *listening;

void xm_steps_listen(xm_step_listener *listener)
{
    listening = listener;
}

void xm_step(const char *step, double done, double total)
{
    if (listening)
        listening(step, done, total);
}
