# conda env create -f environment.yml && conda activate srlib && make test VENV=
name: srlib
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - imagecodecs>=2024.9.22
  - joblib>=1.5
  - lazy-loader>=0.4
  - matplotlib-base>=3.8
  - numba>=0.61
  - numpy>=2.1
  - pillow>=11.3
  - platformdirs>=4
  - psutil>=5.9
  - requests>=2.32
  - scikit-image>=0.25
  - scipy>=1.13
  - threadpoolctl>=3.1
  - tifffile>=2024.8.10
  - tqdm>=4.66
  - anywidget>=0.9
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - make
  - pip
  - pip:
      - --editable .[test]
