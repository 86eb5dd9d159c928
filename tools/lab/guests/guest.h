/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A bare guest: no kernel, no interrupts, and so no cache misses but those that it asks for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The current interface, with the structures that set up a vCPU. */
#define __XEN_TOOLS__
#include <xen/xen.h>

#include "entry.h"

#define PAGE_SIZE 4096
#define LINE_SIZE 64
#define PAGE_ALIGNED __attribute__((aligned(PAGE_SIZE)))

/* pv.c and pvh.c: what differs between the two types of guest. */
long hypercall(unsigned long number, unsigned long a, unsigned long b, unsigned long c,
               unsigned long d);
void boot(const void *start_info);
void map_shared_page(void);
void *map_buffer(size_t size);
/* Runs vcpu_main(id) on that vCPU once it is brought up. */
long prepare_vcpu(unsigned int id);
void set_fault_handlers(void (*invalid_opcode)(void), void (*protection)(void));

/* main.c */
extern union shared_page {
    shared_info_t info;
    char bytes[PAGE_SIZE];
} shared_page;
extern char stacks[MAX_VCPUS][STACK_SIZE];
_Noreturn void guest_main(const char *command_line);
_Noreturn void vcpu_main(unsigned int id);
uint64_t now_ns(unsigned int id);
void block_for(unsigned int id, uint64_t ns);
void must_succeed(long result, const char *what);

/* console.c */
void console_init(void *page, unsigned int port);
void print(const char *text);
void print_number(const char *label, int64_t number);
_Noreturn void power_off(int status);

/* What one vCPU works on. */
struct worker {
    unsigned int id;
    char *buffer;
    size_t size;
    uint64_t random; /* the generator's state */
    uint64_t loads;  /* from the buffer, so far */
    /* For phases() */
    uint64_t mean_phase_ns, phase_end_ns;
    size_t position;
};

/* work.c: one pass of each kind. */
void sweep(struct worker *worker);
void split(struct worker *worker);
void link_chase(struct worker *worker);
void chase(struct worker *worker);
void random_loads(struct worker *worker);
void phases(struct worker *worker);
void spin(struct worker *worker);

/* probe.c: what a guest can learn of the host's counters. */
void probe_rdpmc(void);
void probe_sysctl(uint32_t op);
