# The compiler and libraries from conda-forge: micromamba create -n recon -f scripts/packages/conda.yml
channels: [conda-forge]
dependencies:
  - gcc
  - make
  - pkg-config
  - hdf5
  - libtiff
  - fftw
  - jansson
  - libpng
  - libdeflate
  - lz4-c
  - zstd
  - blosc
  - liblzf
  - xxhash
  - zlib
  - cfitsio
  - expat
  - cmocka
