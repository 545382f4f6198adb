# The peers of every comparison: micromamba create -f environment.yml
name: ergodic-peers
channels: [conda-forge]
dependencies:
  - python=3.12
  - arviz
  - cmdstan
  - cmdstanpy
  - dynesty
  - emcee
  - getdist
  - h5netcdf
  - iminuit
  - matplotlib
  - numba
  - numpyro
  - pandas
  - quantecon
  - scipy
