/* How far a long computation has come. It prints nothing; the command line listens. */
#ifndef XM_STEPS_H
#define XM_STEPS_H

typedef void xm_step_listener(const char *step, double done, double total);

/* Before any thread starts. */
void xm_steps_listen(xm_step_listener *listener);

/* From any thread. */
void xm_step(const char *step, double done, double total);

#endif
