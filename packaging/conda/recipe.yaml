# rattler-build build --recipe packaging/conda --channel conda-forge
context:
  version: 0.2.0

package:
  name: hepreco
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    file: build.sh
    env:
      HEPRECO_CONFIGURE: ${{ env.get("HEPRECO_CONFIGURE", default="") }}

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - autoconf
    - automake
    - libtool
    - make
    - pkg-config
  host:
    - hdf5 1.14.* nompi_*
    - jansson
    - libgomp
    - liblapacke
    - openblas
    - pip
    - python
    - setuptools >=70.1
    - zlib
  run:
    - cffi >=1.15
    - numpy >=1.24
    - python
  run_constraints:
    - mplhep >=0.3
    - pyarrow >=15
    - uproot >=5.7

tests:
  - script:
      - hepreco selftest
      - python -m hepreco pixel --events 1

about:
  summary: Reconstruction for LHC detectors on CPU threads or a GPU
  license: Apache-2.0 AND LGPL-2.1-or-later AND BSD-3-Clause AND MIT
  license_file:
    - LICENSE
    - borrowed/licenses/
