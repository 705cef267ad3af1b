# The paper leaves GCSL and WGCSL out on Crafter.
methods: [vanta, no-vlm, paper, paper-no-vlm, flat, bc, cql, iql, rvs, ldcq]
seeds: [0, 1, 2, 3, 4]
