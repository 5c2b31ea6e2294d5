EXTRA_DIST += bench/run.py bench/instructions.py bench/instructions.json

bench: all
	python3 $(srcdir)/bench/run.py ./hepreco $(BENCH_FLAGS)
.PHONY: bench
