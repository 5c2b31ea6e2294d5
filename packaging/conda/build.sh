#!/usr/bin/env bash
set -euo pipefail

# conda-forge has neither libcsv, Random123 nor Chart.js, so the package carries those of the Debian that builds it.
mkdir -p borrowed/include borrowed/licenses
cp -R /usr/include/csv.h /usr/include/Random123 borrowed/include
cp -P /usr/lib/*-linux-gnu/libcsv.so* "$PREFIX/lib"
for package in libcsv3 librandom123-dev libjs-chart.js; do
    cp "/usr/share/doc/$package/copyright" "borrowed/licenses/$package"
done

# The Makefile chooses the optimisation and the instruction sets, part by part.
unset CFLAGS
autoreconf --install --force
mkdir objects
cd objects
# shellcheck disable=SC2086
../configure --prefix="$PREFIX" --disable-static --disable-tests --disable-dependency-tracking --with-chartjs \
    CPPFLAGS="-isystem $PREFIX/include -isystem $SRC_DIR/borrowed/include" $HEPRECO_CONFIGURE
make -s -j"$CPU_COUNT" install
rm "$PREFIX"/lib/libcsv.so "$PREFIX"/lib/libhepreco*.la "$PREFIX"/lib/hepreco/*.la

# The command `hepreco` stays the C program.
cd ..
mv "$PREFIX/bin/hepreco" objects/installed
HEPRECO_PREFIX=$PREFIX "$PYTHON" -m pip install --no-build-isolation --no-index --no-deps .
mv objects/installed "$PREFIX/bin/hepreco"
