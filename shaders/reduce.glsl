/* Sums and maxima over a workgroup, for any size of subgroup. Every thread must make each call. */
shared uint subgroup_results[THREADS];

/* It follows a barrier, which also joins a subgroup again after a loop that its threads left apart. */
void share_with_workgroup(uint bits) {
    if (subgroupElect()) {
        subgroup_results[gl_SubgroupID] = bits;
    }
    barrier();
}

float workgroup_sum(float x) {
    barrier();
    share_with_workgroup(floatBitsToUint(subgroupAdd(x)));
    float sum = 0;
    for (uint i = 0; i < gl_NumSubgroups; i++) {
        sum += uintBitsToFloat(subgroup_results[i]);
    }
    return sum;
}

uint workgroup_max(uint x) {
    barrier();
    share_with_workgroup(subgroupMax(x));
    for (uint i = 0; i < gl_NumSubgroups; i++) {
        x = max(x, subgroup_results[i]);
    }
    return x;
}

uint workgroup_or(uint x) {
    barrier();
    share_with_workgroup(subgroupOr(x));
    for (uint i = 0; i < gl_NumSubgroups; i++) {
        x |= subgroup_results[i];
    }
    return x;
}

uint workgroup_min(uint x) {
    return ~workgroup_max(~x);
}
