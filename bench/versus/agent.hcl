log_level = "warn"

client {
  cpu_total_compute = 100000
  memory_total_mb   = 100000
  gc_max_allocs     = 5000
}
