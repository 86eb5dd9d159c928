/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What xcmiss needs of VMX and SVM: the RDPMC intercept, and where an NMI found
 * a guest.
 */

#include <xen/kernel.h>

#include <asm/hvm/emulate.h>
#include <asm/hvm/hvm.h>
#include <asm/hvm/vmx/vmx.h>
#include <asm/msr.h>

/* SVM's headers became private in Xen 4.18 and 4.22. */
#if __has_include(<asm/hvm/svm/emulate.h>)
#include <asm/hvm/svm/emulate.h>
#include <asm/hvm/svm/svm.h>
#else
#include "../hvm/svm/svm.h"
#endif
#if __has_include("../hvm/svm/vmcb.h")
#include "../hvm/svm/vmcb.h"
#endif

#include "private.h"

/* Before Xen 4.20, there is no option to leave either out. */
#if defined(CONFIG_INTEL_VMX) || defined(CONFIG_AMD_SVM)
#define xcmiss_on_vmx() using_vmx()
#define xcmiss_on_svm() using_svm()
#else
#define xcmiss_on_vmx() cpu_has_vmx
#define xcmiss_on_svm() cpu_has_svm
#endif

#define XCMISS_INSTR_RDPMC INSTR_ENC(X86EMUL_OPC(0x0f, 0x33), 0)

bool __read_mostly xcmiss_hide_counters;

static void xcmiss_vmx_intercept(struct vcpu *v, bool enable)
{
    vmx_vmcs_enter(v);
    v->arch.hvm.vmx.exec_control &= ~CPU_BASED_RDPMC_EXITING;
    if ( enable )
        v->arch.hvm.vmx.exec_control |= CPU_BASED_RDPMC_EXITING;
    vmx_update_cpu_exec_control(v);
    vmx_vmcs_exit(v);
}

static void xcmiss_svm_intercept(struct vcpu *v, bool enable)
{
    struct vmcb_struct *vmcb = v->arch.hvm.svm.vmcb;
    uint32_t intercepts = vmcb_get_general1_intercepts(vmcb);

    intercepts &= ~GENERAL1_INTERCEPT_RDPMC;
    if ( enable )
        intercepts |= GENERAL1_INTERCEPT_RDPMC;

    vmcb_set_general1_intercepts(vmcb, intercepts);
}

void xcmiss_hvm_intercept_rdpmc(struct vcpu *v, bool enable)
{
    if ( xcmiss_on_vmx() )
        xcmiss_vmx_intercept(v, enable);
    else if ( xcmiss_on_svm() )
        xcmiss_svm_intercept(v, enable);
}

void xcmiss_hvm_vcpu_init(struct vcpu *v)
{
    if ( xcmiss_hide_counters )
        xcmiss_hvm_intercept_rdpmc(v, true);
}

void xcmiss_vmx_rdpmc(struct cpu_user_regs *regs)
{
    if ( !xcmiss_on_vmx() || xcmiss_guest_rdpmc() )
        return;

    msr_split(regs, 0);
    update_guest_eip(); /* Safe: RDPMC */
}

void xcmiss_svm_rdpmc(struct cpu_user_regs *regs)
{
    unsigned int length;

    if ( !xcmiss_on_svm() || xcmiss_guest_rdpmc() )
        return;

    length = svm_get_insn_len(current, XCMISS_INSTR_RDPMC);
    if ( !length )
        return;

    msr_split(regs, 0);
    __update_guest_eip(regs, length);
}

/*
 * On SVM, an NMI that causes an exit stays pending until Xen's only STGI, which
 * no label marks in Xen 4.22.  VMX calls do_nmi() with the guest's registers.
 */
bool xcmiss_hvm_nmi_guest_ip(const struct cpu_user_regs *regs,
                             unsigned long *ip)
{
    static const uint8_t stgi[] = { 0x0f, 0x01, 0xdc };
    const void *before = _p(regs->rip - sizeof(stgi));
    const struct vmcb_struct *vmcb;

    if ( !xcmiss_on_svm() || !is_kernel_text(before) )
        return false;

    vmcb = current->arch.hvm.svm.vmcb;
    if ( memcmp(before, stgi, sizeof(stgi)) || vmcb->exitcode != VMEXIT_NMI )
        return false;

    *ip = vmcb->rip;

    return true;
}

/*
 * Local variables:
 * mode: C
 * c-file-style: "BSD"
 * c-basic-offset: 4
 * tab-width: 4
 * indent-tabs-mode: nil
 * End:
 */
