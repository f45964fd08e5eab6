/* Why a request to the agent failed, for front ends that map it to a status. */
#ifndef TH_AGENT_FAULT_H
#define TH_AGENT_FAULT_H

typedef enum {
    TH_FAULT_NONE,
    TH_FAULT_BAD_REQUEST,
    TH_FAULT_NO_SESSION,
    TH_FAULT_NOT_PAUSED,
    TH_FAULT_NO_MODEL,
    TH_FAULT_MODEL,
    TH_FAULT_REFUSED, /* by a hook */
    TH_FAULT_DAMAGED,
    TH_FAULT_STORE,
    TH_FAULT_WORKSPACE
} th_fault;

#endif
