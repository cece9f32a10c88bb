/* Puts the code that ranks run most side by side. The patterns match mangled names; one that matches nothing costs only
   speed. */
SECTIONS
{
    .text.frequent :
    {
        /* A small message or collective. A rank that shares its core finds the TLB empty at each turn, and every page
           that it touches costs as much as some hundred instructions. */
        *(.text.*6Engine4wait* .text.*6Engine4test* .text.*6Engine8progress* .text.*6Engine8on_frame* .text.*7Backoff*)
        *(.text.*Transport4poll* .text.*10ShmChannel* .text.*5Waker* .text.*neighbours_may_sleep*)
        *(.text.*7Inbound8on_frame* .text.*11RequestList*)
        *(.text.PMPI_Send .text.PMPI_Recv .text.PMPI_Isend .text.PMPI_Irecv)
        *(.text.PMPI_Barrier .text.PMPI_Allreduce .text.PMPI_Bcast)
        *(.text.*9allreduce* .text.*7barrier* .text.*9broadcast*)
        *(.text._ZN7minimpi9Reduction* .text.*avx2_kernelILNS0_9OperationE0E[di]*)
        *(.text._ZN7minimpi4coll7perform* .text._ZN*7minimpi4coll8Executor* .text.*15keep_layouts_of*)
        *(.text._ZN7minimpi11collectives3run* .text.*8facts_of* .text.*13copy_elements*)
        *(.text.*11collectives5Round* .text.*11collectives7Segment* .text.*_in_shm* .text.*dummy_resume_destroy*)

        /* MPI_Init and MPI_Finalize, for which each stretch of 64 KiB costs a page fault. */
        *(.text.PMPI_Init .text.PMPI_Finalize .text.PMPI_Comm_rank .text.PMPI_Comm_size)
        *(.text._ZN*7minimpi7Process* .text._ZN*7minimpi5world* .text._ZN*7minimpi6engine* .text.*10transports3shm*)
        *(.text._ZN*7minimpi12Communicator* .text._ZN*7minimpi5Group* .text._ZN*7minimpi4coll*)
        *(.text.*11AgentClient* .text._ZN*7minimpi11SharedArena* .text.*7minimpi4lock* .text.*10membarrier*)
    }
}
INSERT BEFORE .text;
