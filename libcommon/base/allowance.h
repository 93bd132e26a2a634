/* How much more memory this process may take. */
#ifndef XM_ALLOWANCE_H
#define XM_ALLOWANCE_H

/* The least that the machine, the control groups and the address-space limit leave, in bytes. */
double xm_memory_left(void);

/* The least limit of the control groups that `membership` lists (as /proc/self/cgroup does) and of
 * their ancestors, with the hierarchies mounted under `root`. Infinite when there is none. */
double xm_control_group_limit(const char *membership, const char *root);

#endif
