// The built-in algorithms, in the order in which they are listed. Each line names a function in
// namespace tutti::catalogue, which the algorithm's own file defines.
TUTTI_ALGORITHM(allreduce_ring)
TUTTI_ALGORITHM(allreduce_recursive_doubling)
TUTTI_ALGORITHM(allreduce_rabenseifner)
TUTTI_ALGORITHM(allreduce_binary_tree)

TUTTI_ALGORITHM(allgather_ring)

TUTTI_ALGORITHM(reduce_scatter_ring)

TUTTI_ALGORITHM(alltoall_pairwise)

TUTTI_ALGORITHM(barrier_dissemination)
