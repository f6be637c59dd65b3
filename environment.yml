# micromamba create -f environment.yml    (or conda env create -f environment.yml), from this folder
name: kernscope
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - anywidget>=0.9.13
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - matplotlib-base>=3.9
  - msgspec>=0.19
  - numpy>=1.26
  - pandas>=2.2
  - pyelftools>=0.32
  - pyyaml>=6.0.1
  - tqdm>=4.66
  - zstandard>=0.23
  # Only compiling and disassembly need these three.
  - clangxx>=19 # clang, with the C++ headers that host code includes
  - lld>=19
  - llvm-tools>=19
  - pip
  - pip:
      # This also brings pycxxfilt, which conda-forge lacks.
      - --editable .
