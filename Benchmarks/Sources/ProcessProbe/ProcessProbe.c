#define _GNU_SOURCE

#include "ProcessProbe.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <malloc.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>

long heap_bytes_in_use(void) {
  struct mallinfo2 info = mallinfo2();
  return (long)(info.uordblks + info.hblkhd);
}

void counted_work(void (*work)(const void *), const void *context) { work(context); }

static cpu_set_t allowed_cores;

__attribute__((constructor)) static void note_allowed_cores(void) {
  sched_getaffinity(0, sizeof allowed_cores, &allowed_cores);
}

void pin_to_core(int index) {
  cpu_set_t chosen = allowed_cores;
  for (int core = 0, seen = 0; index >= 0 && core < CPU_SETSIZE; core++) {
    if (CPU_ISSET(core, &chosen) && seen++ != index % CPU_COUNT(&allowed_cores)) {
      CPU_CLR(core, &chosen);
    }
  }
  sched_setaffinity(0, sizeof chosen, &chosen);
}

enum { stack_capacity = 12 };

static sem_t answered, may_resume;
static void *stack[stack_capacity];
static int stack_depth;

static void wait_for(sem_t *semaphore) {
  while (sem_wait(semaphore) != 0) {}
}

static void handle(int signal_number) {
  int saved = errno;
  if (signal_number == SIGUSR2) stack_depth = backtrace(stack, stack_capacity);
  sem_post(&answered);
  if (signal_number == SIGUSR1) {
    wait_for(&may_resume);
    sem_post(&answered);
  }
  errno = saved;
}

static void install(void) {
  sem_init(&answered, 0, 0);
  sem_init(&may_resume, 0, 0);
  // The first call loads the unwinder, which a signal handler must not do.
  backtrace(stack, stack_capacity);
  struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
  sigaction(SIGUSR1, &action, NULL);
  sigaction(SIGUSR2, &action, NULL);
}

static void interrupt(pthread_t thread, int signal_number) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install);
  pthread_kill(thread, signal_number);
  wait_for(&answered);
}

void suspend_thread(pthread_t thread) { interrupt(thread, SIGUSR1); }

void resume_thread(void) {
  sem_post(&may_resume);
  // Or the next thread to be suspended could take this one's signal to resume.
  wait_for(&answered);
}

bool thread_is_in_allocator(pthread_t thread) {
  interrupt(thread, SIGUSR2);
  for (int index = 0; index < stack_depth; index++) {
    Dl_info info;
    if (dladdr(stack[index], &info) &&
        (info.dli_saddr == (void *)free || info.dli_saddr == (void *)malloc)) {
      return true;
    }
  }
  return false;
}
