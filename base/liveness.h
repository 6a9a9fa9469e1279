/* Tells a process from all others, those that get its pid later too. Nothing here allocates. */
#ifndef BASE_LIVENESS_H
#define BASE_LIVENESS_H

#include <stdint.h>

/* A hash of the kernel's boot and the pid namespace, within which pids can be looked up; or 0. */
uint64_t liveness_pid_space(void);

/* When a process started, in ticks since the boot; 0 if it has ended or is hidden. */
uint64_t liveness_start_of(uint64_t pid);

#endif
