# Only Python comes from conda-forge, so that the lock stays the one list of packages.
channels:
  - conda-forge
dependencies:
  - python =3.15
  - pip
  - pip:
      - -r requirements.lock
