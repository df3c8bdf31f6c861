# conda env create -f environment.yml && conda activate uqcourse && uqcourse lab
# To run every notebook: python -m pytest --nbval-lax --nbval-current-env notebooks solutions
name: uqcourse
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - filelock>=3.13
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - matplotlib-base>=3.9
  - nbval>=0.11
  - numpy>=2.0
  - pandas>=2.2
  - pytest
  - pytest-xdist
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      # Not editable: on Windows, an older Python cannot follow the link if the path has accents.
      - .
