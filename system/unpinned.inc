/* For the systems on which threads and memory are left where the scheduler puts them. */

bool system_get_cpus(struct cpu_mask *mask) {
    *mask = (struct cpu_mask){0};
    return false;
}

bool system_set_cpus(const struct cpu_mask *mask) {
    (void)mask;
    return false;
}

void system_prefer_node(void *memory, size_t bytes, uint32_t node) {
    (void)memory, (void)bytes, (void)node;
}
