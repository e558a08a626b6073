name: sdofcore
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - bokeh>=3.7,<4
  - contourpy>=1.2,<2
  - h5py>=3.11,<4
  - holoviews>=1.21,<2
  - jinja2>=3.1,<4
  - nptdms>=1.10,<2
  - numba>=0.61,<1
  - numpy>=2,<3
  - openpyxl>=3.1,<4
  - pandas>=2.2,<4
  - panel>=1.9.4,<2
  - param>=2.2,<3
  - python-dateutil>=2.9,<5
  - scipy>=1.14,<2
  - xlrd>=2,<3
  - pip
  - pip:
      - chardet>=7.8,<8
      - lvm-read>=1.26,<2
      - pyuff>=2.5.8,<2.6
      - --editable .
