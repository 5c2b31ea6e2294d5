EXTRA_DIST += bench/run.py bench/instructions.py bench/instructions.json
CLEANFILES += bench.csv

bench: all
	python3 $(srcdir)/bench/run.py ./hepreco --csv bench.csv $(BENCH_FLAGS)
.PHONY: bench
EXTRA_DIST += bench/python_overhead.py bench/python_files.py
