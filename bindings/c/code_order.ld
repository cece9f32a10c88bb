/* Puts the code of a small message, collective or fence side by side. A rank that shares its core finds the TLB empty
   at each turn, and every page that it touches costs as much as some hundred instructions: without this, an allreduce
   on 16 ranks takes a twentieth longer. The patterns match mangled names; one that matches nothing costs only speed. */
SECTIONS
{
    /* The first pattern that matches counts, so this keeps what only tools call out of the middle of the next section. */
    .text.for_tools : { *(.text.*arbitrate*) }

    .text.frequent :
    {
        *(.text.*6Engine4wait* .text.*6Engine4test* .text.*6Engine11advance_own* .text.*3Vci8on_frame* .text.*7Backoff*)
        *(.text.*4lock7acquire* .text.*4lock7release*)
        *(.text.*Transport4poll* .text.*10ShmChannel* .text.*5Waker* .text.*neighbours_may_sleep*)
        *(.text.*6Reader15deliver* .text.*13SelfTransport* .text.*13StoreSelector* .text.*14copy_with_avx2* .text.*14copy_in_thirds*)
        *(.text.*7Inbound8on_frame* .text.*7Inbound4keep* .text.*8Outbound5start* .text.*8Outbound10write_*)
        *(.text.*11RequestList*)
        *(.text.PMPI_Send .text.PMPI_Recv .text.PMPI_Isend .text.PMPI_Irecv)
        *(.text.PMPI_Barrier .text.PMPI_Allreduce .text.PMPI_Bcast)
        *(.text.*9allreduce* .text.*7barrier* .text.*9broadcast*)
        *(.text.PMPI_Alltoall .text.*8alltoall* .text.*14BlockArguments* .text.*4coll4Plan* .text.*9copy_long*)
        *(.text.PMPI_Alltoallv .text.*_pairwise* .text.*14bounds_of_list* .text.*11collectives4Team*)
        *(.text.*13EnvelopeIndex* .text.*14PostedReceives* .text.*18UnexpectedMessages* .text.*7Inbound7consume*)
        *(.text._ZN7minimpi9Reduction* .text.*avx2_kernelILNS0_9OperationE0E[di]*)
        *(.text._ZN7minimpi4coll7perform* .text._ZN*7minimpi4coll8Executor* .text.*15keep_layouts_of*)
        *(.text._ZN7minimpi11collectives3run* .text.*8facts_of* .text.*13copy_elements*)
        *(.text.*11collectives5Round* .text.*11collectives7Segment* .text.*_in_shm* .text.*pack_for_each* .text.*dummy_resume_destroy*)
        *(.text.PMPI_Win_fence .text.*3rma6Epochs* .text.*3rma6Origin* .text.*3rma9Messenger* .text.*12TargetServer*)
    }
}
INSERT BEFORE .text;
