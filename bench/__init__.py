"""The benchmarks. Each module in bench/cases/ has a `run(bench)` that measures and reports some lines."""
