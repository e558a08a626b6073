name: sdofcore
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - bokeh>=3.7,<4
  - contourpy>=1.2,<2
  - jinja2>=3.1,<4
  - numba>=0.61,<1
  - numpy>=2,<3
  - panel>=1.9.4,<2
  - param>=2.2,<3
  - scipy>=1.14,<2
  - pip
  - pip:
      - --editable .
