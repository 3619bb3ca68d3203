# From the project's folder: conda env create -f environment.yml
name: scenetree
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - anywidget
  - bqplot
  - ipycanvas
  - ipywidgets
  - jupyterlab
  - networkx
  - numba
  - numpy
  - onnxruntime
  - pandas
  - pillow
  - pycocotools
  - scikit-image
  - scipy
  - pip
  - pip:
      # Higra is not on conda-forge.
      - higra
      - .
